#pragma once

#include <string>

#include "core/case.h"
#include "core/expectation.h"
#include "core/implementation.h"
#include "core/profile.h"
#include "core/report/report.h"
#include "properties/judge/judge.h"

namespace qverify {

// A case, an answer to it, and the verdict on that answer.
struct Observation {
  Case input;
  ProfilePtr profile;
  Reply reply;
  Expectation expectation;
  Judgement judgement;

  bool failed() const { return judgement.verdict == CaseVerdict::kFailed; }

  // Where a defect allows two sets of outputs, the one that the mismatches are with.
  const std::vector<ExpectedTensor>& expected() const {
    return judgement.against_corrected ? expectation.corrected : expectation.outputs;
  }
  const ExpectedTensor& Expected(const std::string& output) const;
};

FailureKind KindOfFailure(const Reply& reply);

// For example "y[3] is 5, but should be 4; 12 of 4096 elements differ, all by +1".
std::string DescribeFailure(const Observation& failure);

// The case as it is, with that description for its diagnosis.
Counterexample AsCounterexample(const Failure& failure, const Observation& seen);

// What an answer costs, in ordinary answers: after some, a process has to start again.
size_t CostOf(const Reply& reply);
// What judging a case costs, in the same unit: the reference's time grows with its size.
size_t CostOf(const Case& input);

}  // namespace qverify
