#pragma once

#include <span>
#include <vector>

#include "optimized/api/observer.h"
#include "optimized/api/scheme.h"

namespace qverify::api::internal {

// The least and the greatest element of each slice, or an error if any element is not finite.
// Needs a shape that suits the scheme, and at least one element.
Result<std::vector<Range>> SliceRanges(std::span<const float> values, const Shape& shape,
                                       const Scheme& scheme, Target target);

}  // namespace qverify::api::internal
