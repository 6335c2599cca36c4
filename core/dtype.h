// Element types. This header has no dependencies, so the kernels can use it.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <optional>
#include <string_view>

namespace qverify {

// Types under 8 bits take one byte an element, sign-extended if they are signed.
enum class DType : uint8_t {
  kFloat32,
  kFloat16,
  kBFloat16,
  kInt2,
  kUInt2,
  kInt4,
  kUInt4,
  kInt8,
  kUInt8,
  kInt16,
  kUInt16,
  kInt32,
  kInt64,
};

struct DTypeInfo {
  DType dtype;
  std::string_view name;
  int bits;
  bool is_signed;
  int precision;  // Significand bits, the implicit one included. 0 for integer types.
};

inline constexpr std::array<DTypeInfo, 13> kDTypes = {{
    {DType::kFloat32, "float32", 32, true, 24},
    {DType::kFloat16, "float16", 16, true, 11},
    {DType::kBFloat16, "bfloat16", 16, true, 8},
    {DType::kInt2, "int2", 2, true, 0},
    {DType::kUInt2, "uint2", 2, false, 0},
    {DType::kInt4, "int4", 4, true, 0},
    {DType::kUInt4, "uint4", 4, false, 0},
    {DType::kInt8, "int8", 8, true, 0},
    {DType::kUInt8, "uint8", 8, false, 0},
    {DType::kInt16, "int16", 16, true, 0},
    {DType::kUInt16, "uint16", 16, false, 0},
    {DType::kInt32, "int32", 32, true, 0},
    {DType::kInt64, "int64", 64, true, 0},
}};

constexpr const DTypeInfo& Info(DType dtype) { return kDTypes[static_cast<size_t>(dtype)]; }
constexpr std::string_view Name(DType dtype) { return Info(dtype).name; }
constexpr int Bits(DType dtype) { return Info(dtype).bits; }
constexpr size_t Bytes(DType dtype) { return static_cast<size_t>(Bits(dtype) + 7) / 8; }
constexpr bool IsFloat(DType dtype) { return Info(dtype).precision != 0; }
constexpr bool IsSigned(DType dtype) { return Info(dtype).is_signed; }

constexpr std::optional<DType> DTypeNamed(std::string_view name) {
  for (const DTypeInfo& info : kDTypes) {
    if (info.name == name) return info.dtype;
  }
  return std::nullopt;
}

// The integers from `min` to `max`, both included.
struct IntRange {
  int64_t min = 0;
  int64_t max = 0;

  constexpr bool Contains(int64_t value) const { return min <= value && value <= max; }
  friend constexpr bool operator==(IntRange, IntRange) = default;
};

// The values of an integer type.
constexpr IntRange RangeOf(DType dtype) {
  const int value_bits = Bits(dtype) - (IsSigned(dtype) ? 1 : 0);
  const int64_t max = std::numeric_limits<int64_t>::max() >> (63 - value_bits);
  return {IsSigned(dtype) ? -max - 1 : 0, max};
}

}  // namespace qverify
