// What each operator with weights supplies.

#include "properties/operators/weighted/parts.h"

#include "properties/generators/internal/outline.h"
#include "properties/generators/layer_data.h"

namespace qverify::generators {
namespace {

// The reference rounds every product of a float-emulated convolution, which is slow.
constexpr size_t kMostFloatProducts = 5000;

bool TakesFloatBias(const WeightedArithmetic& arithmetic) {
  using A = RequantizeArithmetic;
  const A& requantize = arithmetic.requantize;
  if (arithmetic.pipeline != ConvArithmetic::Pipeline::kInteger) return true;
  return arithmetic.product == ConvArithmetic::Product::kExact &&
         requantize.ratio == A::Ratio::kExact && requantize.multiplier == A::Multiplier::kRatio &&
         requantize.steps == A::Steps::kSingle &&
         arithmetic.precision == WeightedArithmetic::Precision::kExact;
}

bool Suits(const Case& outline, const Arithmetic& any_arithmetic) {
  const WeightedOp& op = *PartOf<WeightedOp>(outline.operation());
  const WeightedArithmetic arithmetic = WeightedArithmeticOf(any_arithmetic);
  if (op.bias && IsFloat(op.bias->dtype()) && !(op.rescaling && TakesFloatBias(arithmetic)))
    return false;
  if (!op.rescaling || arithmetic.pipeline != ConvArithmetic::Pipeline::kFloat) return true;
  const auto* transposed = std::get_if<TransposedConvOp>(&outline.operation());
  if (transposed == nullptr)
    return ElementCount(outline.outputs().front().shape) * op.terms <= kMostFloatProducts;
  return op.x.size() / transposed->input_channels * op.w.size() <= kMostFloatProducts;
}

void SpoilGeometry(Spoilers& spoilers) {
  const ConvOp& op = *PartOf<ConvOp>(spoilers.valid().operation());
  spoilers.TrySetting("groups", op.input_channels + 1, "groups does not divide the input channels");
  spoilers.TrySetting("kernel_layout", std::string("IOHH"), "kernel_layout is no order of IOHW");
  for (const size_t axis : {0, 1}) {
    const ConvExtent& extent = axis == 0 ? op.height : op.width;
    const auto set = [&](const std::string& attr, int64_t value, const char* spoilt) {
      spoilers.TryAttr<std::vector<int64_t>>(
          attr, spoilt, [&](std::vector<int64_t>& list) { list[axis] = value; });
    };
    set("strides", 0, "a stride is 0");
    set("dilation", 0, "a dilation is 0");
    set("padding", -1, "padding is negative");
    set("padding", extent.pad_begin + extent.output, "padding leaves no output");
    set("dilation", extent.input + extent.pad_begin + extent.pad_end, "no window fits");
    set("output_padding", std::max(extent.stride, extent.dilation), "output_padding is too large");
  }
}

Tensor LayerData(const Case& layer, int quietness, Dice& dice) {
  const WeightedOp& op = *PartOf<WeightedOp>(layer.operation());
  const IntRange codes = RangeOf(op.x.dtype());
  const int64_t zero = op.input_zero_point.IntAt(0);
  const int64_t radius = std::max<int64_t>((codes.max - codes.min) >> quietness, 1);
  return DrawCodesLike(
      op.x, {std::max(zero - radius, codes.min), std::min(zero + radius, codes.max)}, dice);
}

template <class Op>
OperatorProperties WeightedProperties() {
  const Operator& op = OperatorNamed(Op::Record().name);
  constexpr bool kIsConv = std::is_base_of_v<ConvOp, Op>;
  return {.outline =
              [&op](Dice& dice, const Aim& aim) {
                return (kIsConv ? OutlineConv : OutlineDense)(dice, aim, op);
              },
          .fill = FillWeighted,
          .shrink = kIsConv ? ShrinkConv : ShrinkDense,
          .traits = kIsConv ? ConvTraits(op) : DenseTraits(op),
          .suits = Suits,
          .spoil = kIsConv ? SpoilGeometry : nullptr,
          .layer_data = LayerData,
          .output_axes = kIsConv ? diagnosis::ConvOutputAxes : diagnosis::DenseOutputAxes,
          .landmarks = kIsConv ? diagnosis::ConvLandmarks : nullptr,
          .misreadings = diagnosis::WeightedMisreadings,
          .is_seldom_offered = !std::is_same_v<Op, TransposedConvOp>};
}

}  // namespace

std::vector<size_t> OutputChannels(const Case& weighted) {
  return ParameterEntries(weighted.outputs().front().shape,
                          {Granularity::kAxis, *weighted.channel_axis()});
}

std::vector<size_t> WeightChannels(const Operation& weighted) {
  const auto along = [&](size_t axis) {
    return ParameterEntries(PartOf<WeightedOp>(weighted)->w.shape(), {Granularity::kAxis, axis});
  };
  if (const auto* dense = PartOf<DenseOp>(weighted)) return along(dense->weights_channel_axis);
  const ConvOp& op = *PartOf<ConvOp>(weighted);
  std::vector<size_t> channels = along(op.kernel_layout.find('O'));
  if (op.is_forward()) return channels;
  const std::vector<size_t> input_channels = along(op.kernel_layout.find('I'));
  for (size_t i = 0; i < channels.size(); ++i)
    channels[i] += input_channels[i] / op.group_inputs() * op.group_outputs();
  return channels;
}

template <>
OperatorProperties Properties<TransposedConvOp>() {
  return WeightedProperties<TransposedConvOp>();
}

template <>
OperatorProperties Properties<PlainConvOp>() {
  return WeightedProperties<PlainConvOp>();
}

template <>
OperatorProperties Properties<DepthwiseConvOp>() {
  return WeightedProperties<DepthwiseConvOp>();
}

template <>
OperatorProperties Properties<FullyConnectedOp>() {
  return WeightedProperties<FullyConnectedOp>();
}

template <>
OperatorProperties Properties<MatMulOp>() {
  return WeightedProperties<MatMulOp>();
}

}  // namespace qverify::generators
