// Where a command's results go: the terminal, the other renderings, and the folder of
// counterexamples.
#pragma once

#include <filesystem>
#include <string>

#include "core/report/report.h"
#include "tools/cli/arguments/options.h"

namespace qverify::cli {

// Writes a file whose name comes from its content, so that it overwrites no other finding. Returns
// its path. Throws InputError.
std::string SaveByContent(const std::filesystem::path& folder, const std::string& stem,
                          const std::string& suffix, const std::string& text);

// What a JSON report has lost against --baseline, if there is one. Throws InputError.
std::vector<std::string> RegressionsIn(const std::string& json, const Options& options);

// Renders a JSON report in every form that was asked for. If one of those goes to standard output,
// the text goes to standard error. One that cannot be written does not stop the others.
void Emit(const Options& options, const std::string& json);

// Saves the counterexamples, and emits the report. Returns the exit status.
int Conclude(const RunOptions& options, Report report, const std::string& replay_arguments);

// The same for a report whose counterexamples have been saved.
int Publish(const Options& options, Report report);

}  // namespace qverify::cli
