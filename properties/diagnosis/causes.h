#pragma once

#include <string>
#include <vector>

#include "core/report/report.h"
#include "properties/diagnosis/findings.h"
#include "properties/gate/subject.h"

namespace qverify {

// Groups the failures of one operator by cause, and confirms, shrinks and diagnoses one of each.
std::vector<Counterexample> FindCauses(const Findings& findings, const Subject& subject,
                                       const InvestigationLimits& limits);

// For an invalid case that was not refused. Completes `failure` with its kind and reason.
Counterexample InvalidCounterexample(Failure failure, const CaseData& invalid,
                                     const std::string& spoilt, const Reply& reply);

}  // namespace qverify
