#include "optimized/kernels/internal/multiplier.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

namespace qverify::kernels::internal {
namespace {

using A = RequantizeArithmetic;

constexpr int32_t kInt32Max = std::numeric_limits<int32_t>::max();
constexpr IntRange kInt32 = RangeOf(DType::kInt32);

// Rounds to odd: of the two doubles around `nearest` + `error`, the one whose last bit is set. Any
// later rounding to 51 bits or fewer then acts as if on the exact value.
double ToOdd(double nearest, double error) {
  const bool is_odd = (std::bit_cast<uint64_t>(nearest) & 1) != 0;
  if (error == 0 || is_odd || !std::isfinite(nearest)) return nearest;
  return std::nextafter(nearest, std::copysign(std::numeric_limits<double>::infinity(), error));
}

double OddQuotient(double a, double b) {
  const double quotient = a / b;
  return ToOdd(quotient, std::fma(-quotient, b, a) / b);
}

double OddProduct(double a, double b) {
  const double product = a * b;
  return ToOdd(product, std::fma(a, b, -product));
}

double ToFloat32(double value) { return static_cast<float>(value); }

Multiplier RatioOf(double input, float output, A::Ratio rule) {
  switch (rule) {
    case A::Ratio::kFloat64:
      return {.numerator = input / output};
    case A::Ratio::kFloat32:
      return {.numerator = ToFloat32(OddQuotient(input, output))};
    case A::Ratio::kFloat32Reciprocal:
      return {.numerator = ToFloat32(OddProduct(input, 1.0F / output))};
    case A::Ratio::kExact:
      break;
  }
  return {.numerator = input, .denominator = output};
}

// even(256 * ratio) / 256, which may need two doubles.
Multiplier ToQ8(const Multiplier& ratio) {
  const double dividend = 256 * ratio.numerator;
  const double divisor = ratio.denominator;
  const double odd = OddQuotient(dividend, divisor);
  if (odd < 0x1p50) return {.numerator = std::nearbyint(odd) / 256};
  // Take away an even integer near the quotient. The remainder has no more bits than the divisor
  // and a few more, so it is exact.
  const double high = 2 * std::nearbyint(dividend / divisor / 2);
  const double low = std::nearbyint(OddQuotient(std::fma(-high, divisor, dividend), divisor));
  return {.numerator = high / 256, .numerator_low = low / 256};
}

// Applies what the Q31 forms do to a mantissa and an exponent, whether derived or given.
Multiplier OfQ31(int32_t mantissa, int32_t exponent, A::Multiplier rule) {
  if (rule == A::Multiplier::kQ31Capped && exponent > 30) {
    mantissa = kInt32Max;
    exponent = 30;
  }
  if (rule == A::Multiplier::kQ15) {
    const int64_t top = std::min<int64_t>((int64_t{mantissa} + (1 << 15)) >> 16, 32767);
    mantissa = static_cast<int32_t>(top << 16);
  }
  return {
      .numerator = std::ldexp(mantissa, exponent - 31), .mantissa = mantissa, .exponent = exponent};
}

Multiplier ToQ31(double ratio, A::Multiplier rule) {
  int exponent = 0;
  double mantissa = std::round(std::ldexp(std::frexp(ratio, &exponent), 31));
  if (mantissa == 0x1p31) {
    mantissa = 0x1p30;
    ++exponent;
  }
  if (exponent < -31) return {};
  return OfQ31(static_cast<int32_t>(mantissa), exponent, rule);
}

// Writes the multiplier with a mantissa of 2^30 or more, if 31 bits hold it.
std::optional<Multiplier> Normalized(const Multiplier& multiplier) {
  if (multiplier.numerator < 0 || multiplier.numerator_low != 0 || multiplier.denominator != 1) {
    return std::nullopt;
  }
  int exponent = 0;
  const double mantissa = std::ldexp(std::frexp(multiplier.numerator, &exponent), 31);
  if (mantissa != std::trunc(mantissa)) return std::nullopt;
  return Multiplier{.mantissa = static_cast<int32_t>(mantissa), .exponent = exponent};
}

// up(v * m * 2^(e - 31)). The half that is added must lie above the 32 bits that are dropped.
std::optional<FastFixedPoint> SingleRounding(int32_t mantissa, int32_t exponent) {
  const int32_t left = std::max(exponent + 2, 0);
  const int32_t right = left - exponent - 1;
  if (left > 30 || right > 30) return std::nullopt;
  const int32_t half = 1 << (right - 1);
  return FastFixedPoint{kInt32Max >> left, left, mantissa, half, half, right};
}

// For n = -e >= 1, away(up(v * m / 2^31) / 2^n) is
// (floor(v * m / 2^30) + 1 + 2^n - 2 * [v < 0]) >> (n + 1). Ties go up without the last term.
std::optional<FastFixedPoint> DoubleRounding(int32_t mantissa, int32_t n, Rounding rounding) {
  if (n > 29 || (rounding != Rounding::kAway && rounding != Rounding::kUp)) return std::nullopt;
  const int32_t bias = 1 + (1 << n);
  const int32_t negative_bias = rounding == Rounding::kAway ? bias - 2 : bias;
  return FastFixedPoint{kInt32Max >> 2, 2, mantissa, bias, negative_bias, n + 1};
}

std::optional<FastFixedPoint> FastForm(const Multiplier& multiplier, const A& arithmetic) {
  if (arithmetic.steps == A::Steps::kDouble) {
    if (multiplier.exponent >= 0) return SingleRounding(multiplier.mantissa, multiplier.exponent);
    return DoubleRounding(multiplier.mantissa, -multiplier.exponent, arithmetic.rounding);
  }
  if (arithmetic.steps != A::Steps::kSingle || arithmetic.rounding != Rounding::kUp) {
    return std::nullopt;
  }
  const std::optional<Multiplier> normalized = Normalized(multiplier);
  if (!normalized) return std::nullopt;
  return SingleRounding(normalized->mantissa, normalized->exponent);
}

int64_t Scale(const FastFixedPoint& fast, int64_t v) {
  const int64_t high = ((v << fast.left) * fast.mantissa) >> 32;
  return (high + (v < 0 ? fast.negative_bias : fast.bias)) >> fast.right;
}

bool IsWithin(IntRange inner, IntRange outer) {
  return outer.Contains(inner.min) && outer.Contains(inner.max);
}

}  // namespace

double ScaleProduct(float input_scale, float kernel_scale, ConvArithmetic::Product rule) {
  const double product = static_cast<double>(input_scale) * kernel_scale;
  return rule == ConvArithmetic::Product::kFloat32 ? ToFloat32(product) : product;
}

Result<Multiplier> MultiplierOfScales(double input, float output, const A& arithmetic) {
  const Multiplier ratio = RatioOf(input, output, arithmetic.ratio);
  const double odd = OddQuotient(ratio.numerator, ratio.denominator);
  if (!std::isfinite(odd)) return Status::Unsupported("the ratio of the scales is not finite");
  if (arithmetic.steps == A::Steps::kFloat32) return Multiplier{.numerator = ToFloat32(odd)};
  if (arithmetic.multiplier == A::Multiplier::kRatio) return ratio;
  if (odd < 0) return Status::Unsupported("a fixed-point multiplier cannot be negative");
  return arithmetic.HasQ31Form() ? ToQ31(odd, arithmetic.multiplier) : ToQ8(ratio);
}

Result<Multiplier> MultiplierOfFixedPoint(int32_t multiplier, int32_t shift, const A& arithmetic) {
  if (multiplier < 0) return Status::Invalid("a multiplier must not be negative");
  if (shift < -64 || shift > 64) return Status::Invalid("a shift must be from -64 to 64");
  if (arithmetic.steps == A::Steps::kFloat32) {
    return Status::Unsupported("float32 requantization takes scales, not a multiplier and a shift");
  }
  const Multiplier given = OfQ31(multiplier, shift, arithmetic.multiplier);
  return arithmetic.multiplier == A::Multiplier::kQ8 ? ToQ8(given) : given;
}

std::optional<FastFixedPoint> AsFastFixedPoint(const Multiplier& multiplier, const A& arithmetic,
                                               IntRange inputs, IntRange reach) {
  const std::optional<FastFixedPoint> fast = FastForm(multiplier, arithmetic);
  if (!fast || !IsWithin(inputs, kInt32)) return std::nullopt;
  if (fast->mantissa == 0) return fast;
  // Scaling is monotone, so clamping v is harmless on a side where the result has saturated.
  const int64_t highest = fast->limit;
  const int64_t lowest = -highest - 1;
  if (inputs.max > highest && Scale(*fast, highest) < reach.max) return std::nullopt;
  if (inputs.min < lowest && Scale(*fast, lowest) > reach.min) return std::nullopt;
  return fast;
}

std::optional<float> AsFastFloat32(const Multiplier& multiplier, const A& arithmetic,
                                   IntRange inputs, IntRange reach) {
  const bool fits = IsWithin(inputs, kInt32) && IsWithin(reach, {-(1 << 21), 1 << 21});
  if (arithmetic.steps != A::Steps::kFloat32 || arithmetic.rounding != Rounding::kEven || !fits ||
      !std::isfinite(multiplier.numerator)) {
    return std::nullopt;
  }
  return static_cast<float>(multiplier.numerator);
}

}  // namespace qverify::kernels::internal
