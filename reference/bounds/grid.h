// The real-number result of an elementwise operator, as a line in steps of its quantization grid.

#pragma once

#include <optional>

#include "reference/breakpoints/pointwise.h"

namespace qverify::reference {

struct Line {
  Real At(const Real& x) const { return x * slope + intercept; }

  Real slope = 1;
  Real intercept;
};

struct Grid {
  // Absent for a gradient, and where a scale is 0.
  static std::optional<Grid> Of(const Pointwise& reference);

  // y less the real-number result for x, in steps.
  Real Error(const Real& x, const Real& y) const {
    const Real level = input.At(x);
    return output.At(y) - (range ? Clamp(level, range->low, range->high) : level);
  }

  Line input;                     // From x to its level.
  Line output;                    // From y to its level.
  std::optional<Interval> range;  // Of the levels.
  std::optional<Real> step;       // In real units.
};

}  // namespace qverify::reference
