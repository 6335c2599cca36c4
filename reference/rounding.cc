#include "reference/rounding.h"

#include <algorithm>
#include <utility>

namespace qverify::reference {
namespace {

static_assert(static_cast<Mode>(Rounding::kAway) == Mode::kAway &&
              static_cast<Mode>(Rounding::kTruncate) == Mode::kTruncate &&
              static_cast<Mode>(Rounding::kUp) == Mode::kUp);

// Whether a number between two integers goes to the one farther from zero.
bool GoesOutward(const Real::Parts& parts, bool negative, Mode mode) {
  if (!parts.has_rest || mode == Mode::kTruncate) return false;
  if (mode == Mode::kFloor) return negative;
  if (mode == Mode::kCeiling) return !negative;
  if (std::is_neq(parts.rest_against_half)) return std::is_gt(parts.rest_against_half);
  if (mode == Mode::kEven) return bit_test(parts.whole, 0);
  return mode == Mode::kAway || (mode == Mode::kUp && !negative);
}

// Rounds a finite `x` to a multiple of 2^exponent, keeping its sign.
Real RoundToMultiple(const Real& x, int exponent, Mode mode) {
  if (x.IsPlainMultiple(exponent)) return x;
  Real::Parts parts = x.Scaled(-exponent).Split();
  if (GoesOutward(parts, x.sign_bit(), mode)) ++parts.whole;
  return {x.sign_bit(), std::move(parts.whole), exponent};
}

// The exponent of the last significand bit of a finite `x` other than 0.
int UlpExponent(const FloatFormat& format, const Real& x) {
  return std::max(x.Log2(), format.min_exponent()) - format.mantissa_bits;
}

Real Overflowed(const FloatFormat& format, bool negative, Mode mode) {
  const bool inward = mode == Mode::kTruncate || mode == (negative ? Mode::kCeiling : Mode::kFloor);
  if (inward || !format.has_nan) return negative ? -LargestFinite(format) : LargestFinite(format);
  if (!format.has_infinity) return Real::Nan();
  return negative ? -Real::Infinity() : Real::Infinity();
}

}  // namespace

Real Round(const Real& x, Mode mode) {
  if (!x.is_finite()) return x;
  const Real rounded = RoundToMultiple(x, 0, mode);
  return rounded.is_zero() ? Real() : rounded;
}

Real LargestFinite(const FloatFormat& format) { return Decode(format, format.largest()); }

Real RoundTo(const FloatFormat& format, const Real& x, Mode mode) {
  if (x.is_infinite()) return Overflowed(format, x.sign_bit(), Mode::kEven);
  if (x.is_nan()) return x;
  const Real rounded = x.is_zero() ? x : RoundToMultiple(x, UlpExponent(format, x), mode);
  if (rounded.is_zero()) return format.has_negative_zero ? rounded : Real();
  const bool fits = rounded.Log2() < format.max_exponent() || Abs(rounded) <= LargestFinite(format);
  return fits ? rounded : Overflowed(format, x.sign_bit(), mode);
}

Real Flushed(const Real& x) {
  const bool is_tiny = x.is_finite() && !x.is_zero() && x.Log2() < kFloat32.min_exponent();
  return is_tiny ? x * 0 : x;
}

Real F32Flushed(const Real& x) {
  if (!x.is_finite() || x.is_zero()) return x;
  return F32(Flushed(RoundToMultiple(x, x.Log2() - kFloat32.mantissa_bits, Mode::kEven)));
}

Real EffectiveScale(const Real& scale, ZeroScale rule) {
  return rule == ZeroScale::kOneTenth && scale.is_zero() ? F32(Real(1) / 10) : scale;
}

Real Decode(const FloatFormat& format, uint64_t bits) {
  if (format.IsNan(bits)) return Real::Nan();
  if (format.is_power_of_two()) return Real::PowerOfTwo(static_cast<int>(bits) - format.bias);
  const bool negative = (bits & format.sign_bit()) != 0;
  const uint64_t magnitude = bits & (format.sign_bit() - 1);
  if (magnitude > format.largest()) return negative ? -Real::Infinity() : Real::Infinity();
  if (magnitude == 0) return {negative, 0, 0};
  const uint64_t implicit_bit = uint64_t{1} << format.mantissa_bits;
  if (magnitude < implicit_bit)
    return {negative, magnitude, format.min_exponent() - format.mantissa_bits};
  const int exponent = static_cast<int>(magnitude >> format.mantissa_bits) - format.bias;
  return {negative, implicit_bit | (magnitude & (implicit_bit - 1)),
          exponent - format.mantissa_bits};
}

uint64_t Encode(const FloatFormat& format, const Real& x) {
  if (x.is_nan()) return format.nan();
  const uint64_t sign = x.sign_bit() ? format.sign_bit() : 0;
  if (x.is_infinite()) return sign | (format.largest() + 1);
  if (x.is_zero()) return sign;
  const uint64_t implicit_bit = uint64_t{1} << format.mantissa_bits;
  const auto significand = x.Scaled(-UlpExponent(format, x)).Split().whole.convert_to<uint64_t>();
  if (significand < implicit_bit) return sign | significand;
  const int biased = x.Log2() + format.bias;
  return sign | (static_cast<uint64_t>(biased) << format.mantissa_bits) |
         (significand - implicit_bit);
}

Real ValueAt(const Tensor& tensor, size_t index) {
  if (!IsFloat(tensor.dtype())) return tensor.IntAt(index);
  return Decode(FormatOf(tensor.dtype()), tensor.BitsAt(index));
}

uint64_t BitsOf(DType dtype, const Real& x) {
  if (IsFloat(dtype)) return Encode(FormatOf(dtype), x);
  if (x.is_nan()) return 0;
  const Real code = Clamp(x, RangeOf(dtype));
  const auto magnitude = code.Split().whole.convert_to<uint64_t>();
  return code.sign_bit() ? 0 - magnitude : magnitude;
}

}  // namespace qverify::reference
