#include "reference/fast/conv_scatter.h"

#include <algorithm>
#include <array>
#include <cstring>

#include "reference/fast/accumulators.h"
#include "reference/fast/code_reader.h"

namespace qverify::reference {
namespace {

// A part of a tensor of rank 4, as the range of positions that it takes along each axis.
using Box = std::array<Positions, 4>;

template <class Code>
void ReadLine(const Tensor& tensor, size_t first, size_t stride, std::span<int32_t> to) {
  const std::byte* from = tensor.bytes().data() + first * sizeof(Code);
  for (size_t i = 0; i < to.size(); ++i) {
    Code code;
    std::memcpy(&code, from + i * stride * sizeof(Code), sizeof(Code));
    to[i] = code;  // NOLINT(bugprone-signed-char-misuse): these are numbers.
  }
}

auto LineReaderFor(DType dtype) {
  if (Bytes(dtype) == 1) return IsSigned(dtype) ? ReadLine<int8_t> : ReadLine<uint8_t>;
  return IsSigned(dtype) ? ReadLine<int16_t> : ReadLine<uint16_t>;
}

// Appends the elements of a box, whose axes are those of `wanted`, in its row-major order.
void Append(const Tensor& tensor, std::string_view layout, std::string_view wanted, const Box& box,
            std::vector<int32_t>& values) {
  std::array<int64_t, 4> strides = {1, 1, 1, 1};
  for (size_t axis = 0; axis < 4; ++axis) {
    for (size_t later = layout.find(wanted[axis]) + 1; later < 4; ++later)
      strides[axis] *= tensor.shape()[later];
  }
  const auto read_line = LineReaderFor(tensor.dtype());
  const size_t length = box[3].size();
  size_t done = values.size();
  values.resize(done + box[0].size() * box[1].size() * box[2].size() * length);
  for (int64_t a = box[0].begin; a < box[0].end; ++a) {
    for (int64_t b = box[1].begin; b < box[1].end; ++b) {
      for (int64_t c = box[2].begin; c < box[2].end; ++c, done += length) {
        const size_t first =
            a * strides[0] + b * strides[1] + c * strides[2] + box[3].begin * strides[3];
        read_line(tensor, first, strides[3], std::span(values).subspan(done, length));
      }
    }
  }
}

// The input positions i that may reach these outputs. Kernel position k takes i to
// i * stride + k * dilation - padding, so the last k gives the least i, and k = 0 the greatest.
Positions Reaching(const ConvExtent& extent, Positions outputs) {
  const int64_t least = outputs.begin + extent.pad_begin - (extent.kernel - 1) * extent.dilation;
  const int64_t most = outputs.end - 1 + extent.pad_begin;
  const int64_t begin = (std::max<int64_t>(least, 0) + extent.stride - 1) / extent.stride;
  const int64_t end = std::min(most / extent.stride + 1, extent.input);
  return {std::min(begin, end), end};
}

void Subtract(int64_t zero_point, std::span<int32_t> values) {
  for (int32_t& value : values) value -= static_cast<int32_t>(zero_point);
}

}  // namespace

Operands::Operands(const TransposedConvOp& op, const Band& band)
    : op_(op),
      band_(band),
      inputs_(op.input_channels / op.groups),
      outputs_(op.output_channels / op.groups),
      rows_(Reaching(op.height, band.rows)),
      columns_(Reaching(op.width, band.columns)),
      groups_{band.channels.begin / outputs_, (band.channels.end - 1) / outputs_ + 1} {
  const Positions input_channels = {groups_.begin * inputs_, groups_.end * inputs_};
  Append(op.x, op.data_layout, "NHWC", {band.images, rows_, columns_, input_channels}, data_);
  Subtract(op.input_zero_point.IntAt(0), data_);

  weights_.reserve(band.channels.size() * TermsOf(op));
  for (int64_t channel = band.channels.begin; channel < band.channels.end; ++channel) {
    const int64_t group = channel / outputs_;
    const Box box = {{{channel % outputs_, channel % outputs_ + 1},
                      {0, op.height.kernel},
                      {0, op.width.kernel},
                      {group * inputs_, (group + 1) * inputs_}}};
    Append(op.w, op.kernel_layout, "OHWI", box, weights_);
    Subtract(ZeroPointAt(op.kernel_zero_point, channel), std::span(weights_).last(TermsOf(op)));
  }
}

// `pixel` counts the input's pixels that are held, and `landing` those of the band.
void Operands::ScatterPixel(size_t pixel, size_t tap, size_t landing,
                            const std::function<void(const Contribution&)>& add) const {
  const size_t channels = band_.channels.size();
  const size_t plane = band_.rows.size() * band_.columns.size();
  const bool channels_last = op_.out_layout.back() == 'C';
  const size_t inputs = inputs_;
  const size_t terms = TermsOf(op_);
  size_t output =
      channels_last ? landing * channels : landing / plane * plane * channels + landing % plane;
  const int32_t* weights = &weights_[tap * inputs];
  for (int64_t group = groups_.begin; group < groups_.end; ++group) {
    const int32_t* data = &data_[(pixel * groups_.size() + group - groups_.begin) * inputs];
    const int64_t first = std::max(group * outputs_, band_.channels.begin);
    const int64_t end = std::min((group + 1) * outputs_, band_.channels.end);
    for (int64_t channel = first; channel < end; ++channel) {
      const size_t row = (channel - band_.channels.begin) * terms;
      add({output, {data, inputs}, {weights + row, inputs}});
      output += channels_last ? 1 : plane;
    }
  }
}

void Operands::Scatter(const std::function<void(const Contribution&)>& add) const {
  for (int64_t tap = 0; tap < op_.height.kernel * op_.width.kernel; ++tap) {
    const int64_t kw = tap % op_.width.kernel;
    for (int64_t line = 0; line < band_.images.size() * rows_.size(); ++line) {
      const int64_t ih = rows_.begin + line % rows_.size();
      const int64_t oh = op_.height.Landing(ih, tap / op_.width.kernel);
      if (!band_.rows.Contains(oh)) continue;
      const int64_t band_line = line / rows_.size() * band_.rows.size() + oh - band_.rows.begin;
      for (int64_t iw = columns_.begin; iw < columns_.end; ++iw) {
        const int64_t ow = op_.width.Landing(iw, kw);
        if (!band_.columns.Contains(ow)) continue;
        ScatterPixel(line * columns_.size() + iw - columns_.begin, tap,
                     band_line * band_.columns.size() + ow - band_.columns.begin, add);
      }
    }
  }
}

// Differences of 16-bit values are below 2^16, and an output has at most 2^28 products, one for
// each weight. So sums stay below 2^60, and int64 is exact.
std::vector<int64_t> Accumulators(const TransposedConvOp& op, const Band& band) {
  static_assert(kMaxElements <= size_t{1} << 31);
  std::vector<int64_t> sums(band.size);
  Operands(op, band).Scatter([&](const Contribution& contribution) {
    int64_t sum = 0;
    for (size_t i = 0; i < contribution.data.size(); ++i) {
      sum += int64_t{contribution.data[i]} * contribution.weights[i];
    }
    sums[contribution.output] += sum;
  });
  return sums;
}

std::vector<int64_t> Accumulators(const TransposedConvOp& op) {
  return Accumulators(op, BandAround(op, 0, OutputElements(op)));
}

std::vector<int32_t> Reordered(const Tensor& tensor, std::string_view layout,
                               std::string_view wanted) {
  Box whole;
  for (size_t axis = 0; axis < 4; ++axis)
    whole[axis].end = tensor.shape()[layout.find(wanted[axis])];
  std::vector<int32_t> values;
  Append(tensor, layout, wanted, whole, values);
  return values;
}

}  // namespace qverify::reference
