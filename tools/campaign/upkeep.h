// What is done to a campaign besides fuzzing. All of it throws InputError.
#pragma once

#include <string>
#include <vector>

#include "tools/campaign/folder.h"
#include "tools/campaign/supervisor.h"

namespace qverify::campaign {

// The folder of a worker. Its name says the target.
fs::path WorkPlace(const Folder& folder, const std::string& target, size_t number);

// Takes in what the workers of a run that was killed had found.
void Recover(const CampaignPlan& plan, Folder& folder);

// Runs every finding again, and marks those that pass as fixed. One whose file is gone is dropped.
void Recheck(const CampaignPlan& plan, const Subject& subject, Folder& folder);

// These three return a sentence on what they did.
std::string Minimize(const CampaignPlan& plan, Folder& folder);
std::string Absorb(const fs::path& other, Folder& folder);
std::string Promote(Folder& folder, const fs::path& destination);

// Runs findings that are no cases. It needs no campaign.
Report Rerun(const CampaignPlan& plan, const std::vector<std::string>& files,
             const std::string& arguments);

}  // namespace qverify::campaign
