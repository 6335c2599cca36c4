// Infers what an implementation refuses, from the cases that it took and those that it did not.

#pragma once

#include <vector>

#include "core/guard.h"
#include "core/operator.h"
#include "core/report/case_results.h"

namespace qverify {

struct Answers {
  std::vector<Facts> taken;
  std::vector<Facts> refused;
};

// Few conditions, of one or two statements each, that between them account for most refusals.
// None holds for any case that was taken, and each is the only explanation of several refusals.
std::vector<Condition> InferLimits(const Operator& op, const Answers& answers, bool with_pairs);

// Joins the limits that each name words of one and the same trait.
std::vector<LimitRow> Joined(const std::vector<LimitRow>& limits);

}  // namespace qverify
