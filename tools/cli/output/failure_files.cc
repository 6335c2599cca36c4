#include "tools/cli/output/failure_files.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <iostream>
#include <map>
#include <utility>

#include "core/input_error.h"
#include "core/support/input_files.h"
#include "core/support/text.h"
#include "properties/operator_properties.h"
#include "tools/cli/output/destinations.h"
#include "tools/cli/output/files.h"
#include "tools/cli/output/progress_line.h"
#include "tools/hosts/files.h"
#include "tools/saved/counterexample_file.h"

namespace qverify::cli {
namespace {

namespace fs = std::filesystem;

// By operator, the file that its first failure was saved as. Empty unless this run made that file.
std::map<std::string, fs::path> announced;

// Those that take a value, and say only what a run writes or which share of it is run.
bool IsFlagOfOutput(std::string_view word) {
  constexpr std::array<std::string_view, 6> kFlags = {"--out",      "--draft", "--baseline",
                                                      "--max-loss", "--shard", "--resume"};
  return IsRenderingFlag(word) || std::ranges::count(kFlags, word) > 0;
}

}  // namespace

std::string WholeCommand(const RunOptions& options) {
  if (std::ranges::count(options.files, "-") > 0) return "";
  std::string command = "qverify";
  for (size_t i = 0; i < options.arguments.size(); ++i) {
    const std::string& word = options.arguments[i];
    if (IsFlagOfOutput(word)) ++i;
    if (!IsFlagOfOutput(word.substr(0, word.find('='))) && word != "--force")
      command += " " + ShellWord(word);
  }
  return command;
}

void AnnounceFailure(const RunOptions& options, Counterexample found) {
  const Failure& failure = found.failure;
  const auto [entry, is_first] = announced.try_emplace(failure.op);
  if (!is_first) return;
  std::string text =
      fmt::format("found a failure of {}, {}: {}", failure.op, failure.where, failure.reason);
  try {
    if (const std::optional<fs::path> folder = options.FailuresFolder()) {
      const std::vector<fs::path> before = hosts::EntriesOf(*folder);
      saved::SaveCounterexample(found, *folder, "", WholeCommand(options));
      if (std::ranges::count(before, fs::path(found.file)) == 0) entry->second = found.file;
      text += fmt::format("; it is kept as {} until its diagnosis is done", found.file);
    }
  } catch (const InputError& error) {
    text += fmt::format("; {}", error.what());
  }
  ProgressLine().Show("");
  std::cerr << "qverify: " << Printable(text) << "\n";
}

void SaveFailures(const RunOptions& options, const fs::path& folder, const std::string& arguments,
                  const std::string& whole_command, Report& report) {
  for (Counterexample& found : report.counterexamples) {
    // A recording is put right by making it again, which only a run that reads it again can see.
    const bool needs_whole_run =
        !found.ShowsAlone() || found.failure.implementations.empty() || options.JudgesDumps();
    // The verdict matters more than the file, and the report holds the case as well.
    try {
      const std::string& op = found.failure.op;
      const bool needs_naming =
          std::ranges::count(options.ops, op) > 0 && PropertiesOf(OperatorNamed(op)).is_on_request;
      saved::SaveCounterexample(found, folder,
                                needs_naming ? fmt::format("{} --op {}", arguments, op) : arguments,
                                needs_whole_run ? whole_command : "");
      NoteInputFile(found.file);
      std::error_code ignored;
      const fs::path first = std::exchange(announced[found.failure.op], {});
      if (std::ranges::count(report.counterexamples, first.string(), &Counterexample::file) == 0)
        fs::remove(first, ignored);
    } catch (const InputError& error) {
      ReportLostOutput(fmt::format("a counterexample was not saved: {}", error.what()));
    }
  }
}

}  // namespace qverify::cli
