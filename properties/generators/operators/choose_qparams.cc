#include <algorithm>

#include "core/float_bits.h"
#include "properties/generators/internal/numbers.h"
#include "properties/generators/internal/outline.h"
#include "properties/generators/internal/parameters.h"
#include "properties/generators/internal/record.h"
#include "properties/generators/internal/tensor_edits.h"

namespace qverify::generators {
namespace {

Shape DrawShape(Choices& choices) {
  if (!choices.Chance(3, 4)) return {};
  const int64_t length = choices.Between(1, 40);
  if (choices.Chance(1, 5)) return {choices.Between(1, 3), length};
  return {length};
}

CaseData Outline(Choices& choices, const Aim& aim) {
  CaseData data = {.op = "choose_qparams"};
  data.attrs["scheme"] =
      std::string(aim.Word(choices, "scheme", {{3, "affine"}, {2, "symmetric"}}));
  DrawCodes(choices, DrawCodeType(choices, aim, "output"), data.attrs);
  if (data.attrs["qmin"] == data.attrs["qmax"]) data.attrs.erase("qmax");
  const DType bounds = DrawScaleType(choices, DType::kFloat32);
  data.inputs["min"] = data.inputs["max"] = Filled(bounds, DrawShape(choices), 0);
  return data;
}

// A range whose span or whose step is next to 2^-23, where frameworks give up on it.
Bounds DrawNearEpsilon(Choices& choices, int64_t steps) {
  const auto whole = static_cast<double>(steps);
  const double span =
      DrawNeighbour(choices, DType::kFloat32, choices.OneOf({1.0, whole, whole / 2}) * 0x1p-23);
  return choices.OneOf<Bounds>({{0, span}, {-span, 0}, {-span / 2, span / 2}, {0.5, 0.5 + span}});
}

Bounds DrawObserved(Choices& choices, DType dtype, int64_t steps) {
  enum class Kind : uint8_t { kOrdinary, kZero, kConstant, kNearEpsilon, kSpecial, kReversed };
  using enum Kind;
  const auto kind = choices.Pick<Kind>({{78, kOrdinary},
                                        {4, kZero},
                                        {5, kConstant},
                                        {8, kNearEpsilon},
                                        {4, kSpecial},
                                        {1, kReversed}});
  if (kind == kZero) return choices.OneOf<Bounds>({{0, 0}, {-0.0, 0}, {-0.0, -0.0}, {0, -0.0}});
  if (kind == kNearEpsilon) return DrawNearEpsilon(choices, steps);
  if (kind == kSpecial) {
    const double first = DrawSpecialFloat(choices, dtype, /*nan=*/true);
    const double second = DrawSpecialFloat(choices, dtype, /*nan=*/false);
    return first > second ? Bounds{second, first} : Bounds{first, second};
  }
  const Bounds drawn = DrawBounds(choices, steps);
  const double min = Representable(dtype, drawn.min);
  const double max = Representable(dtype, drawn.max);
  if (kind == kConstant) return choices.OneOf<Bounds>({{max, max}, {min, min}});
  return kind == kReversed ? Bounds{max, min} : Bounds{min, max};
}

CaseData Fill(Choices& choices, const Case& outline, const Arithmetic& /*arithmetic*/) {
  const auto& op = std::get<ChooseQParamsOp>(outline.operation());
  const int64_t steps = Saturated(std::min(Width(op.codes.range), 0x1p32));
  Choices entries = choices.Fork();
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

}  // namespace

Record ChooseQParamsRecord() {
  return {.op = "choose_qparams", .outline = Outline, .fill = Fill, .shrink = Shrink};
}

}  // namespace qverify::generators
