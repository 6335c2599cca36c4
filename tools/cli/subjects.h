// From --impl and qverify.toml to what a command runs.

#ifndef QVERIFY_TOOLS_CLI_SUBJECTS_H_
#define QVERIFY_TOOLS_CLI_SUBJECTS_H_

#include <optional>
#include <string>
#include <vector>

#include "properties/diagnosis/findings.h"
#include "properties/subject.h"
#include "tools/cli/commands.h"
#include "tools/config/config.h"

namespace qverify::cli {

struct Selection {
  std::vector<config::Entry> entries;
  std::string config_path;  // Empty if no file is used.

  // Throws InputError if there are several.
  const config::Entry& OnlyEntry() const;
};

// A file is used if --config names one, if --impl is a name, or with `by_default`, if there is no
// --impl and the working folder has a qverify.toml. Without --impl, the entries are the file's
// implementations; if it has none, there is one entry, with nothing to run. Throws InputError.
Selection Select(const Options& options, bool by_default);

// Starts the implementation, if the entry has one. Throws InputError.
Subject MakeSubject(const config::Entry& entry);

// Throws InputError, with advice, if an outside implementation has nothing to be judged by.
void RequireProfile(const Subject& subject, const ProfilePtr& given);

// Those of the entry, for the operators that the command covers.
std::vector<RequirementRow> RequirementsOf(const config::Entry& entry, const Options& options);

InvestigationLimits LimitsOf(const Options& options);

// What a replay needs besides its file and --impl, as arguments for a shell.
std::string ReplayArguments(const Selection& selection, const Options& options);

}  // namespace qverify::cli

#endif  // QVERIFY_TOOLS_CLI_SUBJECTS_H_
