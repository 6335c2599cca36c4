// Sorts failures with wrong elements by the hypotheses that account for them, and keeps only the
// hypotheses that stand up to a challenge.

#pragma once

#include <deque>
#include <vector>

#include "properties/diagnosis/cause.h"

namespace qverify::diagnosis {

// The failures that no hypothesis accounts for come last, as one cause. New failures that are found
// on the way are kept in `variations`, to which the causes may refer.
std::vector<Cause> ByHypothesis(Group group, const Findings& findings, const Subject& subject,
                                const InvestigationLimits& limits, std::deque<Finding>& variations);

}  // namespace qverify::diagnosis
