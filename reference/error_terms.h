// The pieces from which error bounds are built. All are in steps of the quantization grid.
//
// An operator computes clamp(round(T * (1 + delta)) + z) where the real-number result is
// clamp(T + z). Clamping never widens a difference, and beyond the reach of the range both results
// are drawn to the same end. So the error is at most RoundingError + |delta| * Reach.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

#include "reference/real.h"
#include "reference/rounding.h"

namespace qverify::reference {

// A bound, split by where the error comes from.
struct ErrorSources {
  Real Total() const { return rounding + first_rounding + multiplier + float_steps + bias; }

  Real rounding;
  Real first_rounding;  // Of two.
  Real multiplier;      // It stands in for the ratio of the scales.
  Real float_steps;
  Real bias;  // Its rounding to a unit of the sums.
};

inline Real RoundingError(Rounding rounding) {
  return rounding == Rounding::kTruncate ? Real(1) : Real::PowerOfTwo(-1);
}

// The largest |code - z| in the range.
inline Real Reach(IntRange range, const Real& z) {
  return AtLeast(Abs(range.max - z), Abs(range.min - z));
}

// The relative error of k roundings, k / (2^precision - k), barring overflow and underflow.
inline Real Gamma(int64_t k, const FloatFormat& format = kFloat32) {
  return Real(k) / (Real::PowerOfTwo(format.precision()) - k);
}

// The relative error of two factors that have the relative errors a and b.
inline Real Compounded(const Real& a, const Real& b) { return (1 + a) * (1 + b) - 1; }

// Whether a scale is far enough from float32's limits that no formula overflows or underflows.
inline bool IsOrdinaryScale(const Real& scale) {
  return Real::PowerOfTwo(-40) <= Abs(scale) && Abs(scale) <= Real::PowerOfTwo(40);
}

// The relative error of storing a multiple of `scale`, up to `reach` times it, in `dtype` rather
// than float32. Absent if that type can overflow or underflow there.
inline std::optional<Real> NarrowingError(DType dtype, const Real& scale, const Real& reach) {
  if (dtype == DType::kFloat32) return Real();
  const FloatFormat& format = FormatOf(dtype);
  if (Abs(scale) < Real::PowerOfTwo(format.min_exponent())) return std::nullopt;
  if (2 * reach * Abs(scale) > LargestFinite(format)) return std::nullopt;
  return Gamma(1, format);
}

// The largest bound(entry) over all entries, or none if any of them has none.
template <class Bound>
std::optional<Real> WorstOverEntries(size_t entries, const Bound& bound) {
  Real worst;
  for (size_t entry = 0; entry < entries; ++entry) {
    const std::optional<Real> candidate = bound(entry);
    if (!candidate) return std::nullopt;
    worst = AtLeast(worst, *candidate);
  }
  return worst;
}

}  // namespace qverify::reference
