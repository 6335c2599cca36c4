#include <algorithm>

#include "core/float_bits.h"
#include "properties/generators/internal/numbers.h"
#include "properties/generators/internal/outline.h"
#include "properties/generators/internal/parameters.h"
#include "properties/generators/internal/record.h"
#include "properties/generators/internal/tensor_edits.h"
#include "properties/generators/internal/trait_makers.h"

namespace qverify::generators {
namespace {

Shape DrawShape(Choices& choices, const Aim& aim) {
  const auto usual_rank = choices.Pick<int64_t>({{5, 0}, {12, 1}, {3, 2}});
  Shape shape(std::min<size_t>(aim.Fit(choices, "rank", usual_rank, 0), kMaxRank), 1);
  if (shape.empty()) return shape;
  shape.front() = choices.Between(1, 3);
  const int64_t length = choices.Chance(1, 8) ? DrawLength(choices) : choices.Between(1, 40);
  shape.back() = aim.Fit(choices, "elements", length);
  return shape;
}

// A lowest code that neither a float32 nor a double holds. It is just under a power of two, so a
// range that ends at 0 still has a zero point within int32.
void DrawDistantCodes(Choices& choices, Attrs& attrs) {
  const int64_t power = int64_t{1} << choices.Between(50, 62);
  attrs["qmin"] = -power - choices.Between(0, 300);
  attrs["qmax"] = choices.Between(0, 300);
}

CaseData Outline(Choices& choices, const Aim& aim) {
  CaseData data = {.op = "choose_qparams"};
  data.attrs["scheme"] =
      std::string(aim.Word(choices, "scheme", {{3, "affine"}, {2, "symmetric"}}));
  const DType output = DrawCodeType(choices, aim, "output");
  DrawCodes(choices, aim, output, data.attrs);
  const bool is_clamped = std::get<int64_t>(data.attrs["qmin"]) != RangeOf(output).min;
  if (output == DType::kInt64 && is_clamped && choices.Chance(2, 3)) {
    DrawDistantCodes(choices, data.attrs);
  }
  if (data.attrs["qmin"] == data.attrs["qmax"]) data.attrs.erase("qmax");
  const DType bounds =
      aim.Type(choices, "input", {{48, "float32"}, {1, "float16"}, {1, "bfloat16"}});
  data.inputs["min"] = data.inputs["max"] = Filled(bounds, DrawShape(choices, aim), 0);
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
  return traits;
}

}  // namespace

Record ChooseQParamsRecord() {
  return {.op = "choose_qparams",
          .outline = Outline,
          .fill = Fill,
          .shrink = Shrink,
          .traits = OwnTraits()};
}

}  // namespace qverify::generators
