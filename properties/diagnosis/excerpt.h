#ifndef QVERIFY_PROPERTIES_DIAGNOSIS_EXCERPT_H_
#define QVERIFY_PROPERTIES_DIAGNOSIS_EXCERPT_H_

#include <optional>

#include "properties/observation.h"

namespace qverify::diagnosis {

// The stretch of a large elementwise failure that holds its first wrong element, as a failure of
// its own. A hypothesis that it refutes need not be tried on the whole. Absent if the failure is
// small, or has parameters along an axis.
std::optional<Observation> ExcerptOf(const Observation& failure);

}  // namespace qverify::diagnosis

#endif  // QVERIFY_PROPERTIES_DIAGNOSIS_EXCERPT_H_
