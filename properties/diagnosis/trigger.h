// The condition under which a fault shows.

#ifndef QVERIFY_PROPERTIES_DIAGNOSIS_TRIGGER_H_
#define QVERIFY_PROPERTIES_DIAGNOSIS_TRIGGER_H_

#include <vector>

#include "core/guard.h"
#include "core/operator.h"
#include "properties/diagnosis/investigation.h"
#include "properties/diagnosis/witness.h"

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
Condition FindTrigger(const Operator& op, TriggerEvidence evidence, Witness& witness,
                      const Cause& cause);

}  // namespace qverify::diagnosis

#endif  // QVERIFY_PROPERTIES_DIAGNOSIS_TRIGGER_H_
