#include "tools/cli/output.h"

#include <fmt/format.h>

#include <cerrno>
#include <fstream>
#include <functional>
#include <iostream>
#include <system_error>

#include "core/input_error.h"
#include "core/profile.h"
#include "core/text.h"
#include "reports/json.h"
#include "reports/terminal.h"

namespace qverify::cli {
namespace {

namespace fs = std::filesystem;

void WriteFile(const fs::path& path, const std::string& text) {
  std::ofstream file(path, std::ios::binary);
  file << text;
  file.close();
  if (file) return;
  throw InputError(path.string(), "cannot write: " + std::generic_category().message(errno));
}

// The name comes from the content, so a later run never overwrites another finding.
void Save(Counterexample& counterexample, const fs::path& folder) {
  std::error_code error;
  fs::create_directories(folder, error);
  if (error) throw InputError(folder.string(), "cannot create this folder: " + error.message());

  // A case names a profile's file relative to itself.
  Counterexample saved = counterexample;
  std::string& profile = saved.failure.profile;
  if (NamesProfileFile(profile))
    profile = (fs::path(".") / fs::proximate(profile, folder)).string();
  const std::string text = reports::Json(saved) + "\n";
  const auto digest = static_cast<uint32_t>(std::hash<std::string>()(text));
  const fs::path path = folder / fmt::format("{}-{:08x}.json", saved.failure.op, digest);
  WriteFile(path, text);

  counterexample.file = path.string();
  counterexample.replay_command = "qverify replay " + ShellWord(counterexample.file);
  const std::vector<std::string>& culprits = counterexample.failure.implementations;
  if (!culprits.empty()) counterexample.replay_command += " --impl " + ShellWord(culprits.front());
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

void CheckDestinations(const Options& options) {
  std::vector<std::string> inputs = options.files;
  inputs.insert(inputs.end(), options.profiles.begin(), options.profiles.end());
  if (options.profile) inputs.push_back(*options.profile);
  if (options.json && *options.json != "-") CheckJsonDestination(*options.json, inputs);
  std::error_code ignored;
  if (options.out && fs::exists(*options.out, ignored) &&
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

int Conclude(const Options& options, Report report, const std::optional<fs::path>& folder) {
  for (Counterexample& counterexample : report.counterexamples) {
    // The verdict matters more than the file, and the report holds the case as well.
    try {
      if (folder) Save(counterexample, *folder);
    } catch (const InputError& error) {
      std::cerr << "qverify: a counterexample was not saved: " << Printable(error.what()) << "\n";
    }
  }
  Emit(options, reports::Text(report, options.verbose), reports::Json(report));
  if (report.verdict() == Verdict::kPass) return kExitPass;
  return report.verdict() == Verdict::kFail ? kExitFail : kExitNothingChecked;
}

}  // namespace qverify::cli
