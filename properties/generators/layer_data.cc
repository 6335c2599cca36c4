#include "properties/generators/layer_data.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <utility>
#include <vector>

#include "core/numbers/float_bits.h"
#include "properties/generators/internal/outline.h"

namespace qverify {
namespace {

// Fills the bytes directly, since a layer may be large.
Tensor Filled(const Tensor& like, const std::function<uint64_t(size_t)>& bits_at) {
  const size_t width = Bytes(like.dtype());
  std::vector<std::byte> bytes(like.bytes().size());
  for (size_t index = 0; index < like.size(); ++index) {
    const uint64_t bits = bits_at(index);
    std::copy_n(reinterpret_cast<const std::byte*>(&bits), width, &bytes[index * width]);
  }
  return {like.dtype(), like.shape(), std::move(bytes)};
}

Tensor DrawCodes(const Tensor& like, IntRange range, Dice& dice) {
  return Filled(like, [&](size_t) { return static_cast<uint64_t>(dice.In(range)); });
}

// A level a little beyond either end at most, times the step.
uint64_t DrawReal(DType dtype, IntRange levels, double zero_point, double step, Dice& dice) {
  const auto level = static_cast<double>(dice.Between(levels.min - 2, levels.max + 1));
  const double fraction = dice.Chance(1, 2) ? 0.5 : dice.Fraction();
  return EncodeFloat(dtype,
                     Neighbour(dtype, (level + fraction - zero_point) * step, dice.Offset(1)));
}

Tensor DrawX(const QuantizeOp& op, Dice& dice) {
  const std::vector<size_t> entries = generators::ParameterEntries(op.x.shape(), op.placement);
  return Filled(op.x, [&](size_t index) {
    const auto at = [&](const Tensor& parameter) {
      return parameter.FloatAt(parameter.rank() == 0 ? 0 : entries[index]);
    };
    return DrawReal(op.x.dtype(), op.output.range, at(op.zero_point), at(op.scale), dice);
  });
}

Tensor DrawX(const MinMaxOp& op, Dice& dice) {
  const double low = op.min.FloatAt(0);
  const double step =
      (op.max.FloatAt(0) - low) / static_cast<double>(op.levels.max - op.levels.min);
  const double zero_point = static_cast<double>(op.levels.min) - std::round(low / step);
  return Filled(op.x,
                [&](size_t) { return DrawReal(op.x.dtype(), op.levels, zero_point, step, dice); });
}

Tensor DrawX(const TransposedConvOp& op, int quietness, Dice& dice) {
  const IntRange codes = RangeOf(op.x.dtype());
  const int64_t zero = op.input_zero_point.IntAt(0);
  const int64_t radius = std::max<int64_t>((codes.max - codes.min) >> quietness, 1);
  return DrawCodes(op.x, {std::max(zero - radius, codes.min), std::min(zero + radius, codes.max)},
                   dice);
}

Tensor DrawBias(const Tensor& bias, Dice& dice) {
  double largest = 0;
  for (const double value : bias.Floats()) largest = std::max(largest, std::abs(value));
  int exponent = 0;
  std::frexp(largest, &exponent);
  const double reach = PowerOfTwo(exponent - 1);
  return Filled(bias, [&](size_t) {
    const double value = (2 * dice.Fraction() - 1) * reach;
    return IsFloat(bias.dtype()) ? EncodeFloat(bias.dtype(), value)
                                 : static_cast<uint64_t>(static_cast<int64_t>(value / 2));
  });
}

}  // namespace

Case WithDrawnData(const Case& layer, int quietness, Dice& dice) {
  CaseData data = layer.data();
  Tensor& x = data.inputs.at("x");
  const Operation& operation = layer.operation();
  if (const auto* conv = std::get_if<TransposedConvOp>(&operation)) {
    x = DrawX(*conv, quietness, dice);
  } else if (const auto* quantize = std::get_if<QuantizeOp>(&operation)) {
    x = DrawX(*quantize, dice);
  } else if (const auto* fake = std::get_if<MinMaxOp>(&operation)) {
    x = DrawX(*fake, dice);
  } else {
    x = DrawCodes(x, RangeOf(Bits(x.dtype()) > 32 ? DType::kInt32 : x.dtype()), dice);
  }
  return Case(std::move(data));
}

Case WithDrawnWeights(const Case& layer, Dice& dice) {
  CaseData data = layer.data();
  for (auto& [name, tensor] : data.inputs) {
    if (name == "bias") tensor = DrawBias(tensor, dice);
    if (name != "w") continue;
    // Signed weights are symmetric in most runtimes.
    const IntRange codes = RangeOf(tensor.dtype());
    tensor = DrawCodes(tensor, {std::max(codes.min, -codes.max), codes.max}, dice);
  }
  return Case(std::move(data));
}

}  // namespace qverify
