#include "core/numbers/domain.h"

#include <algorithm>
#include <numeric>

namespace qverify {

uint32_t Domain::BitsAt(int64_t position) const {
  const int64_t half = size() / 2;
  if (IsFloat(dtype_)) {
    if (!IsSigned(dtype_)) return static_cast<uint32_t>(position);
    return static_cast<uint32_t>(position < half ? size() - 1 - position : position - half);
  }
  const int64_t mask = (int64_t{1} << (8 * Bytes(dtype_))) - 1;
  return static_cast<uint32_t>((RangeOf(dtype_).min + position) & mask);
}

int64_t Domain::PositionOf(const Tensor& tensor, size_t index) const {
  if (!IsFloat(dtype_)) return tensor.IntAt(index) - RangeOf(dtype_).min;
  const auto bits = static_cast<int64_t>(tensor.BitsAt(index));
  if (!IsSigned(dtype_)) return bits;
  return bits < size() / 2 ? bits + size() / 2 : size() - 1 - bits;
}

Tensor Domain::Filled(const Shape& shape, int64_t position) const {
  return Tensor::OfBits(dtype_, shape,
                        std::vector<uint64_t>(ElementCount(shape), BitsAt(position)));
}

std::vector<int64_t> Domain::KindBoundaries() const {
  if (!IsFloat(dtype_)) return {0, size()};
  if (IsSmallFloat(dtype_)) {
    std::vector<int64_t> each(size() + 1);
    std::iota(each.begin(), each.end(), 0);
    return each;
  }
  const int64_t zero = size() / 2;
  const FloatFormat& format = FormatOf(dtype_);
  const int64_t least_normal = int64_t{1} << format.mantissa_bits;
  const int64_t infinity = static_cast<int64_t>(format.largest()) + 1;
  std::vector<int64_t> boundaries = {zero};
  for (const int64_t bits : {int64_t{1}, least_normal, infinity, infinity + 1, zero}) {
    boundaries.push_back(zero + bits);
    boundaries.push_back(zero - bits);
  }
  std::ranges::sort(boundaries);
  boundaries.erase(std::ranges::unique(boundaries).begin(), boundaries.end());
  return boundaries;
}

}  // namespace qverify
