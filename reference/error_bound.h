#pragma once

#include <optional>

#include "core/case.h"
#include "core/expectation.h"
#include "core/profile.h"
#include "core/report/comparison.h"
#include "core/report/tally.h"

namespace qverify::reference {

// Distances from the real-number result, in steps of the quantization grid. They are worked out
// exactly, and rounded up to doubles only to be shown.
struct ErrorInSteps {
  double bound = 0;      // Derived from the arithmetic, for every input with the case's parameters.
  double seen = 0;       // The worst among the given outputs.
  bool typical = false;  // Codes have at most 8 bits, and real data is float32.
  ErrorBins histogram{};  // Of about 32 elements, evenly spread.
};

// Measures `outputs`, which must meet `expectation` without showing its defect. Absent for an
// operator without a grid, and where scales near float32's limits rule out a bound.
std::optional<ErrorInSteps> MeasureError(const Case& input, const Profile& profile,
                                         const Expectation& expectation, const Tensors& outputs);

// How far any `y` is from the real-number result, as the case's first output. It counts no element
// where the profile cannot take the case, or with `only_typical`, where ErrorInSteps would be
// absent or not typical.
RealError DistanceFromReal(const Case& input, const Profile& profile, const Tensor& y,
                           bool only_typical);

}  // namespace qverify::reference
