#include "properties/generators/layer_data.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <utility>
#include <vector>

#include "core/numbers/float_bits.h"
#include "properties/operator_properties.h"

namespace qverify {
namespace {

Tensor DrawBias(const Tensor& bias, Dice& dice) {
  double largest = 0;
  for (const double value : bias.Floats()) largest = std::max(largest, std::abs(value));
  int exponent = 0;
  std::frexp(largest, &exponent);
  const double reach = PowerOfTwo(exponent - 1);
  return FilledWithBits(bias, [&](size_t) {
    const double value = (2 * dice.Fraction() - 1) * reach;
    return IsFloat(bias.dtype()) ? EncodeFloat(bias.dtype(), value)
                                 : static_cast<uint64_t>(static_cast<int64_t>(value / 2));
  });
}

}  // namespace

Tensor FilledWithBits(const Tensor& like, const std::function<uint64_t(size_t)>& bits_at) {
  const size_t width = Bytes(like.dtype());
  std::vector<std::byte> bytes(like.bytes().size());
  for (size_t index = 0; index < like.size(); ++index) {
    const uint64_t bits = bits_at(index);
    std::copy_n(reinterpret_cast<const std::byte*>(&bits), width, &bytes[index * width]);
  }
  return {like.dtype(), like.shape(), std::move(bytes)};
}

Tensor DrawCodesLike(const Tensor& like, IntRange range, Dice& dice) {
  return FilledWithBits(like, [&](size_t) { return static_cast<uint64_t>(dice.In(range)); });
}

uint64_t DrawReal(DType dtype, IntRange levels, double zero_point, double step, Dice& dice) {
  const auto level = static_cast<double>(dice.Between(levels.min - 2, levels.max + 1));
  const double fraction = dice.Chance(1, 2) ? 0.5 : dice.Fraction();
  return EncodeFloat(dtype,
                     Neighbour(dtype, (level + fraction - zero_point) * step, dice.Offset(1)));
}

Case WithDrawnData(const Case& layer, int quietness, Dice& dice) {
  CaseData data = layer.data();
  const auto own = PropertiesOf(layer.op()).layer_data;
  for (auto& [name, tensor] : data.inputs) {
    if (!layer.op().InputNamed(name).is_data()) continue;
    const DType dtype = Bits(tensor.dtype()) > 32 ? DType::kInt32 : tensor.dtype();
    const IntRange codes =
        IsSmallFloat(dtype) ? IntRange{0, (1 << Bits(dtype)) - 1} : RangeOf(dtype);
    tensor = own != nullptr ? own(layer, quietness, dice) : DrawCodesLike(tensor, codes, dice);
  }
  return Case(std::move(data));
}

Case WithDrawnWeights(const Case& layer, Dice& dice) {
  CaseData data = layer.data();
  for (auto& [name, tensor] : data.inputs) {
    const Role role = layer.op().InputNamed(name).role;
    if (role == Role::kBias) tensor = DrawBias(tensor, dice);
    if (role != Role::kWeights) continue;
    // Signed weights are symmetric in most runtimes.
    const IntRange codes = RangeOf(tensor.dtype());
    tensor = DrawCodesLike(tensor, {std::max(codes.min, -codes.max), codes.max}, dice);
  }
  return Case(std::move(data));
}

}  // namespace qverify
