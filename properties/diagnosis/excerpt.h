#pragma once

#include <optional>

#include "properties/judge/observation.h"

namespace qverify::diagnosis {

// The stretch of a large elementwise failure that holds its first wrong element, as a failure of
// its own. A hypothesis that it refutes need not be tried on the whole. Absent if the failure is
// small, or has parameters along an axis.
std::optional<Observation> ExcerptOf(const Observation& failure);

}  // namespace qverify::diagnosis
