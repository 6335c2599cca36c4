#include <algorithm>
#include <cstdlib>
#include <utility>
#include <vector>

#include "reference/fast/layer_sums.h"
#include "reference/fast/shortcut.h"
#include "reference/operators/output_stage.h"
#include "reference/rounding.h"

namespace qverify::reference {
namespace {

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
  ScreenedSums(const WeightedOp& op, const WeightedArithmetic& arithmetic,
               std::shared_ptr<LayerSums> sums)
      : op_(op),
        sums_floats_(op_.rescaling && arithmetic.pipeline == ConvArithmetic::Pipeline::kFloat),
        saturates_(SaturatesPairs(op_, arithmetic)),
        sums_(std::move(sums)),
        screens_(op_.output_channels) {
    if (op_.rescaling) stage_.emplace(op_, arithmetic);
  }

  std::optional<SureElement> At(size_t index) override {
    const size_t channel = sums_->Channel(index);
    const int64_t sum = sums_->Sum(index) - (saturates_ ? sums_->LossOfPairs(index) : 0);
    if (!stage_) return RawSum(sum, channel);
    std::optional<ChannelScreen>& screen = screens_[channel];
    if (!screen) screen = ScreenOf(channel);
    if (std::abs(sum) > screen->defined_up_to) return std::nullopt;
    Int128 margin = screen->margin;
    if (sums_floats_) margin += screen->slope * sums_->Magnitude(index);
    return NearestCode(sum * screen->ratio + screen->offset, margin, op_.output.range);
  }

 private:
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

  const WeightedOp& op_;
  bool sums_floats_;
  bool saturates_;
  std::shared_ptr<LayerSums> sums_;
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

std::unique_ptr<Shortcut> WeightedShortcut(const Case& input,
                                           const WeightedArithmetic& arithmetic) {
  constexpr int64_t kFewestCodes = 16;
  const WeightedOp& op = *PartOf<WeightedOp>(input.operation());
  const bool has_few_codes =
      op.rescaling && op.output.range.max - op.output.range.min < kFewestCodes;
  if (has_few_codes || !IsWorthPacking(input.operation())) return nullptr;
  std::shared_ptr<LayerSums> sums = LayerSums::Of(input);
  return sums ? std::make_unique<ScreenedSums>(op, arithmetic, std::move(sums)) : nullptr;
}

}  // namespace qverify::reference
