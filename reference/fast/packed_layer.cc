#include "reference/fast/packed_layer.h"

#include <algorithm>
#include <array>
#include <utility>
#include <vector>

#include "reference/fast/code_reader.h"
#include "reference/operators/runs.h"

namespace qverify::reference {
namespace {

// Appends the weights of the output `index`.
template <class Op>
void AppendWeights(const Op& op, size_t index, std::vector<int16_t>& packed) {
  const Runs runs = RunsOf(op, index);
  const CodeReader w(op.w);
  const int32_t zero_point = ZeroPointAt(op.kernel_zero_point, runs.channel);
  for (const Run& run : runs.all) {
    for (int64_t i = 0; i < runs.length; ++i)
      packed.push_back(static_cast<int16_t>(w[run.w + i * runs.w_step] - zero_point));
  }
}

// `channels` and `pixels` are the last two axes of x, in that order. They change places.
std::vector<int16_t> DifferencesOfData(const WeightedOp& op, size_t channels, size_t pixels) {
  const CodeReader x(op.x);
  const int32_t zero_point = ZeroPointAt(op.input_zero_point, 0);
  std::vector<int16_t> packed(op.x.size());
  for (size_t first = 0; first < packed.size(); first += channels * pixels) {
    for (size_t channel = 0; channel < channels; ++channel) {
      for (size_t pixel = 0; pixel < pixels; ++pixel)
        packed[first + pixel * channels + channel] =
            static_cast<int16_t>(x[first + channel * pixels + pixel] - zero_point);
    }
  }
  return packed;
}

class PackedDense final : public PackedLayer {
 public:
  explicit PackedDense(const DenseOp& op) : op_(op), x_(DifferencesOfData(op, 1, op.x.size())) {}

  size_t Channel(size_t index) const override {
    return static_cast<uint32_t>(index) % static_cast<uint32_t>(op_.output_channels);
  }

  PackedTerms At(size_t index) override {
    const size_t channels = op_.output_channels;
    const size_t terms = op_.terms;
    if (const size_t row = index / channels; row != row_) {
      row_ = row;
      const Runs runs = RunsOf(op_, row * channels);
      x_start_ = runs.all.front().x;
      if (std::exchange(w_start_, runs.all.front().w) != runs.all.front().w) {
        w_.clear();
        for (size_t channel = 0; channel < channels; ++channel)
          AppendWeights(op_, row * channels + channel, w_);
      }
    }
    const size_t channel = index - row_ * channels;
    return {{&x_[x_start_], terms}, {&w_[channel * terms], terms}};
  }

 private:
  const DenseOp& op_;
  std::vector<int16_t> x_;
  std::vector<int16_t> w_;  // Of the latest matrix.
  size_t row_ = SIZE_MAX;
  int64_t x_start_ = 0;
  int64_t w_start_ = -1;
};

class PackedConvolution final : public PackedLayer {
 public:
  explicit PackedConvolution(const ConvOp& op)
      : op_(op),
        has_channels_last_(op.out_layout.back() == 'C'),
        inputs_(op.group_inputs()),
        outputs_(op.group_outputs()),
        pixels_(op.height.output * op.width.output),
        x_(op.data_layout.back() == 'C'
               ? DifferencesOfData(op, 1, op.x.size())
               : DifferencesOfData(op, op.input_channels, op.height.input * op.width.input)),
        sources_(op.height.kernel * op.width.kernel),
        window_(op.terms) {
    w_.reserve(op.w.size());
    for (int64_t channel = 0; channel < op.output_channels; ++channel)
      AppendWeights(op, channel * (has_channels_last_ ? 1 : pixels_), w_);
  }

  // Indexes are below 2^28, and 32-bit divisions are the quicker.
  size_t Channel(size_t index) const override {
    const auto at = static_cast<uint32_t>(index);
    return (has_channels_last_ ? at : at / pixels_) % static_cast<uint32_t>(op_.output_channels);
  }

  PackedTerms At(size_t index) override {
    const auto channels = static_cast<uint32_t>(op_.output_channels);
    const auto at = static_cast<uint32_t>(index);
    const auto channel = static_cast<uint32_t>(Channel(index));
    const uint32_t pixel =
        has_channels_last_ ? at / channels : at / pixels_ / channels * pixels_ + at % pixels_;
    const uint32_t group = channel / outputs_;
    if (pixel != pixel_) FindSources(pixel);
    if (pixel != pixel_ || group != group_) FillWindow(group);
    pixel_ = pixel;
    group_ = group;
    return {std::span(window_).subspan(first_term_, terms_),
            {&w_[channel * window_.size() + first_term_], terms_}};
  }

 private:
  // `pixel` counts those of all the output's images.
  void FindSources(uint32_t pixel) {
    const auto width = static_cast<uint32_t>(op_.width.output);
    const int64_t image = pixel / pixels_;
    const int64_t row = pixel % pixels_ / width;
    const int64_t column = pixel % width;
    auto source = sources_.begin();
    for (int64_t kh = 0; kh < op_.height.kernel; ++kh) {
      const int64_t h = op_.height.Source(row, kh);
      for (int64_t kw = 0; kw < op_.width.kernel; ++kw) {
        const int64_t w = h < 0 ? -1 : op_.width.Source(column, kw);
        *source++ =
            w < 0 ? -1
                  : ((image * op_.height.input + h) * op_.width.input + w) * op_.input_channels;
      }
    }
    // Most taps of a transposed convolution meet no input. Those at either end are left out.
    const auto counts = [&](int64_t place) { return place >= 0 || op_.is_forward(); };
    const auto first = std::ranges::find_if(sources_, counts);
    const auto last = std::find_if(sources_.rbegin(), std::reverse_iterator(first), counts).base();
    first_term_ = first == last ? 0 : (first - sources_.begin()) * inputs_;
    terms_ = (last - first) * inputs_;
  }

  void FillWindow(uint32_t group) {
    int16_t* into = window_.data();
    for (const int64_t source : sources_) {
      if (inputs_ == 1) {
        *into++ = source < 0 ? int16_t{0} : x_[source + group];
      } else {
        into = source < 0 ? std::fill_n(into, inputs_, 0)
                          : std::copy_n(&x_[source + size_t{group} * inputs_], inputs_, into);
      }
    }
  }

  const ConvOp& op_;
  bool has_channels_last_;
  uint32_t inputs_;               // Of one group.
  uint32_t outputs_;              // Likewise.
  uint32_t pixels_;               // Of one image of the output.
  std::vector<int16_t> x_;        // NHWC.
  std::vector<int16_t> w_;        // OHWI.
  std::vector<int64_t> sources_;  // For each tap, where its pixel starts in x_, or -1.
  std::vector<int16_t> window_;
  size_t first_term_ = 0;  // Of the part of the window that counts.
  size_t terms_ = 0;
  uint32_t pixel_ = UINT32_MAX;
  uint32_t group_ = 0;
};

}  // namespace

std::unique_ptr<PackedLayer> Packed(const Operation& weighted) {
  if (const auto* conv = PartOf<ConvOp>(weighted))
    return std::make_unique<PackedConvolution>(*conv);
  return std::make_unique<PackedDense>(*PartOf<DenseOp>(weighted));
}

}  // namespace qverify::reference
