// The integer arithmetic that TensorFlow Lite takes from gemmlowp.

#pragma once

#include <cstdint>

#include "reference/operators/rescaler.h"
#include "reference/rounding.h"

namespace qverify::reference {

// a * b / 2^31, with ties up.
inline int64_t HighHalf(int64_t a, int64_t b) { return (a * b + (int64_t{1} << 30)) >> 31; }

// a / 2^bits, rounded.
inline int64_t ShiftedRight(int64_t a, int bits, Rounding rounding = Rounding::kAway) {
  return ToInt(Round(Real(a).Scaled(-bits), rounding));
}

// About 2^31 * exp(r / 2^fraction_bits), for r <= 0.
int64_t FixedExp(int64_t r, int fraction_bits);

// About 2^30 / (1 + u / 2^31), for 0 <= u < 2^31.
int64_t FixedHalfInverse(int64_t u);

// Twice that, saturated.
int64_t FixedInverse(int64_t u);

// Notes the multiplier "m" and the exponent "e" of a ratio.
FixedPoint NoteFixedPoint(const Real& ratio, std::string_view formula, Steps& steps);

// Notes and returns "t": the high half of v by the multiplier, before the last step rounds it.
Real NoteHighProduct(const Real& v, const FixedPoint& by, Steps& steps);

// round(v * ratio), with 31 bits of d(ratio), which may be negative. No multiplier is flushed, so
// the element is undefined if the shift would pass 31 bits, or if a step leaves int32.
Real RoundedProduct(const Real& v, const Real& ratio, Rounding rounding, Steps& steps);

// The inputs "multiplier" and "shift": scalars for one ratio, and else with an entry for each.
Tensors FixedPointInputs(const std::vector<FixedPoint>& ratios);

}  // namespace qverify::reference
