// What the options say about the implementation that a command runs.

#pragma once

#include <optional>
#include <string>
#include <vector>

#include "properties/diagnosis/findings.h"
#include "properties/gate/subject.h"
#include "tools/cli/commands/commands.h"
#include "tools/config/subjects.h"

namespace qverify::cli {

// Throws InputError, with advice, if an outside implementation has nothing to be judged by.
void RequireProfile(const Subject& subject, const ProfilePtr& given);

// Those of the entry, for the operators that the command covers.
std::vector<RequirementRow> RequirementsOf(const config::Entry& entry, const RunOptions& options);

// They refer to the options.
InvestigationLimits LimitsOf(const RunOptions& options);

// What a replay needs besides its file and --impl, as arguments for a shell.
std::string ReplayArguments(const config::Selection& selection, const RunOptions& options);

}  // namespace qverify::cli
