#include "properties/generators/internal/outline.h"
#include "properties/generators/internal/parameters.h"
#include "properties/generators/internal/patterns.h"
#include "properties/generators/internal/real_data.h"
#include "properties/generators/internal/trait_makers.h"
#include "properties/generators/record.h"

namespace qverify::generators {
namespace {

CaseData Outline(Dice& dice, const Aim& aim) {
  CaseData data = {.op = "quantize"};
  const Shapes shapes =
      DrawShapes(dice, aim, {{5, "tensor"}, {3, "axis"}, {2, "block"}}, data.attrs);
  const DType input = DrawFloatType(dice, aim, "input");
  const DType output = DrawCodeType(dice, aim, "output");
  DrawCodes(dice, aim, output, data.attrs);
  data.inputs["x"] = Filled(input, shapes.data, 0);
  data.inputs["scale"] = Filled(DrawScaleType(dice, aim, input), shapes.parameters, 1);
  DrawZeroPointOutline(dice, aim, "zero_point", output, shapes.parameters, data.inputs);
  ShareScaleAtTimes(dice, data.inputs);
  return data;
}

CaseData Fill(Dice& dice, const Case& outline, const Arithmetic& any_arithmetic) {
  using A = QuantizeArithmetic;
  const auto& op = std::get<QuantizeOp>(outline.operation());
  const auto& arithmetic = std::get<A>(any_arithmetic);
  CaseData data = outline.data();
  const std::vector<double> scales = FillScales(dice, op.x.dtype(), data.inputs);
  const std::vector<int64_t> zero_points =
      FillZeroPoints(dice, "zero_point", op.output, 20, data.inputs);

  RealData reals(dice, op.x.dtype(),
                 {.nan = arithmetic.nan != A::Nan::kUndefined,
                  .huge = arithmetic.overflow != A::Overflow::kUndefined});
  std::vector<double> x;
  for (const size_t entry : ParameterEntries(op.x.shape(), op.placement)) {
    const auto zero_point = static_cast<double>(At(zero_points, entry));
    x.push_back(reals.Draw({At(scales, entry), zero_point, op.output.range}));
  }
  RepeatAtTimes(dice, x);
  SetFloats(data.inputs, "x", x);
  return data;
}

void Shrink(Shrinking& shrinking) {
  ShrinkElementwise(shrinking, {"scale", "zero_point"});
  ShrinkByDividing(shrinking, "x", "scale");
}

Traits OwnTraits() {
  Traits traits = {FactTrait("input", FloatTypes(), {"float32"}),
                   FactTrait("output", CodeTypes(), {"int8", "uint8", "int16", "int4"}),
                   OutputClampTrait(), DataTrait({"x"}), MixedParametersTrait()};
  Append(traits, ShapeTraits({"tensor", "axis", "block"}));
  Append(traits, ScaleTraits("scale"));
  Append(traits, ZeroPointTraits("zero_point", "has_zero_point"));
  return traits;
}

}  // namespace

Record QuantizeRecord() {
  return {
      .op = "quantize", .outline = Outline, .fill = Fill, .shrink = Shrink, .traits = OwnTraits()};
}

}  // namespace qverify::generators
