
#ifndef QVERIFY_PROPERTIES_PROOF_PLANNER_H_
#define QVERIFY_PROPERTIES_PROOF_PLANNER_H_

#include "properties/proof/prove.h"
#include "properties/proof/sweep.h"

namespace qverify::proof {

// Finds the lengths and the inputs that an implementation takes. Throws CannotProve, or the Mishap
// of an implementation that fails already. The plan refers to the claim and to `expected`.
SweepPlan PlanSweep(const Claim& claim, const Subject& subject,
                    const Implementation& implementation, Shard shard, Expected& expected);

}  // namespace qverify::proof

#endif  // QVERIFY_PROPERTIES_PROOF_PLANNER_H_
