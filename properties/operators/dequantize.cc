#include <cmath>

#include "core/numbers/float_bits.h"
#include "properties/generators/internal/numbers.h"
#include "properties/generators/internal/outline.h"
#include "properties/generators/internal/parameters.h"
#include "properties/generators/internal/trait_makers.h"
#include "properties/operator_properties.h"
#include "properties/operators/shared/timing_samples.h"
#include "properties/operators/small_floats/parts.h"

namespace qverify::generators {
namespace {

CaseData Outline(Dice& dice, const Aim& aim) {
  CaseData data = {.op = "dequantize"};
  const Shapes shapes =
      DrawShapes(dice, aim, {{4, "tensor"}, {4, "axis"}, {3, "block"}}, data.attrs);
  const DType input = DrawAnyCodeType(dice, aim, "input");
  const DType output = DrawFloatType(dice, aim, "output");
  data.attrs["dtype"] = std::string(Name(output));
  data.inputs["x"] = Filled(input, shapes.data, 0);
  data.inputs["scale"] = Filled(DrawAnyScaleType(dice, aim, output, input), shapes.parameters, 1);
  if (IsFloat(input)) {
    DrawFloatZeroPoint(dice, aim, input, shapes.parameters, data.inputs);
    const bool is_nvfp4 = data.inputs["scale"].dtype() == DType::kFloat8E4M3Fn;
    if (aim.Flag(dice, "has_tensor_scale", is_nvfp4 ? 50 : 4))
      data.inputs["tensor_scale"] = Tensor::Scalar(1.0F);
    return data;
  }
  DrawZeroPointOutline(dice, aim, "zero_point", input, shapes.parameters, data.inputs);
  ShareScaleAtTimes(dice, data);
  return data;
}

// On or next to a tie of the conversion to a float of `precision` bits, if `value` is that long.
int64_t DrawConversionTie(Dice& dice, int64_t value, int precision) {
  const int dropped_bits = Exponent(static_cast<double>(value)) + 1 - precision;
  if (dropped_bits < 1) return value;
  const int64_t half = int64_t{1} << (dropped_bits - 1);
  return SaturatingSum((value & -(2 * half)) | half, dice.Offset(1));
}

// A value of x - z, mostly one of `defined`.
int64_t DrawDifference(Dice& dice, IntRange defined, DType output) {
  enum class Kind : uint8_t { kAnywhere, kNearZero, kEdge, kTie };
  using enum Kind;
  const auto kind = dice.Pick<Kind>({{10, kAnywhere}, {1, kNearZero}, {3, kEdge}, {4, kTie}});
  if (kind == kNearZero) return dice.Offset(1);
  if (kind == kEdge) {
    const int64_t edge = DrawEdge(dice, defined);
    return SaturatingSum(edge, dice.OneOf({0, 0, 0, 0, 1, -1}));
  }
  const int64_t value = DrawWithin(dice, defined);
  if (kind == kAnywhere) return value;
  return DrawConversionTie(dice, value, dice.OneOf({24, FormatOf(output).precision()}));
}

// A scale that puts difference * scale so near a tie of the output type, or its overflow, that
// rounding first to float32 matters.
double DrawScaleOnTie(Dice& dice, DType output, double difference, double scale) {
  const double product = RoundedTo(output, std::fabs(difference * scale));
  double tie = (product + Neighbour(output, product, 1)) / 2;
  if (output == DType::kFloat16 && dice.Chance(1, 8)) tie = dice.OneOf({65504.0, 65520.0});
  const double solved = DrawNeighbour(dice, DType::kFloat32, tie / std::fabs(difference));
  return Representable(DType::kFloat32, solved);
}

CaseData Fill(Dice& dice, const Case& outline, const Arithmetic& arithmetic) {
  if (IsFloat(DataOf(outline.data()).dtype())) return FillFromFloats(dice, outline, arithmetic);
  const auto& op = std::get<DequantizeOp>(outline.operation());
  const bool int32_difference = std::get<DequantizeArithmetic>(arithmetic).form ==
                                DequantizeArithmetic::Form::kIntegerDifference;
  const IntRange codes = RangeOf(op.x.dtype());
  CaseData data = outline.data();
  std::vector<double> scales = FillScales(dice, "scale", op.output, data.inputs);
  const std::vector<int64_t> zero_points =
      FillZeroPoints(dice, "zero_point", {op.x.dtype(), codes}, 15, data.inputs);
  const bool solve_scales =
      op.output != DType::kFloat32 && op.scale.dtype() == DType::kFloat32 && dice.Chance(1, 2);

  Dice elements = dice.Fork();
  std::vector<int64_t> x;
  std::vector<bool> solved(scales.size(), !solve_scales);
  for (const size_t entry : ParameterEntries(op.x.shape(), op.placement)) {
    const int64_t zero_point = At(zero_points, entry);
    IntRange defined = Less(codes, zero_point);
    if (int32_difference) defined = ClampedRange(defined, kInt32Range);
    const int64_t difference = DrawDifference(elements, defined, op.output);
    x.push_back(Clamped(SaturatingSum(difference, zero_point), codes));

    const size_t own = scales.size() == 1 ? 0 : entry;
    if (solved[own] || difference == 0) continue;
    scales[own] = DrawScaleOnTie(elements, op.output, static_cast<double>(difference), scales[own]);
    solved[own] = true;
  }
  SetInts(data.inputs, "x", x);
  SetFloats(data.inputs, "scale", scales);
  return data;
}

void Shrink(Shrinking& shrinking) {
  ShrinkElementwise(shrinking, {"scale", "zero_point"});
  ShrinkBySubtracting(shrinking, "x", "zero_point");
}

Traits OwnTraits() {
  Traits traits = {
      WithSmallFloats(FactTrait("input", CodeTypes(), {"int8", "uint8", "int4", "int32"})),
      FactTrait("output", FloatTypes(), {"float32"}), MixedParametersTrait()};
  Append(traits, ShapeTraits({"tensor", "axis", "block"}));
  Append(traits, ScaleTraits(DequantizeOp::Record()));
  Append(traits, ZeroPointTraits("zero_point", "has_zero_point", ZeroPointTypes()));
  traits.push_back(FactTrait("has_tensor_scale", {"false", "true"}, {"false"}));
  return traits;
}

CaseData TimedDequantize(Noise& noise) {
  return {"dequantize",
          {},
          {{"x", noise.Ints(DType::kInt8, TimingSample::DataShape(), {-128, 127})},
           {"scale", Tensor::Scalar(0.031F)},
           {"zero_point", Tensor::Scalar(-3)}}};
}

CaseData TimedDequantizeInt4Blocks(Noise& noise) {
  return InInt4Blocks(
      {"dequantize", {}, {{"x", noise.Ints(DType::kInt4, TimingSample::DataShape(), {-8, 7})}}},
      noise);
}

CaseData TimedDequantizeFloat8(Noise& noise) {
  const Tensor reals = noise.Floats(TimingSample::DataShape(), -448, 448);
  return {"dequantize",
          {},
          {{"x", Tensor::OfFloats(DType::kFloat8E4M3Fn, reals.shape(), reals.Floats())},
           {"scale", Tensor::Scalar(0.0093F)}}};
}

}  // namespace

template <>
OperatorProperties Properties<DequantizeOp>() {
  return {.outline = Outline,
          .fill = Fill,
          .shrink = Shrink,
          .traits = OwnTraits(),
          .suits = SuitsZeroPoint,
          .misreadings = FloatMisreadings,
          .timing_samples = {{"", "tflite", TimedDequantize},
                             {"_int4_blocks", "onnxruntime", TimedDequantizeInt4Blocks},
                             {"_float8", "onnxruntime", TimedDequantizeFloat8}}};
}

}  // namespace qverify::generators
