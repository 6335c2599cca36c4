// The condition under which a fault shows.

#pragma once

#include <vector>

#include "core/guard.h"
#include "core/operator.h"
#include "properties/diagnosis/investigation.h"
#include "properties/diagnosis/questioner.h"

namespace qverify::diagnosis {

struct TriggerEvidence {
  std::vector<Facts> passes;
  std::vector<Facts> failures;
  // Failures that were made from one another, by shrinking. They can refute, but not support.
  std::vector<Facts> shrunk;
};

// A condition that holds for every failure, and for so few passes that it is no accident. Each of
// its guards is then put to the test with new cases that break it alone, as far as the witness
// allows.
Condition FindTrigger(const Operator& op, TriggerEvidence evidence, Questioner& questioner,
                      const Cause& cause);

}  // namespace qverify::diagnosis
