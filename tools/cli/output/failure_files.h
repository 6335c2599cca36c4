// Saves a run's failing cases, each with a command that fails until the fault is fixed.
#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "core/report/report.h"
#include "tools/cli/arguments/options.h"

namespace qverify::cli {

// This run again, undivided, and without what it wrote. Empty if it read standard input.
std::string WholeCommand(const RunOptions& options);

// Prints and saves a failure as it was found, unless one of its operator came before.
void AnnounceFailure(const RunOptions& options, Counterexample found);

// Saves the counterexamples in the place of those that were announced. `arguments` are what a
// replay needs besides its file and --impl.
void SaveFailures(const RunOptions& options, const std::filesystem::path& folder,
                  const std::string& arguments, const std::string& whole_command, Report& report);

}  // namespace qverify::cli
