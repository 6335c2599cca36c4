// Numbers m * 2^e in 128 bits, for the integer oracle. An operation that could overflow gives a
// number that is not `valid`, as does any operation on one.

#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>

#include "core/arithmetic.h"

namespace qverify::reference {

using Int128 = __int128;

struct Dyadic {
  static constexpr int kMostBits = 124;

  static Dyadic Invalid() { return {.valid = false}; }

  // Of the magnitude of m.
  int Width() const {
    const Int128 magnitude = m < 0 ? -m : m;
    const auto high = static_cast<uint64_t>(magnitude >> 64);
    const auto width = [](uint64_t word) { return 64 - std::countl_zero(word); };
    return high != 0 ? 64 + width(high) : width(static_cast<uint64_t>(magnitude));
  }

  Dyadic Scaled(int exponent) const { return {m, e + exponent, valid}; }

  // The same number with an exponent that is no greater.
  Dyadic WithExponent(int exponent) const {
    if (m == 0) return {0, exponent, valid};
    if (Width() + e - exponent > kMostBits) return Invalid();
    return {m << (e - exponent), exponent, valid};
  }

  Int128 m = 0;
  int e = 0;
  bool valid = true;
};

inline Dyadic operator*(Dyadic a, Dyadic b) {
  if (a.Width() + b.Width() > Dyadic::kMostBits) return Dyadic::Invalid();
  return {a.m * b.m, a.e + b.e, a.valid && b.valid};
}

inline Dyadic operator+(Dyadic a, Dyadic b) {
  const int exponent = std::min(a.e, b.e);
  a = a.WithExponent(exponent);
  b = b.WithExponent(exponent);
  return {a.m + b.m, exponent, a.valid && b.valid};
}

// At least 56 bits of the quotient, and then a bit that is set if any were lost. So rounding it to
// 55 bits or fewer gives what rounding the exact quotient would. Needs a divisor above 0.
inline Dyadic StickyQuotient(Dyadic a, uint64_t divisor) {
  if (divisor == 1) return a;
  const int missing = std::max(0, 56 + Dyadic{divisor}.Width() - a.Width());
  a = a.WithExponent(a.e - missing);
  const Int128 quotient = a.m / divisor;
  const Int128 rest = a.m - quotient * divisor;
  return {2 * quotient + (rest > 0 ? 1 : 0) - (rest < 0 ? 1 : 0), a.e - 1, a.valid};
}

// Rounds to a multiple of 2^exponent.
inline Dyadic Rounded(Dyadic x, Rounding rounding, int exponent = 0) {
  if (x.e >= exponent) return x;
  // A longer shift would change nothing: all is below half a unit by then.
  const int shift = std::min(exponent - x.e, Dyadic::kMostBits + 2);
  const Int128 half = Int128{1} << (shift - 1);
  Int128 nudge = half;
  if (rounding == Rounding::kEven) nudge = half - 1 + ((x.m >> shift) & 1);
  if (rounding == Rounding::kAway) nudge = x.m < 0 ? half - 1 : half;
  if (rounding == Rounding::kTruncate) nudge = x.m < 0 ? 2 * half - 1 : 0;
  return {(x.m + nudge) >> shift, exponent, x.valid};
}

// Rounds to a float of that precision. Valid only well within float32's normal range.
inline Dyadic ToPrecision(Dyadic x, int precision) {
  const int top = x.e + x.Width();
  if (x.m != 0 && (top < -120 || top > 120)) return Dyadic::Invalid();
  return Rounded(x, Rounding::kEven, top - precision);
}

}  // namespace qverify::reference
