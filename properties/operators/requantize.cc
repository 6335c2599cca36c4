#include <algorithm>

#include "properties/generators/internal/numbers.h"
#include "properties/generators/internal/outline.h"
#include "properties/generators/internal/parameters.h"
#include "properties/generators/internal/trait_makers.h"
#include "properties/operator_properties.h"
#include "properties/operators/shared/ratios.h"
#include "properties/operators/shared/scaled_inputs.h"

namespace qverify::generators {
namespace {

CaseData Outline(Dice& dice, const Aim& aim) {
  CaseData data = {.op = "requantize"};
  const Shapes shapes =
      DrawShapes(dice, aim, {{6, "tensor"}, {4, "axis"}, {1, "block"}}, data.attrs);
  const DType input = aim.Type(dice, "input",
                               {{20, "int8"},
                                {40, "int32"},
                                {14, "uint8"},
                                {10, "int16"},
                                {4, "uint16"},
                                {7, "int64"},
                                {2, "int4"},
                                {1, "uint4"},
                                {1, "int2"},
                                {1, "uint2"}});
  const DType output = DrawCodeType(dice, aim, "output");
  DrawCodes(dice, aim, output, data.attrs);
  data.inputs["x"] = Filled(input, shapes.data, 0);

  // Usually only the input's parameters have several entries.
  const bool output_varies = aim.Flag(dice, "output_varies", 25);
  const bool input_varies = !output_varies || !dice.Chance(1, 3);
  const Shape input_shape = input_varies ? shapes.parameters : Shape{};
  const Shape output_shape = output_varies ? shapes.parameters : Shape{};
  const DType scale_type = DrawScaleType(dice, aim, DType::kFloat32);
  data.inputs["input_scale"] = Filled(scale_type, input_shape, 1);
  data.inputs["output_scale"] = Filled(scale_type, output_shape, 1);
  DrawZeroPointOutline(dice, aim, "input_zero_point", input, input_shape, data.inputs);
  DrawZeroPointOutline(dice, aim, "output_zero_point", output, output_shape, data.inputs);
  return data;
}

// Exponents of ratios: from the one that maps all inputs onto all outputs, up to about 1.
std::vector<int> DrawExponents(Dice& dice, const RequantizeOp& op, IntRange defined) {
  const double inputs = Width(ClampedRange(RangeOf(op.x.dtype()), defined));
  const int whole = Exponent((Width(op.output.range) + 1) / (inputs + 1));
  const int lowest = std::max(std::min(whole, 0) - 2, -60);
  int64_t common = -dice.Between(1, 4);
  if (dice.Chance(1, 6)) {
    // Every shift at which an input can still give more than 0 and less than saturation.
    common = dice.Between(-Exponent(inputs + 1), Exponent(Width(op.output.range) + 1));
  } else if (dice.Chance(1, 3)) {
    common = dice.Between(lowest, 0);
  } else if (dice.Chance(1, 2)) {
    common = std::min(whole, 30) + dice.Offset(2);
  }
  const auto& scales = std::get<ScaleRatio>(op.rescaling.ratio);
  std::vector<int> exponents(std::max(scales.input.size(), scales.output.size()));
  Dice entries = dice.Fork();
  for (int& exponent : exponents) exponent = static_cast<int>(common + entries.Offset(1));
  return exponents;
}

enum class Kind : uint8_t { kAnywhere, kTie, kSaturation, kEdge };

// What one entry of the parameters does with v = x - input_zero_point.
struct Channel {
  double ratio = 1;
  IntRange inputs;  // Those v that x's type holds.
  IntRange levels;  // qmin to qmax, less the output zero point.
};

int64_t DrawInput(Dice& dice, Kind kind, const RequantizeArithmetic& arithmetic,
                  const Channel& channel) {
  const IntRange defined = ClampedRange(DefinedInputs(arithmetic, channel.ratio), channel.inputs);
  IntRange levels = channel.levels;
  if (arithmetic.result_limit == RequantizeArithmetic::ResultLimit::kInt32) {
    levels = ClampedRange(levels, kInt32Range);
  }
  const IntRange unclamped = InputsReaching(levels, channel.ratio, defined);
  if (kind == Kind::kAnywhere) return DrawWithin(dice, unclamped);
  if (kind == Kind::kTie) return DrawTie(dice, arithmetic, channel.ratio, unclamped);
  if (kind == Kind::kEdge) {
    const int64_t edge = DrawEdge(dice, defined);
    return SaturatingSum(edge, dice.OneOf({0, 0, 0, 0, 1, -1}));
  }
  const int64_t end = dice.OneOf({levels.min, levels.max});
  const IntRange around = {SaturatingSum(end, -1), SaturatingSum(end, 1)};
  return DrawTie(dice, arithmetic, channel.ratio, InputsReaching(around, channel.ratio, defined));
}

CaseData Fill(Dice& dice, const Case& outline, const Arithmetic& any_arithmetic) {
  const auto& op = std::get<RequantizeOp>(outline.operation());
  const auto& arithmetic = std::get<RequantizeArithmetic>(any_arithmetic);
  const IntRange codes = RangeOf(op.x.dtype());
  CaseData data = outline.data();
  const std::vector<int64_t> input_zero_points =
      FillZeroPoints(dice, "input_zero_point", {op.x.dtype(), codes}, 40, data.inputs);
  const std::vector<int64_t> output_zero_points =
      FillZeroPoints(dice, "output_zero_point", op.output, 40, data.inputs);
  const RatioWishes wishes = {DrawExponents(dice, op, DefinedInputs(arithmetic, 0.25))};
  const std::vector<double> ratios = FillRatios(dice, arithmetic, wishes, data.inputs);

  const int tie_weight = dice.OneOf({12, 12, 200, 2});
  Dice elements = dice.Fork();
  std::vector<int64_t> x;
  for (const size_t entry : ParameterEntries(op.x.shape(), op.placement)) {
    using enum Kind;
    const int64_t zero_point = At(input_zero_points, entry);
    const Channel channel = {At(ratios, entry), Less(codes, zero_point),
                             Less(op.output.range, At(output_zero_points, entry))};
    const auto kind =
        elements.Pick<Kind>({{8, kAnywhere}, {tie_weight, kTie}, {2, kSaturation}, {2, kEdge}});
    const int64_t v = DrawInput(elements, kind, arithmetic, channel);
    x.push_back(Clamped(SaturatingSum(v, zero_point), codes));
  }
  SetInts(data.inputs, "x", x);
  return data;
}

void Shrink(Shrinking& shrinking) {
  ShrinkElementwise(shrinking, {"input_scale", "input_zero_point", "output_scale",
                                "output_zero_point", "multiplier", "shift"});
  ShrinkBySubtracting(shrinking, "x", "input_zero_point");
  ShrinkByDividing(shrinking, "input_scale", "output_scale");
  ShrinkByMultiplying(shrinking, "x", "input_scale");
}

Traits OwnTraits() {
  const auto output_varies = [](const Case& input) {
    return std::ranges::any_of(input.data().inputs, [](const auto& entry) {
      return entry.first.starts_with("output_") && entry.second.rank() > 0;
    });
  };
  Traits traits = {
      InFamily("types", FactTrait("input", CodeTypes(), {"int32", "int8", "uint8", "int16"})),
      InFamily("types", FactTrait("output", CodeTypes(), {"int8", "uint8", "int16"})),
      OutputClampTrait(), MixedParametersTrait(),
      FlagTrait("output_varies", Trait::Kind::kDrawn, output_varies)};
  Append(traits, ShapeTraits({"tensor", "axis", "block"}));
  std::ranges::find(traits, "granularity", &Trait::name)->on_request = "block";
  Append(traits, ScaleTraits(RequantizeOp::Record()));
  Append(traits, RatioTraits());
  Append(traits, ZeroPointTraits("input_zero_point", "has_input_zero_point"));
  Append(traits, ZeroPointTraits("output_zero_point", "has_output_zero_point"));
  return traits;
}

CaseData TimedRequantizeInt32(Noise& noise) {
  return {"requantize",
          {{"dtype", std::string("int8")}},
          {{"x", noise.Ints(DType::kInt32, TimingSample::DataShape(), {-100000, 100000})},
           {"input_scale", Tensor::Scalar(0.000062F)},
           {"output_scale", Tensor::Scalar(0.05F)},
           {"output_zero_point", Tensor::Scalar(-3)}}};
}

CaseData TimedRequantizeInt8(Noise& noise) {
  return {"requantize",
          {{"dtype", std::string("int8")}},
          {{"x", noise.Ints(DType::kInt8, TimingSample::DataShape(), {-128, 127})},
           {"input_scale", Tensor::Scalar(0.031F)},
           {"input_zero_point", Tensor::Scalar(7)},
           {"output_scale", Tensor::Scalar(0.05F)},
           {"output_zero_point", Tensor::Scalar(-3)}}};
}

}  // namespace

template <>
OperatorProperties Properties<RequantizeOp>() {
  return {.outline = Outline,
          .fill = Fill,
          .shrink = Shrink,
          .traits = OwnTraits(),
          .timing_samples = {{"_int32", "tflite", TimedRequantizeInt32},
                             {"_int8", "xnnpack", TimedRequantizeInt8}}};
}

}  // namespace qverify::generators
