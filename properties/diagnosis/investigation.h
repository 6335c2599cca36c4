#pragma once

#include <vector>

#include "core/report/failure.h"
#include "properties/diagnosis/cause.h"

namespace qverify::diagnosis {

// Confirms the failure in a fresh process, shrinks it, and says what is known about it. There are
// several counterexamples if its trigger has alternatives that may be separate faults.
std::vector<Counterexample> Investigate(const Cause& cause, const Findings& findings,
                                        const Subject& subject, const InvestigationLimits& limits);

}  // namespace qverify::diagnosis
