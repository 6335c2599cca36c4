// One run of a campaign.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "core/report/report.h"
#include "properties/gate/subject.h"
#include "tools/campaign/folder.h"
#include "tools/campaign/job.h"
#include "tools/campaign/schedule.h"

namespace qverify::campaign {

struct CampaignPlan {
  Job job;  // Without a target or limits.
  std::vector<std::string> targets;
  std::vector<std::string> required;  // Those that were asked for by name.
  bool is_guided = false;             // Otherwise the operators get the gate's generated cases.
  ProfilePtr profile;                 // Overrides the subject's own. May be null.
  std::string seed;                   // Any text.
  Limits limits;

  Job JobFor(const std::string& target) const;
};

// Fuzzes until the limits, or until it is interrupted. Calls `show` with a line of status several
// times a second. Returns the report of the whole campaign. Throws InputError.
Report Run(const CampaignPlan& plan, const Subject& subject, Folder& folder,
           const std::function<void(const std::string&)>& show);

}  // namespace qverify::campaign
