#include <algorithm>
#include <cstdlib>
#include <vector>

#include "reference/fast/code_reader.h"
#include "reference/fast/packed_layer.h"
#include "reference/fast/shortcut.h"
#include "reference/operators/output_stage.h"
#include "reference/rounding.h"

namespace qverify::reference {
namespace {

// The largest |code - zero point| of a type.
int64_t LargestDifference(const Tensor& codes, const Tensor& zero_points) {
  const IntRange range = RangeOf(codes.dtype());
  const auto [least, most] = std::ranges::minmax(zero_points.Ints());
  return std::max(range.max - least, most - range.min);
}

// A level is sum * ratio + offset, and the arithmetic has it to within margin + magnitude * slope,
// where the magnitude is the sum of the terms' own.
struct ChannelScreen {
  Int128 ratio = 0;
  Int128 offset = 0;
  Int128 margin = 0;
  Int128 slope = 0;
  int64_t defined_up_to = -1;  // Every sum of at most this magnitude gives a defined code.
};

class ScreenedSums final : public Shortcut {
 public:
  ScreenedSums(const Operation& weighted, const WeightedArithmetic& arithmetic,
               int64_t largest_term)
      : op_(*PartOf<WeightedOp>(weighted)),
        sums_floats_(op_.rescaling && arithmetic.pipeline == ConvArithmetic::Pipeline::kFloat),
        saturates_(SaturatesPairs(op_, arithmetic)),
        safe_terms_(INT32_MAX / largest_term),
        layer_(Packed(weighted)),
        screens_(op_.output_channels) {
    if (op_.rescaling) stage_.emplace(op_, arithmetic);
  }

  std::optional<SureElement> At(size_t index) override {
    const PackedTerms terms = layer_->At(index);
    const int64_t sum =
        Dot(terms, [](int16_t factor) { return factor; }) - (saturates_ ? LossOfPairs(terms) : 0);
    if (!stage_) return RawSum(sum, terms.channel);
    std::optional<ChannelScreen>& screen = screens_[terms.channel];
    if (!screen) screen = ScreenOf(terms.channel);
    if (std::abs(sum) > screen->defined_up_to) return std::nullopt;
    Int128 margin = screen->margin;
    if (sums_floats_)
      margin += screen->slope * Dot(terms, [](int16_t factor) {
                  return std::max(factor, static_cast<int16_t>(-factor));
                });
    return NearestCode(sum * screen->ratio + screen->offset, margin, op_.output.range);
  }

 private:
  // The sum of of(x) * of(w). Compilers vectorize the part that fits int32.
  template <class Of>
  int64_t Dot(const PackedTerms& terms, const Of& of) const {
    int64_t sum = 0;
    for (size_t first = 0; first < terms.x.size(); first += safe_terms_) {
      const size_t end = std::min(first + safe_terms_, terms.x.size());
      int32_t part = 0;
      for (size_t i = first; i < end; ++i) part += of(terms.x[i]) * of(terms.w[i]);
      sum += part;
    }
    return sum;
  }

  int64_t LossOfPairs(const PackedTerms& terms) const {
    const auto x_zero = static_cast<int16_t>(ZeroPointAt(op_.input_zero_point, 0));
    const auto w_zero = static_cast<int16_t>(ZeroPointAt(op_.kernel_zero_point, terms.channel));
    const auto product = [&](size_t i) {
      return static_cast<int16_t>(terms.x[i] + x_zero) * static_cast<int16_t>(terms.w[i] + w_zero);
    };
    int64_t loss = 0;
    for (size_t first = 0; first < terms.x.size(); first += kPairedTerms) {
      const size_t pairs = std::min(kPairedTerms, terms.x.size() - first) / 2;
      int32_t part = 0;
      for (size_t i = 0; i < pairs; ++i) {
        const int32_t pair = product(first + 2 * i) + product(first + 2 * i + 1);
        part += pair - std::clamp<int32_t>(pair, INT16_MIN, INT16_MAX);
      }
      loss += part;
    }
    return loss;
  }

  std::optional<SureElement> RawSum(int64_t sum, size_t channel) const {
    const Int128 level =
        Int128{sum} + (op_.bias ? op_.bias->IntAt(op_.bias->rank() == 0 ? 0 : channel) : 0);
    if (level < op_.output.range.min || level > op_.output.range.max) return std::nullopt;
    return SureElement{static_cast<uint64_t>(level), false};
  }

