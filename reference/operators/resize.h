#pragma once

#include <optional>
#include <vector>

#include "core/operations.h"
#include "reference/error_terms.h"

namespace qverify::reference {

// For each output along an axis, where it lies among the inputs. Absent where that is undefined.
std::vector<std::optional<Real>> PlacesAlong(const ResizeOp& op, const ConvExtent& extent,
                                             const ResizeArithmetic& arithmetic);

// How far a float32 blend may be from the exact one, as a share of the range of the codes. A term
// has up to eight roundings, and the magnitudes of the weights add up to at most 4.
inline Real FloatBlendError() { return 4 * Gamma(9); }

}  // namespace qverify::reference
