// Failures that need an earlier call, because the implementation has kept something from it.

#pragma once

#include <optional>
#include <string>
#include <vector>

#include "properties/diagnosis/cause.h"

namespace qverify::diagnosis {

struct FailingSequence {
  // What was stale, with nothing that varies from case to case.
  std::string StaleText() const;
  std::vector<std::string> Sentences() const;

  Calls earlier;
  Observation last;
};

// The fewest and smallest calls after which a case like that one fails in a fresh process. Absent
// unless the finding fails again after its own earlier calls.
std::optional<FailingSequence> FindSequence(const Finding& finding, Questioner& questioner);

}  // namespace qverify::diagnosis
