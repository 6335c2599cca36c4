#include "tools/cli/output.h"

#include <fmt/format.h>
#include <unistd.h>

#include <cstdlib>
#include <iostream>

#include "core/input_error.h"
#include "core/interrupt.h"
#include "core/text.h"
#include "reports/baseline.h"
#include "reports/json.h"
#include "reports/render.h"
#include "tools/cli/destinations.h"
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
  hosts::WriteFile(path, text);
  return saved::AsArgument(path);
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
