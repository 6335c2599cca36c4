// Single numbers: exact helpers that stand in for libm, and draws that favour the edges.
#pragma once

#include <cstdint>

#include "core/dtype.h"
#include "properties/generators/dice.h"

namespace qverify::generators {

inline constexpr IntRange kInt32Range = RangeOf(DType::kInt32);

// The e for which 2^e <= |value| < 2^(e + 1). Zero gives -1023.
int Exponent(double value);
// The nearest whole number, ties to even.
double Nearest(double value);
// `value` rounded to that many significant bits.
double WithBits(double value, int bits);
// The value of `dtype` nearest to `value`, but never infinite, and zero only for zero.
double Representable(DType dtype, double value);
// The nearest int64. NaN gives 0.
int64_t Saturated(double value);
int64_t SaturatingSum(int64_t a, int64_t b);
int64_t Clamped(int64_t value, IntRange range);
// The part of `range` that is in `bounds`. If there is none, the end of `bounds` nearest to it.
IntRange ClampedRange(IntRange range, IntRange bounds);
// The values of `range`, each less `offset`.
IntRange Less(IntRange range, int64_t offset);
// max - min, which an int64 may not hold.
double Width(IntRange range);

// A whole number of at most `bits` bits, each length being as likely as the next.
int64_t DrawMagnitude(Dice& dice, int bits);
// A value of `range`: uniform, or else at a log-uniform distance from 0.
int64_t DrawWithin(Dice& dice, IntRange range);
// A value of `range` at or next to one of its ends, or to a power of two.
int64_t DrawEdge(Dice& dice, IntRange range);
// In [1, 2), with exactly that many significant bits.
double DrawSignificand(Dice& dice, int bits);
// In [1, 2): 1, a few bits, a decimal fraction, a full float32, or next to a power of two.
double DrawAnySignificand(Dice& dice);
// `value` in `dtype`, or one of its nearest neighbours there.
double DrawNeighbour(Dice& dice, DType dtype, double value);
// Zeros, infinities, NaN if `nan`, subnormals, the largest values, or any bit pattern.
double DrawSpecialFloat(Dice& dice, DType dtype, bool nan);

}  // namespace qverify::generators
