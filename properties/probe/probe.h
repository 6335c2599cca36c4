// The opening probe: learns what an outside implementation refuses, so that the budget goes to
// cases that it takes. It does not depend on the seed.

#pragma once

#include <functional>
#include <string>
#include <vector>

#include "core/guard.h"
#include "core/operator.h"
#include "properties/judge/trial.h"

namespace qverify {

struct Learned {
  bool takes_any = false;
  std::vector<Condition> limits;  // It refuses the cases for which any of these holds.
  std::string refusal;            // The reason for the first skip.
};

// `run` answers a trial, and `go_on` says whether there is still time.
Learned Probe(const Operator& op, const ProfilePtr& profile, const Subset& declared,
              const std::function<TrialResult(const Trial&)>& run,
              const std::function<bool()>& go_on, bool is_asked_for = true);

}  // namespace qverify
