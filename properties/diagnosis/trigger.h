// The condition under which a fault shows.

#pragma once

#include <string>
#include <vector>

#include "properties/diagnosis/cause.h"
#include "properties/diagnosis/mining.h"

namespace qverify::diagnosis {

struct TriggerFinding {
  Trigger trigger;
  std::vector<std::string> sentences;  // The evidence for it, and what its traits mean.
  // Its alternatives have too little in common to be surely one fault.
  bool may_be_several = false;
};

// Mines a condition from the evidence, and searches for a failure outside each of its parts: among
// new cases, among variations of the failures, and by shrinking those. A condition is given only
// once a whole search has found none. `smallest` is the smallest failure so far.
TriggerFinding FindTrigger(TriggerEvidence evidence, const Observation& smallest,
                           Questioner& questioner, const Cause& cause);

}  // namespace qverify::diagnosis
