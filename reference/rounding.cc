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
  return mode == Mode::kAway || !negative;
}

// Rounds a finite `x` to a multiple of 2^exponent, keeping its sign.
Real RoundToMultiple(const Real& x, int exponent, Mode mode) {
  Real::Parts parts = x.Scaled(-exponent).Split();
  if (GoesOutward(parts, x.sign_bit(), mode)) ++parts.whole;
  return {x.sign_bit(), std::move(parts.whole), exponent};
}

// The exponent of the last significand bit of a finite `x` other than 0.
int UlpExponent(Format format, const Real& x) {
  return std::max(x.Log2(), format.min_exponent()) - (format.precision - 1);
}

Real Overflowed(Format format, bool negative, Mode mode) {
  const bool inward = mode == Mode::kTruncate || mode == (negative ? Mode::kCeiling : Mode::kFloor);
  const Real magnitude = inward ? format.LargestFinite() : Real::Infinity();
  return negative ? -magnitude : magnitude;
}

}  // namespace

Real Round(const Real& x, Mode mode) {
  if (!x.is_finite()) return x;
  const Real rounded = RoundToMultiple(x, 0, mode);
  return rounded.is_zero() ? Real() : rounded;
}

Real Format::LargestFinite() const {
  return (Real::PowerOfTwo(precision) - 1).Scaled(max_exponent() + 1 - precision);
}

Real RoundTo(Format format, const Real& x, Mode mode) {
  if (!x.is_finite() || x.is_zero()) return x;
  const Real rounded = RoundToMultiple(x, UlpExponent(format, x), mode);
  const bool overflows = !rounded.is_zero() && rounded.Log2() > format.max_exponent();
  return overflows ? Overflowed(format, x.sign_bit(), mode) : rounded;
}

Real Flushed(const Real& x) {
  const bool is_tiny = x.is_finite() && !x.is_zero() && x.Log2() < kFloat32.min_exponent();
  return is_tiny ? x * 0 : x;
}

Real F32Flushed(const Real& x) {
  if (!x.is_finite() || x.is_zero()) return x;
  return F32(Flushed(RoundToMultiple(x, x.Log2() - (kFloat32.precision - 1), Mode::kEven)));
}

Real EffectiveScale(const Real& scale, ZeroScale rule) {
  return rule == ZeroScale::kOneTenth && scale.is_zero() ? F32(Real(1) / 10) : scale;
}

Real Decode(Format format, uint64_t bits) {
  const int fraction_bits = format.precision - 1;
  const uint64_t implicit_bit = uint64_t{1} << fraction_bits;
  const uint64_t fraction = bits & (implicit_bit - 1);
  const uint64_t all_ones = (uint64_t{1} << format.exponent_bits) - 1;
  const uint64_t biased = (bits >> fraction_bits) & all_ones;
  const bool negative = ((bits >> (fraction_bits + format.exponent_bits)) & 1) != 0;
  if (biased == all_ones && fraction != 0) return Real::Nan();
  if (biased == all_ones) return negative ? -Real::Infinity() : Real::Infinity();
  if (biased == 0 && fraction == 0) return {negative, 0, 0};
  if (biased == 0) return {negative, fraction, format.min_exponent() - fraction_bits};
  const int exponent = static_cast<int>(biased) - format.max_exponent();
  return {negative, implicit_bit | fraction, exponent - fraction_bits};
}

uint64_t Encode(Format format, const Real& x) {
  const int fraction_bits = format.precision - 1;
  const uint64_t implicit_bit = uint64_t{1} << fraction_bits;
  const uint64_t infinity = ((uint64_t{1} << format.exponent_bits) - 1) << fraction_bits;
  if (x.is_nan()) return infinity | (implicit_bit >> 1);
  const uint64_t sign = x.sign_bit() ? infinity + implicit_bit : 0;
  if (x.is_infinite()) return sign | infinity;
  if (x.is_zero()) return sign;
  const auto significand = x.Scaled(-UlpExponent(format, x)).Split().whole.convert_to<uint64_t>();
  if (significand < implicit_bit) return sign | significand;
  const int biased = x.Log2() + format.max_exponent();
  return sign | (static_cast<uint64_t>(biased) << fraction_bits) | (significand - implicit_bit);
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
