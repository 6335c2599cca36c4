// Finds the conditions that set some failures apart from the passes. It asks nobody, so what it
// finds is a conjecture.

#pragma once

#include <set>
#include <string>
#include <vector>

#include <optional>
#include "core/guard.h"
#include "core/operator.h"

namespace qverify::diagnosis {

struct TriggerEvidence {
  std::vector<Facts> passes;
  std::vector<Facts> failures;
  // Failures that were made from one another, by shrinking. They can refute, but not support.
  std::vector<Facts> shrunk;
  std::set<std::string, std::less<>> discredited;  // Traits that are to be left out.
};

// Guards that hold for every failure, and for so few passes that it is no accident. The most
// telling comes first. With `given`, they need only rule out the passes that meet one of those.
Condition MineCondition(const Operator& op, const TriggerEvidence& evidence,
                        const Alternatives& given = {});

// The simple statement under which the most failures lie, beyond their share. It need not hold for
// all.
std::optional<Guard> LikeliestGuard(const Operator& op, const TriggerEvidence& evidence);

// Two or three conditions, of which each failure meets one, and under each of which a case is
// likely to fail. None if that would tell little more than `common` does.
Alternatives MineAlternatives(const Operator& op, const TriggerEvidence& evidence,
                              const Condition& common);

}  // namespace qverify::diagnosis
