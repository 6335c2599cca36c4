#include "properties/generators/activation.h"

#include <cmath>

#include "properties/generators/internal/trait_makers.h"

namespace qverify::generators {
namespace {

// The codes of the reals from 0 up, and from 0 to 6. Absent without a positive scale.
std::optional<std::pair<IntRange, IntRange>> RectifiedLevels(const Case& input) {
  const OutputSpec& output = input.outputs().front();
  const Tensor* scale = input.Find(input.op().NameOf(Role::kScale, output.name));
  const Tensor* zero_point = input.Find(input.op().NameOf(Role::kZeroPoint, output.name));
  if (scale == nullptr || !(scale->FloatAt(0) > 0x1p-28)) return std::nullopt;
  const int64_t zero = zero_point != nullptr ? zero_point->IntAt(0) : 0;
  const int64_t six = std::llround(6 / static_cast<float>(scale->FloatAt(0)));
  const int64_t highest = RangeOf(output.dtype).max;
  return std::pair<IntRange, IntRange>({zero, highest}, {zero, std::min(zero + six, highest)});
}

}  // namespace

Trait ActivationTrait() {
  const auto kind = [](const Case& input) {
    if (input.levels() == RangeOf(input.outputs().front().dtype)) return "none";
    const auto levels = RectifiedLevels(input);
    if (levels && input.levels() == levels->first) return "relu";
    return levels && input.levels() == levels->second ? "relu6" : "other";
  };
  return WordTrait(kActivationTrait, Trait::Kind::kValues, {"none", "relu", "relu6", "other"},
                   {"none"}, kind);
}

Case WithFusedActivation(const Case& input, Dice& dice) {
  const auto levels = RectifiedLevels(input);
  if (!levels || input.levels() == RangeOf(input.outputs().front().dtype)) return input;
  const IntRange chosen = dice.Chance(1, 2) ? levels->first : levels->second;
  CaseData data = input.data();
  data.attrs["qmin"] = chosen.min;
  data.attrs["qmax"] = chosen.max;
  return Case(std::move(data));
}

}  // namespace qverify::generators