  // Each limit of an arithmetic holds a monotone function of the sum to a range. So all is defined
  // between two sums that are.
  int64_t DefinedUpTo(size_t channel) {
    for (int64_t sum = kLargestSum; sum > 0; sum >>= 4) {
      Steps steps;
      stage_->Code(sum, channel, steps);
      stage_->Code(-sum, channel, steps);
      if (steps.broken_condition().empty()) return sum;
    }
    return -1;
  }

  ChannelScreen ScreenOf(size_t channel) {
    const Real ratio = ExactRatio(*op_.rescaling, channel);
    const std::optional<Int128> fixed_ratio = InUnits(ratio);
    const std::optional<Int128> offset = InUnits(stage_->RealOffset(channel));
    const std::optional<ErrorSources> error =
        stage_->ErrorBound(channel, sums_floats_ ? 0 : kLargestSum);
    if (!fixed_ratio || !offset || !error || error->Total() >= 1 || Abs(ratio) > 2) return {};
    const Int128 margin = *InUnits(error->Total()) - kOneStep / 2;
    // The bound is for the range of the codes. Half as much again covers the step past either end.
    if (!sums_floats_) return {*fixed_ratio, *offset, margin + margin / 2, 0, DefinedUpTo(channel)};
    // With ordinary scales, a float32 sum is defined wherever its level fits int32.
    const Int128 slope =
        *InUnits(stage_->ErrorBound(channel, 1)->Total()) - *InUnits(error->Total()) + 1;
    const bool is_near = Abs(stage_->RealOffset(channel)) < kLargestSum;
    return {*fixed_ratio, *offset, margin, slope, is_near ? kLargestSum : -1};
  }

  static constexpr int64_t kLargestSum = int64_t{1} << 28;
  static constexpr size_t kPairedTerms = size_t{1} << 15;  // Their loss fits int32.

  const WeightedOp& op_;
  bool sums_floats_;
  bool saturates_;
  size_t safe_terms_;
  std::unique_ptr<PackedLayer> layer_;
  std::optional<OutputStage> stage_;
  std::vector<std::optional<ChannelScreen>> screens_;
};

// What is gained on an element must pay for a channel's screen, and for the terms that are 0.
bool IsWorthPacking(const Operation& weighted) {
  constexpr int64_t kFewestRows = 8;
  constexpr int64_t kMostPhases = 64;
  if (const auto* dense = PartOf<DenseOp>(weighted)) return dense->rows >= kFewestRows;
  const ConvOp& conv = *PartOf<ConvOp>(weighted);
  const auto phases = [](const ConvExtent& extent) {
    return extent.is_forward ? 1 : extent.output / extent.input + 1;
  };
  return conv.batch * conv.height.output * conv.width.output >= kFewestRows &&
         phases(conv.height) * phases(conv.width) <= kMostPhases;
}

}  // namespace

std::unique_ptr<Shortcut> WeightedShortcut(const Operation& weighted,
                                           const WeightedArithmetic& arithmetic) {
  constexpr int64_t kFewestCodes = 16;
  const WeightedOp& op = *PartOf<WeightedOp>(weighted);
  const int64_t of_x = LargestDifference(op.x, op.input_zero_point);
  const int64_t of_w = LargestDifference(op.w, op.kernel_zero_point);
  const bool has_few_codes =
      op.rescaling && op.output.range.max - op.output.range.min < kFewestCodes;
  if (has_few_codes || !IsWorthPacking(weighted) || of_w > INT16_MAX) return nullptr;
  // Data of 16 bits seldom has its one lowest code, whose magnitude does not fit.
  if (of_x > INT16_MAX) {
    const CodeReader x(op.x);
    const int32_t zero_point = ZeroPointAt(op.input_zero_point, 0);
    for (size_t i = 0; i < op.x.size(); ++i) {
      if (std::abs(x[i] - zero_point) > INT16_MAX) return nullptr;
    }
  }
  return std::make_unique<ScreenedSums>(weighted, arithmetic,
                                        std::min<int64_t>(of_x, INT16_MAX) * of_w);
}

}  // namespace qverify::reference
