#include "properties/operators/conv2d_transpose/parts.h"

#include "properties/generators/internal/outline.h"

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

Record ConvRecord() {
  return {.op = "conv2d_transpose",
          .outline = OutlineConv,
          .suits = Suits,
          .fill = FillConv,
          .shrink = ShrinkConv,
          .traits = ConvTraits()};
}

}  // namespace qverify::generators
