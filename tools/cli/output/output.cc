#include "tools/cli/output/output.h"

#include <fmt/format.h>
#include <unistd.h>

#include <cstdlib>
#include <iostream>

#include "core/input_error.h"
#include "core/support/input_files.h"
#include "core/support/interrupt.h"
#include "reports/baseline.h"
#include "reports/json.h"
#include "reports/render.h"
#include "tools/cli/output/destinations.h"
#include "tools/cli/output/failure_files.h"
#include "tools/cli/output/files.h"
#include "tools/cli/output/saved_reports.h"
#include "tools/hosts/files.h"
#include "tools/saved/counterexample_file.h"

namespace qverify::cli {
namespace {

namespace fs = std::filesystem;
using reports::Format;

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
  if (!InputFileAt(path)) hosts::ReplaceFile(path, text);
  NoteInputFile(path);
  return saved::AsArgument(path);
}

std::vector<std::string> RegressionsIn(const std::string& json, const Options& options) {
  if (!options.baseline) return {};
  return Within("--baseline", [&] {
    return reports::Regressions(json, ReadReportText(*options.baseline), options.max_loss);
  });
}

void Emit(const Options& options, const std::string& json) {
  const std::vector<Destination> destinations = DestinationsOf(options);
  const bool output_is_taken = std::ranges::count(destinations, "-", &Destination::file) > 0;
  const bool is_coloured = WantsColour(output_is_taken ? STDERR_FILENO : STDOUT_FILENO);
  for (const Destination& destination : destinations) {
    try {
      WriteOutput(destination.file, Render(json, destination.format, options.verbose));
    } catch (const std::exception& error) {
      ReportLostOutput(fmt::format("{}: {}", destination.flag, error.what()));
    }
  }
  Show(output_is_taken ? std::cerr : std::cout,
       Render(json, is_coloured ? Format::kColouredText : Format::kText, options.verbose));
}

int Conclude(const RunOptions& options, Report report, const std::string& replay_arguments) {
  if (const std::optional<fs::path> folder = options.FailuresFolder())
    SaveFailures(options, *folder, replay_arguments, WholeCommand(options), report);
  return Publish(options, std::move(report));
}

int Publish(const Options& options, Report report) {
  try {
    if (options.baseline && !report.interrupted)
      report.regressions = RegressionsIn(reports::Json(report), options);
  } catch (const InputError& error) {
    ReportLostOutput(error.what());
    report.unjudged.emplace_back("it was not compared with the baseline");
  }
  Emit(options, reports::Json(report));
  if (report.verdict() == Verdict::kPass) return kExitPass;
  if (report.verdict() == Verdict::kFail) return kExitFail;
  if (report.interrupted) return kExitBySignal + InterruptSignal();
  return report.bad_dumps.empty() ? kExitNothingChecked : kExitBadInput;
}

}  // namespace qverify::cli
