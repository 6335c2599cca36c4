#include "tools/cli/output.h"

#include <fmt/format.h>
#include <unistd.h>

#include <cstdlib>
#include <iostream>
#include <set>

#include "core/input_error.h"
#include "core/interrupt.h"
#include "core/text.h"
#include "reports/baseline.h"
#include "reports/json.h"
#include "reports/render.h"
#include "tools/config/config.h"
#include "tools/hosts/files.h"
#include "tools/saved/counterexample_file.h"

namespace qverify::cli {
namespace {

namespace fs = std::filesystem;
using reports::Format;

struct Destination {
  const char* flag;
  Format format;
  std::string file;
};

std::vector<Destination> DestinationsOf(const Options& options) {
  std::vector<Destination> all;
  if (options.json) all.push_back({"--json", Format::kJson, *options.json});
  if (options.junit) all.push_back({"--junit", Format::kJUnit, *options.junit});
  if (options.markdown) all.push_back({"--markdown", Format::kMarkdown, *options.markdown});
  if (options.html) all.push_back({"--html", Format::kHtml, *options.html});
  return all;
}

std::vector<std::string> InputFilesOf(const Options& options) {
  std::vector<std::string> inputs = {std::string(config::kUsualFile)};
  for (const auto& input :
       {options.profile, options.config, options.log, options.input, options.baseline}) {
    if (input) inputs.push_back(*input);
  }
  for (const auto& list :
       {options.files, options.profiles, options.outputs, options.dumps, options.reruns})
    inputs.insert(inputs.end(), list.begin(), list.end());
  return inputs;
}

void CheckFileDestination(const fs::path& file, const std::vector<std::string>& inputs) {
  std::error_code ignored;
  for (const std::string& input : inputs) {
    if (fs::equivalent(file, input, ignored))
      throw InputError(Quoted(input) + " is an input, and would be overwritten");
  }
  if (file.empty() || fs::is_directory(file, ignored))
    throw InputError("needs a file's name, or - for standard output");
  if (file.has_parent_path() && !fs::is_directory(file.parent_path(), ignored))
    throw InputError("there is no folder " + Quoted(file.parent_path().string()));
}

bool WantsColour(int descriptor) {
  const auto variable = [](const char* name) {
    const char* value = std::getenv(name);
    return std::string_view(value != nullptr ? value : "");
  };
  return isatty(descriptor) != 0 && variable("NO_COLOR").empty() && variable("TERM") != "dumb";
}

}  // namespace

std::string SaveByContent(const fs::path& folder, const std::string& stem,
                          const std::string& suffix, const std::string& text) {
  const fs::path path = folder / fmt::format("{}-{}{}", stem, hosts::HexDigest(text), suffix);
  hosts::WriteFile(path, text);
  return saved::AsArgument(path);
}

void CheckDestinations(const Options& options) {
  std::set<fs::path> taken;
  for (const Destination& destination : DestinationsOf(options)) {
    Within(destination.flag, [&] {
      if (destination.file != "-") CheckFileDestination(destination.file, InputFilesOf(options));
      if (!taken.insert(fs::absolute(destination.file).lexically_normal()).second)
        throw InputError("another rendering goes to " + Quoted(destination.file));
    });
  }
  if (options.baseline)
    Within("--baseline",
           [&] { reports::Render(hosts::ReadFile(*options.baseline), Format::kText, false); });
  std::error_code ignored;
  // record may be given the name of a file.
  const bool is_suite = options.out && Lowercase(*options.out).ends_with(".jsonl");
  if (options.out && !is_suite && fs::exists(*options.out, ignored) &&
      !fs::is_directory(*options.out, ignored)) {
    throw InputError("--out", Quoted(*options.out) + " is not a folder");
  }
}

std::vector<std::string> RegressionsIn(const std::string& json, const Options& options) {
  if (!options.baseline) return {};
  return Within("--baseline", [&] {
    return reports::Regressions(json, hosts::ReadFile(*options.baseline), options.max_loss);
  });
}

void Emit(const Options& options, const std::string& json) {
  const std::vector<Destination> destinations = DestinationsOf(options);
  const bool output_is_taken = std::ranges::count(destinations, "-", &Destination::file) > 0;
  const bool is_coloured = WantsColour(output_is_taken ? STDERR_FILENO : STDOUT_FILENO);
  (output_is_taken ? std::cerr : std::cout)
      << Render(json, is_coloured ? Format::kColouredText : Format::kText, options.verbose)
      << std::flush;
  for (const Destination& destination : destinations) {
    const std::string rendering = Render(json, destination.format, options.verbose);
    if (destination.file == "-") {
      std::cout << rendering << std::flush;
    } else {
      hosts::WriteFile(destination.file, rendering);
    }
  }
  if (!std::cout) throw InputError("cannot write to standard output");
}

int Conclude(const Options& options, Report report, const std::optional<fs::path>& folder,
             const std::string& replay_arguments) {
  for (Counterexample& counterexample : report.counterexamples) {
    // The verdict matters more than the file, and the report holds the case as well.
    try {
      if (folder) saved::SaveCounterexample(counterexample, *folder, replay_arguments);
    } catch (const InputError& error) {
      std::cerr << "qverify: a counterexample was not saved: " << Printable(error.what()) << "\n";
    }
  }
  try {
    if (options.baseline && !report.interrupted)
      report.regressions = RegressionsIn(reports::Json(report), options);
  } catch (const InputError&) {
    Emit(options, reports::Json(report));
    throw;
  }
  Emit(options, reports::Json(report));
  if (report.verdict() == Verdict::kPass) return kExitPass;
  if (report.verdict() == Verdict::kFail) return kExitFail;
  if (report.interrupted) return kExitBySignal + InterruptSignal();
  return report.bad_dumps.empty() ? kExitNothingChecked : kExitBadInput;
}

}  // namespace qverify::cli
