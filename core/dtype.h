// Element types. This header has no dependencies, so the kernels can use it.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <optional>
#include <string_view>

namespace qverify {

// Types under 8 bits take one byte an element: a signed integer is sign-extended, and a float is
// not. The numbers of the types are in the plug-in ABI, so a new one goes at the end.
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
  kFloat8E4M3Fn,
  kFloat8E4M3Fnuz,
  kFloat8E5M2,
  kFloat8E5M2Fnuz,
  kFloat8E8M0Fnu,
  kFloat6E2M3Fn,
  kFloat6E3M2Fn,
  kFloat4E2M1Fn,
};

// A binary float: a sign, a biased exponent, and a mantissa with an implicit leading 1. An exponent
// field of 0 marks a subnormal, which lacks that 1.
struct FloatFormat {
  // The significand's bits, the implicit one included.
  constexpr int precision() const { return mantissa_bits + 1; }
  constexpr uint64_t sign_bit() const { return uint64_t{1} << (exponent_bits + mantissa_bits); }

  constexpr bool nan_replaces_negative_zero() const {
    return has_nan && !has_negative_zero && !is_power_of_two();
  }
  // Without a mantissa there is no sign, no zero and no subnormal either.
  constexpr bool is_power_of_two() const { return mantissa_bits == 0; }

  // The bits of the largest finite value. With infinities, the top exponent is theirs and the
  // NaNs'. Without, a NaN takes the top code; or if there is no -0, the code of that.
  constexpr uint64_t largest() const {
    if (has_infinity) return sign_bit() - (uint64_t{1} << mantissa_bits) - 1;
    return sign_bit() - (has_nan && !nan_replaces_negative_zero() ? 2 : 1);
  }
  // The bits of a quiet NaN. Needs has_nan.
  constexpr uint64_t nan() const {
    return largest() + 1 + (has_infinity ? uint64_t{1} << (mantissa_bits - 1) : 0);
  }
  constexpr bool IsNan(uint64_t bits) const {
    if (nan_replaces_negative_zero()) return bits == sign_bit();
    return (bits & (sign_bit() - 1)) > largest() + (has_infinity ? 1 : 0);
  }

  // Of the normal values, each of which is 1.m * 2^exponent.
  constexpr int min_exponent() const { return (is_power_of_two() ? 0 : 1) - bias; }
  constexpr int max_exponent() const { return static_cast<int>(largest() >> mantissa_bits) - bias; }

  int exponent_bits = 0;
  int mantissa_bits = 0;
  int bias = 0;
  // What is too large becomes an infinity; or without one, a NaN; or without both, the largest
  // value.
  bool has_infinity = true;
  bool has_nan = true;
  bool has_negative_zero = true;
};

struct DTypeInfo {
  DType dtype;
  std::string_view name;
  int bits;
  bool is_signed;
  std::optional<FloatFormat> format;  // Absent for an integer type.
};

inline constexpr std::array<DTypeInfo, 21> kDTypes = {{
    {DType::kFloat32, "float32", 32, true, FloatFormat{8, 23, 127}},
    {DType::kFloat16, "float16", 16, true, FloatFormat{5, 10, 15}},
    {DType::kBFloat16, "bfloat16", 16, true, FloatFormat{8, 7, 127}},
    {DType::kInt2, "int2", 2, true},
    {DType::kUInt2, "uint2", 2, false},
    {DType::kInt4, "int4", 4, true},
    {DType::kUInt4, "uint4", 4, false},
    {DType::kInt8, "int8", 8, true},
    {DType::kUInt8, "uint8", 8, false},
    {DType::kInt16, "int16", 16, true},
    {DType::kUInt16, "uint16", 16, false},
    {DType::kInt32, "int32", 32, true},
    {DType::kInt64, "int64", 64, true},
    // After the bias: whether it has infinities, a NaN, and -0.
    {DType::kFloat8E4M3Fn, "float8_e4m3fn", 8, true, FloatFormat{4, 3, 7, false, true, true}},
    {DType::kFloat8E4M3Fnuz, "float8_e4m3fnuz", 8, true, FloatFormat{4, 3, 8, false, true, false}},
    {DType::kFloat8E5M2, "float8_e5m2", 8, true, FloatFormat{5, 2, 15, true, true, true}},
    {DType::kFloat8E5M2Fnuz, "float8_e5m2fnuz", 8, true, FloatFormat{5, 2, 16, false, true, false}},
    {DType::kFloat8E8M0Fnu, "float8_e8m0fnu", 8, false, FloatFormat{8, 0, 127, false, true, false}},
    {DType::kFloat6E2M3Fn, "float6_e2m3fn", 6, true, FloatFormat{2, 3, 1, false, false, true}},
    {DType::kFloat6E3M2Fn, "float6_e3m2fn", 6, true, FloatFormat{3, 2, 3, false, false, true}},
    {DType::kFloat4E2M1Fn, "float4_e2m1fn", 4, true, FloatFormat{2, 1, 1, false, false, true}},
}};

constexpr const DTypeInfo& Info(DType dtype) { return kDTypes[static_cast<size_t>(dtype)]; }
constexpr std::string_view Name(DType dtype) { return Info(dtype).name; }
constexpr int Bits(DType dtype) { return Info(dtype).bits; }
constexpr size_t Bytes(DType dtype) { return static_cast<size_t>(Bits(dtype) + 7) / 8; }
constexpr bool IsFloat(DType dtype) { return Info(dtype).format.has_value(); }
// A float type is either one of real data, or a small one, of codes and of their scales.
constexpr bool IsReal(DType dtype) { return IsFloat(dtype) && Bits(dtype) > 8; }
constexpr bool IsSmallFloat(DType dtype) { return IsFloat(dtype) && Bits(dtype) <= 8; }
// Needs a float type.
constexpr const FloatFormat& FormatOf(DType dtype) { return *Info(dtype).format; }
constexpr bool IsSigned(DType dtype) { return Info(dtype).is_signed; }
constexpr bool IsSignedSmallFloat(DType dtype) { return IsSmallFloat(dtype) && IsSigned(dtype); }
constexpr bool IsInteger(DType dtype) { return !IsFloat(dtype); }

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
