#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "core/profile.h"
#include "core/report/report.h"
#include "properties/diagnosis/causes.h"
#include "properties/gate/check_parts.h"
#include "properties/gate/subject.h"

namespace qverify {

inline constexpr size_t kDefaultCases = 3000;

struct CheckPlan {
  std::vector<std::string> ops;  // Empty for all that the profile has and the subject offers.
  ProfilePtr profile;            // Overrides the subject's own. May be null.
  uint64_t seed = 0;
  // It ends at whichever limit comes first; with neither, after kDefaultCases.
  std::optional<size_t> cases;  // To be judged, for each operator.
  std::optional<double> seconds;
  size_t jobs = 1;
  bool invalid = false;  // Whether invalid cases are sent too.
  std::vector<RequirementRow> requirements;
  InvestigationLimits investigation;
};

// Generated cases against the reference. `progress` gets the share of the work that is done.
// Throws InputError for an unknown operator.
Report Check(const CheckPlan& plan, const Subject& subject,
             const std::function<void(double)>& progress = {});

// One shard of the same, for JoinParts().
std::vector<CheckPart> CheckShard(const CheckPlan& plan, const Subject& subject, Shard shard,
                                  const std::function<void(double)>& progress);

}  // namespace qverify
