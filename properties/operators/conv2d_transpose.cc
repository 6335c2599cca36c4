#include "properties/operators/conv2d_transpose/parts.h"

#include "properties/generators/internal/outline.h"
#include "properties/generators/layer_data.h"

namespace qverify::generators {
namespace {

// The reference rounds every product of a float-emulated convolution, which is slow.
constexpr size_t kMostFloatProducts = 5000;

bool TakesFloatBias(const ConvArithmetic& arithmetic) {
  using A = RequantizeArithmetic;
  const A& requantize = arithmetic.requantize;
  if (arithmetic.pipeline != ConvArithmetic::Pipeline::kInteger) return true;
  return arithmetic.product == ConvArithmetic::Product::kExact &&
         requantize.ratio == A::Ratio::kExact && requantize.multiplier == A::Multiplier::kRatio &&
         requantize.steps == A::Steps::kSingle;
}

bool Suits(const Case& outline, const Arithmetic& any_arithmetic) {
  const auto& op = std::get<TransposedConvOp>(outline.operation());
  const auto& arithmetic = std::get<ConvArithmetic>(any_arithmetic);
  if (op.bias && IsFloat(op.bias->dtype()) && !(op.rescaling && TakesFloatBias(arithmetic)))
    return false;
  if (!op.rescaling || arithmetic.pipeline != ConvArithmetic::Pipeline::kFloat) return true;
  const auto pixels = static_cast<size_t>(op.batch * op.height.input * op.width.input);
  return pixels * op.w.size() <= kMostFloatProducts;
}

void SpoilGeometry(Spoilers& spoilers) {
  const auto& op = std::get<TransposedConvOp>(spoilers.valid().operation());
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
    set("output_padding", std::max(extent.stride, extent.dilation), "output_padding is too large");
  }
}

Tensor LayerData(const Case& layer, int quietness, Dice& dice) {
  const auto& op = std::get<TransposedConvOp>(layer.operation());
  const IntRange codes = RangeOf(op.x.dtype());
  const int64_t zero = op.input_zero_point.IntAt(0);
  const int64_t radius = std::max<int64_t>((codes.max - codes.min) >> quietness, 1);
  return DrawCodesLike(
      op.x, {std::max(zero - radius, codes.min), std::min(zero + radius, codes.max)}, dice);
}

}  // namespace

std::vector<size_t> OutputChannels(const Case& conv) {
  const size_t axis = std::get<TransposedConvOp>(conv.operation()).out_layout.find('C');
  return ParameterEntries(conv.outputs().front().shape, {Granularity::kAxis, axis});
}

std::vector<size_t> WeightChannels(const TransposedConvOp& op) {
  const auto along = [&](char letter) {
    return ParameterEntries(op.w.shape(), {Granularity::kAxis, op.kernel_layout.find(letter)});
  };
  const auto inputs = static_cast<size_t>(op.input_channels / op.groups);
  const auto outputs = static_cast<size_t>(op.output_channels / op.groups);
  const std::vector<size_t> input_channels = along('I');
  std::vector<size_t> channels = along('O');
  for (size_t i = 0; i < channels.size(); ++i) channels[i] += input_channels[i] / inputs * outputs;
  return channels;
}

template <>
OperatorProperties Properties<TransposedConvOp>() {
  return {.outline = OutlineConv,
          .fill = FillConv,
          .shrink = ShrinkConv,
          .traits = ConvTraits(),
          .suits = Suits,
          .spoil = SpoilGeometry,
          .layer_data = LayerData,
          .output_axes = diagnosis::ConvOutputAxes,
          .landmarks = diagnosis::ConvLandmarks,
          .misreadings = diagnosis::ConvMisreadings};
}

}  // namespace qverify::generators
