// Where a command's results go: the terminal, the JSON file, and the folder of counterexamples.
#ifndef QVERIFY_TOOLS_CLI_OUTPUT_H_
#define QVERIFY_TOOLS_CLI_OUTPUT_H_

#include <filesystem>
#include <string>

#include "core/report.h"
#include "tools/cli/commands.h"

namespace qverify::cli {

// A case names a profile's file relative to itself.
std::string ProfileSeenFrom(const std::filesystem::path& folder, const std::string& profile);

// Writes a file whose name comes from its content, so that it overwrites no other finding. Returns
// its path. Throws InputError.
std::string SaveByContent(const std::filesystem::path& folder, const std::string& stem,
                          const std::string& suffix, const std::string& text);

// Refuses a --json or --out that cannot be written, or a --json that is one of the inputs, before
// any time is spent.
void CheckDestinations(const Options& options);

// With "--json -", standard output carries the JSON alone, and the text goes to standard error.
void Emit(const Options& options, const std::string& text, const std::string& json);

// Saves the counterexamples in `folder`, if there is one, and emits the report. Returns the exit
// status.
int Conclude(const Options& options, Report report,
             const std::optional<std::filesystem::path>& folder,
             const std::string& replay_arguments = "");

}  // namespace qverify::cli

#endif  // QVERIFY_TOOLS_CLI_OUTPUT_H_
