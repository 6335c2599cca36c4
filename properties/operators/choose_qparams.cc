#include <algorithm>

#include "properties/generators/internal/numbers.h"
#include "properties/generators/internal/outline.h"
#include "properties/generators/internal/parameters.h"
#include "properties/generators/internal/tensor_edits.h"
#include "properties/generators/internal/trait_makers.h"
#include "properties/operator_properties.h"

namespace qverify::generators {
namespace {

Shape DrawShape(Dice& dice, const Aim& aim) {
  const auto usual_rank = dice.Pick<int64_t>({{5, 0}, {12, 1}, {3, 2}});
  Shape shape(std::min<size_t>(aim.Fit(dice, "rank", usual_rank, 0), kMaxRank), 1);
  if (shape.empty()) return shape;
  shape.front() = aim.is_planned() ? 1 : dice.Between(1, 3);
  const int64_t length = dice.Chance(1, 8) ? DrawLength(dice) : dice.Between(1, 40);
  shape.back() = aim.Fit(dice, "elements", length);
  return shape;
}

// A lowest code that neither a float32 nor a double holds. It is just under a power of two, so a
// range that ends at 0 still has a zero point within int32.
void DrawDistantCodes(Dice& dice, Attrs& attrs) {
  const int64_t power = int64_t{1} << dice.Between(50, 62);
  attrs["qmin"] = -power - dice.Between(0, 300);
  attrs["qmax"] = dice.Between(0, 300);
}

CaseData Outline(Dice& dice, const Aim& aim) {
  CaseData data = {.op = "choose_qparams"};
  data.attrs["scheme"] = std::string(aim.Word(dice, "scheme", {{3, "affine"}, {2, "symmetric"}}));
  const DType output = DrawCodeType(dice, aim, "output");
  DrawCodes(dice, aim, output, data.attrs);
  const bool is_clamped = std::get<int64_t>(data.attrs["qmin"]) != RangeOf(output).min;
  if (output == DType::kInt64 && is_clamped && dice.Chance(2, 3)) {
    DrawDistantCodes(dice, data.attrs);
  }
  if (data.attrs["qmin"] == data.attrs["qmax"]) data.attrs.erase("qmax");
  const DType bounds = aim.Type(dice, "input", {{48, "float32"}, {1, "float16"}, {1, "bfloat16"}});
  data.inputs["min"] = data.inputs["max"] = Filled(bounds, DrawShape(dice, aim), 0);
  return data;
}

// A range whose span or whose step is next to 2^-23, where frameworks give up on it.
Bounds DrawNearEpsilon(Dice& dice, int64_t steps) {
  const auto whole = static_cast<double>(steps);
  const double span =
      DrawNeighbour(dice, DType::kFloat32, dice.OneOf({1.0, whole, whole / 2}) * 0x1p-23);
  return dice.OneOf<Bounds>({{0, span}, {-span, 0}, {-span / 2, span / 2}, {0.5, 0.5 + span}});
}

Bounds DrawObserved(Dice& dice, DType dtype, int64_t steps) {
  enum class Kind : uint8_t { kOrdinary, kZero, kConstant, kNearEpsilon, kSpecial, kReversed };
  using enum Kind;
  const auto kind = dice.Pick<Kind>({{78, kOrdinary},
                                     {4, kZero},
                                     {5, kConstant},
                                     {8, kNearEpsilon},
                                     {4, kSpecial},
                                     {1, kReversed}});
  if (kind == kZero) return dice.OneOf<Bounds>({{0, 0}, {-0.0, 0}, {-0.0, -0.0}, {0, -0.0}});
  if (kind == kNearEpsilon) return DrawNearEpsilon(dice, steps);
  if (kind == kSpecial) {
    const double first = DrawSpecialFloat(dice, dtype, /*nan=*/true);
    const double second = DrawSpecialFloat(dice, dtype, /*nan=*/false);
    return first > second ? Bounds{second, first} : Bounds{first, second};
  }
  const Bounds drawn = DrawBounds(dice, steps);
  const double min = Representable(dtype, drawn.min);
  const double max = Representable(dtype, drawn.max);
  if (kind == kConstant) return dice.OneOf<Bounds>({{max, max}, {min, min}});
  return kind == kReversed ? Bounds{max, min} : Bounds{min, max};
}

CaseData Fill(Dice& dice, const Case& outline, const Arithmetic& /*arithmetic*/) {
  const auto& op = std::get<ChooseQParamsOp>(outline.operation());
  const int64_t steps = Saturated(std::min(Width(op.codes.range), 0x1p32));
  Dice entries = dice.Fork();
  std::vector<double> mins;
  std::vector<double> maxes;
  for (size_t i = 0; i < op.min.size(); ++i) {
    const Bounds bounds = DrawObserved(entries, op.min.dtype(), std::max<int64_t>(steps, 1));
    mins.push_back(bounds.min);
    maxes.push_back(bounds.max);
  }
  CaseData data = outline.data();
  SetFloats(data.inputs, "min", mins);
  SetFloats(data.inputs, "max", maxes);
  return data;
}

void Shrink(Shrinking& shrinking) {
  ShrinkToScalars(shrinking, {"min", "max"});
  const Shape shape = shrinking.data().inputs.at("min").shape();
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    ShrinkDimension(shrinking, shape[axis], [&](CaseData& data, const std::vector<int64_t>& kept) {
      for (auto& input : data.inputs) input.second = Gathered(input.second, axis, kept);
    });
  }
}

Traits OwnTraits() {
  const auto rank = [](const Case& input) {
    return static_cast<int64_t>(input.outputs().front().shape.size());
  };
  Traits traits = {FactTrait("scheme", {"affine", "symmetric"}, {}),
                   FactTrait("output", CodeTypes(), {"uint8", "int8"}),
                   TypeTrait("input", "min", FloatTypes(), {"float32"}),
                   OutputClampTrait(),
                   DataTrait({"min", "max"}),
                   RangeTrait(),
                   NumberTrait("rank", Trait::Kind::kDrawn, {0, 2}, {0, 1}, rank)};
  Append(traits, SizeTraits());
  // Each element is a channel, and costs as much as a small case of another operator.
  std::ranges::find(traits, "elements", &Trait::name)->dimension = {.cases_past_16_bits = 2,
                                                                    .real_sizes = {256, 1024}};
  return traits;
}

}  // namespace

template <>
OperatorProperties Properties<ChooseQParamsOp>() {
  return {.outline = Outline, .fill = Fill, .shrink = Shrink, .traits = OwnTraits()};
}

}  // namespace qverify::generators
