#include "tools/cli/output.h"

#include <fmt/format.h>

#include <cerrno>
#include <functional>
#include <iostream>
#include <system_error>

#include "core/input_error.h"
#include "core/interrupt.h"
#include "core/profile.h"
#include "core/text.h"
#include "reports/json.h"
#include "reports/terminal.h"
#include "tools/cli/files.h"
#include "tools/config/config.h"

namespace qverify::cli {
namespace {

namespace fs = std::filesystem;

// The name comes from the content, so a later run never overwrites another finding.
void Save(Counterexample& counterexample, const fs::path& folder, const std::string& arguments) {
  Counterexample saved = counterexample;
  saved.failure.profile = ProfileSeenFrom(folder, saved.failure.profile);
  const std::vector<std::string>& culprits = counterexample.failure.implementations;
  const std::string impl =
      culprits.empty() ? "" : " --impl " + ShellWord(culprits.front()) + arguments;
  const auto digest = static_cast<uint32_t>(std::hash<std::string>()(reports::Json(saved) + impl));
  const fs::path path = folder / fmt::format("{}-{:08x}.json", saved.failure.op, digest);
  // A name that starts with a dash would be read as an option.
  const std::string prefix = path.string().starts_with('-') ? "./" : "";
  const std::string file = ShellWord(prefix + path.string());
  saved.replay_command =
      saved.baseline.empty()
          ? "qverify replay " + file + impl
          : fmt::format("qverify compare {} {} {}{}", ShellWord(culprits.front()),
                        ShellWord(culprits.back()), file, arguments);
  WriteFile(path, reports::Json(saved) + "\n");
  counterexample.file = path.string();
  counterexample.replay_command = saved.replay_command;
}

void CheckJsonDestination(const fs::path& json, const std::vector<std::string>& inputs) {
  std::error_code ignored;
  for (const std::string& input : inputs) {
    if (fs::equivalent(json, input, ignored)) {
      throw InputError("--json", Quoted(input) + " is an input, and would be overwritten");
    }
  }
  if (json.empty() || fs::is_directory(json, ignored)) {
    throw InputError("--json", "needs a file's name, or - for standard output");
  }
  if (json.has_parent_path() && !fs::is_directory(json.parent_path(), ignored)) {
    throw InputError("--json", "there is no folder " + Quoted(json.parent_path().string()));
  }
}

}  // namespace

std::string ProfileSeenFrom(const fs::path& folder, const std::string& profile) {
  if (!NamesProfileFile(profile)) return profile;
  return (fs::path(".") / fs::proximate(profile, folder)).string();
}

std::string SaveByContent(const fs::path& folder, const std::string& stem,
                          const std::string& suffix, const std::string& text) {
  const fs::path path = folder / fmt::format("{}-{:016x}{}", stem, Digest({text}), suffix);
  WriteFile(path, text);
  // A name that starts with a dash would be read as an option.
  return (path.string().starts_with('-') ? "./" : "") + path.string();
}

void CheckDestinations(const Options& options) {
  std::vector<std::string> inputs = options.files;
  inputs.insert(inputs.end(), options.profiles.begin(), options.profiles.end());
  for (const auto& input : {options.profile, options.config, options.log, options.input}) {
    if (input) inputs.push_back(*input);
  }
  inputs.insert(inputs.end(), options.outputs.begin(), options.outputs.end());
  inputs.insert(inputs.end(), options.dumps.begin(), options.dumps.end());
  inputs.emplace_back(config::kUsualFile);
  if (options.json && *options.json != "-") CheckJsonDestination(*options.json, inputs);
  std::error_code ignored;
  // record may be given the name of a file.
  const bool is_suite = options.out && Lowercase(*options.out).ends_with(".jsonl");
  if (options.out && !is_suite && fs::exists(*options.out, ignored) &&
      !fs::is_directory(*options.out, ignored)) {
    throw InputError("--out", Quoted(*options.out) + " is not a folder");
  }
}

void Emit(const Options& options, const std::string& text, const std::string& json) {
  const bool json_is_output = options.json == "-";
  (json_is_output ? std::cerr : std::cout) << text << std::flush;
  if (json_is_output) std::cout << json << std::flush;
  if (options.json && !json_is_output) WriteFile(*options.json, json);
  if (!std::cout) throw InputError("cannot write to standard output");
}

int Conclude(const Options& options, Report report, const std::optional<fs::path>& folder,
             const std::string& replay_arguments) {
  for (Counterexample& counterexample : report.counterexamples) {
    // The verdict matters more than the file, and the report holds the case as well.
    try {
      if (folder) Save(counterexample, *folder, replay_arguments);
    } catch (const InputError& error) {
      std::cerr << "qverify: a counterexample was not saved: " << Printable(error.what()) << "\n";
    }
  }
  Emit(options, reports::Text(report, options.verbose), reports::Json(report));
  if (report.verdict() == Verdict::kPass) return kExitPass;
  if (report.verdict() == Verdict::kFail) return kExitFail;
  if (report.interrupted) return kExitBySignal + InterruptSignal();
  return report.bad_dumps.empty() ? kExitNothingChecked : kExitBadInput;
}

}  // namespace qverify::cli
