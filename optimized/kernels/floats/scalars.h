// The arithmetic on single numbers that the kernels on small floats need for their parameters.
#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>

#include "core/dtype.h"
#include "optimized/kernels/floats/stages.h"

namespace qverify::kernels::internal {

// Needs an exponent from -1022 to 1023.
constexpr double TwoTo(int exponent) {
  return std::bit_cast<double>(static_cast<uint64_t>(exponent + 1023) << 52);
}

// floor(log2(|value|)), for a normal double.
constexpr int ExponentOf(double value) {
  return static_cast<int>(std::bit_cast<uint64_t>(value) >> 52 & 0x7FF) - 1023;
}

// The value of a code without its sign, as if the type had no infinity or NaN.
constexpr double MagnitudeOf(const FloatFormat& format, uint64_t code) {
  if (format.is_power_of_two()) return TwoTo(static_cast<int>(code) - format.bias);
  const uint64_t field = std::max<uint64_t>(code >> format.mantissa_bits, 1);
  const uint64_t significand = code - ((field - 1) << format.mantissa_bits);
  return static_cast<double>(significand) *
         TwoTo(static_cast<int>(field) - format.bias - format.mantissa_bits);
}

constexpr float LargestOf(const FloatFormat& format) {
  return static_cast<float>(MagnitudeOf(format, format.largest()));
}

// The nearest value of a real type, ties to even. Doubles around 2^(e + 52 - m) are as far apart as
// values with m bits of mantissa around 2^e, so adding that does the rounding.
inline float NearestOf(DType dtype, double value) {
  if (dtype == DType::kFloat32 || !std::isfinite(value)) return static_cast<float>(value);
  const FloatFormat& format = FormatOf(dtype);
  const double carrier =
      TwoTo(std::max(ExponentOf(value), format.min_exponent()) + 52 - format.mantissa_bits);
  const double magnitude = (std::fabs(value) + carrier) - carrier;
  return static_cast<float>(
      std::copysign(magnitude > LargestOf(format) ? INFINITY : magnitude, value));
}

// A float32 that any narrower type rounds as it would `value`: if inexact, its last bit is set.
inline float RoundedToOdd(double value) {
  const auto nearest = static_cast<float>(value);
  if (nearest == value || std::isnan(value)) return nearest;
  const uint32_t toward_zero =
      std::bit_cast<uint32_t>(nearest) - (std::fabs(nearest) > std::fabs(value) ? 1 : 0);
  return std::bit_cast<float>(toward_zero | 1);
}

}  // namespace qverify::kernels::internal
