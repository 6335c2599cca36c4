#pragma once

#include "properties/proof/prove.h"
#include "properties/proof/sweep.h"

namespace qverify::proof {

// Finds the lengths and the inputs that an implementation takes. Throws CannotProve, or the Mishap
// of an implementation that fails already. The plan refers to the claim and to `expected`.
SweepPlan PlanSweep(const Claim& claim, const Subject& subject,
                    const Implementation& implementation, Shard shard, Expected& expected);

}  // namespace qverify::proof
