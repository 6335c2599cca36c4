#include "core/numbers/float_bits.h"
#include "properties/generators/internal/outline.h"
#include "properties/generators/internal/parameters.h"
#include "properties/generators/internal/patterns.h"
#include "properties/generators/internal/real_data.h"
#include "properties/generators/internal/trait_makers.h"
#include "properties/generators/layer_data.h"
#include "properties/operator_properties.h"
#include "properties/operators/shared/timing_samples.h"
#include "properties/operators/small_floats/parts.h"

namespace qverify::generators {
namespace {

CaseData Outline(Dice& dice, const Aim& aim) {
  CaseData data = {.op = "quantize"};
  const Shapes shapes =
      DrawShapes(dice, aim, {{5, "tensor"}, {3, "axis"}, {2, "block"}}, data.attrs);
  const DType input = DrawFloatType(dice, aim, "input");
  const DType output = DrawAnyCodeType(dice, aim, "output");
  if (IsFloat(output)) {
    data.attrs["dtype"] = std::string(Name(output));
    data.attrs["saturate"] = !FormatOf(output).has_nan || aim.Flag(dice, "saturate", 60);
  } else {
    DrawCodes(dice, aim, output, data.attrs);
  }
  data.inputs["x"] = Filled(input, shapes.data, 0);
  data.inputs["scale"] = Filled(DrawAnyScaleType(dice, aim, input, output), shapes.parameters, 1);
  if (IsFloat(output)) {
    DrawFloatZeroPoint(dice, aim, output, shapes.parameters, data.inputs);
    return data;
  }
  DrawZeroPointOutline(dice, aim, "zero_point", output, shapes.parameters, data.inputs);
  ShareScaleAtTimes(dice, data);
  return data;
}

CaseData Fill(Dice& dice, const Case& outline, const Arithmetic& any_arithmetic) {
  if (IsFloat(outline.outputs().front().dtype)) return FillToFloats(dice, outline, any_arithmetic);
  using A = QuantizeArithmetic;
  const auto& op = std::get<QuantizeOp>(outline.operation());
  const auto& arithmetic = std::get<A>(any_arithmetic);
  CaseData data = outline.data();
  const std::vector<double> scales = FillScales(dice, "scale", op.x.dtype(), data.inputs);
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
  Traits traits = {
      FactTrait("input", FloatTypes(), {"float32"}),
      WithSmallFloats(FactTrait("output", CodeTypes(), {"int8", "uint8", "int16", "int4"})),
      OutputClampTrait(), DataTrait({"x"}), MixedParametersTrait()};
  Append(traits, ShapeTraits({"tensor", "axis", "block"}));
  Append(traits, ScaleTraits(QuantizeOp::Record()));
  Append(traits, ZeroPointTraits("zero_point", "has_zero_point", ZeroPointTypes()));
  traits.push_back(FactTrait("saturate", {"false", "true"}, {"true"}));
  return traits;
}

Tensor LayerData(const Case& layer, int /*quietness*/, Dice& dice) {
  if (const auto* floats = PartOf<const ToSmallFloats>(layer.operation())) {
    const std::vector<size_t> entries = ParameterEntries(floats->x.shape(), floats->placement);
    const std::vector<double> scales = floats->scale.Floats();
    Quotients quotients(dice, floats->output);
    return FilledWithBits(floats->x, [&](size_t index) {
      const DType dtype = floats->x.dtype();
      return EncodeFloat(dtype, quotients.DrawTimes(At(scales, entries[index]), dtype));
    });
  }
  const auto& op = std::get<QuantizeOp>(layer.operation());
  const std::vector<size_t> entries = ParameterEntries(op.x.shape(), op.placement);
  return FilledWithBits(op.x, [&](size_t index) {
    const auto at = [&](const Tensor& parameter) {
      return parameter.FloatAt(parameter.rank() == 0 ? 0 : entries[index]);
    };
    return DrawReal(op.x.dtype(), op.output.range, at(op.zero_point), at(op.scale), dice);
  });
}

CaseData TimedQuantize(Noise& noise) {
  return {"quantize",
          {{"dtype", std::string("int8")}},
          {{"x", noise.Floats(TimingSample::DataShape(), -4.2, 4.2)},
           {"scale", Tensor::Scalar(0.031F)},
           {"zero_point", Tensor::Scalar(-3)}}};
}

CaseData TimedQuantizeChannels(Noise& noise) {
  CaseData data = TimedQuantize(noise);
  data.attrs["axis"] = int64_t{1};
  data.inputs["scale"] = noise.Floats({TimingSample::kChannels}, 0.03, 0.06);
  data.inputs["zero_point"] = noise.Ints(DType::kInt32, {TimingSample::kChannels}, {-8, 8});
  return data;
}

CaseData TimedQuantizeInt16(Noise& noise) {
  CaseData data = TimedQuantize(noise);
  data.attrs["dtype"] = std::string("int16");
  data.inputs["scale"] = Tensor::Scalar(0.000121F);
  return data;
}

CaseData TimedQuantizeInt4Blocks(Noise& noise) {
  CaseData data = TimedQuantize(noise);
  data.attrs["dtype"] = std::string("int4");
  return InInt4Blocks(std::move(data), noise);
}

template <DType Codes>
CaseData TimedQuantizeTo(Noise& noise) {
  CaseData data = TimedQuantize(noise);
  data.attrs["dtype"] = std::string(Name(Codes));
  data.inputs["scale"] = Tensor::Scalar(Bits(Codes) == 8 ? 0.0093F : 0.7F);
  data.inputs.erase("zero_point");
  return data;
}

}  // namespace

template <>
OperatorProperties Properties<QuantizeOp>() {
  return {.outline = Outline,
          .fill = Fill,
          .shrink = Shrink,
          .traits = OwnTraits(),
          .suits = SuitsZeroPoint,
          .layer_data = LayerData,
          .misreadings = FloatMisreadings,
          .timing_samples = {{"", "xnnpack", TimedQuantize},
                             {"_divided", "tflite", TimedQuantize},
                             {"_channels", "tflite", TimedQuantizeChannels},
                             {"_int16", "onnxruntime", TimedQuantizeInt16},
                             {"_int4_blocks", "onnxruntime", TimedQuantizeInt4Blocks},
                             {"_float8", "onnxruntime", TimedQuantizeTo<DType::kFloat8E4M3Fn>},
                             {"_float4", "onnx", TimedQuantizeTo<DType::kFloat4E2M1Fn>}}};
}

}  // namespace qverify::generators
