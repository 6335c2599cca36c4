// Turns what a sweep found into a case, which the gate then shrinks and diagnoses.

#pragma once

#include <vector>

#include "properties/proof/prove.h"
#include "properties/proof/sweep.h"

namespace qverify::proof {

// The smallest tensor of the sweep in which the input at `position` goes wrong.
Case CaseOfMismatch(const SweepPlan& plan, int64_t position);

Case CaseOfMishap(const Claim& claim, const Implementation& implementation, Mishap mishap);

// The case itself if it is small, and then what it shrinks to. Empty if it passes now.
std::vector<Counterexample> Investigate(const Case& input, const Claim& claim,
                                        const Subject& subject, const InvestigationLimits& limits);

}  // namespace qverify::proof
