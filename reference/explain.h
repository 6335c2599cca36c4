#pragma once

#include <cstddef>
#include <vector>

#include "core/case.h"
#include "core/profile.h"
#include "core/report/explanation.h"

namespace qverify::reference {

// Every exact step behind one element under each profile, and where the later ones part from the
// first. `output` counts in the order of Case::outputs(), and `index` must lie within it.
Explanation Explain(const Case& input, const std::vector<ProfilePtr>& profiles, size_t output,
                    size_t index);

// The profile's rules with their formulas, which come from the code that judges.
std::vector<RuleSheet> DescribeRules(const Profile& profile);

}  // namespace qverify::reference
