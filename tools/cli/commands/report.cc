#include "core/input_error.h"
#include "reports/baseline.h"
#include "reports/read.h"
#include "reports/render.h"
#include "tools/cli/commands/commands.h"
#include "tools/cli/output/output.h"
#include "tools/cli/output/saved_reports.h"

namespace qverify::cli {
namespace {

// Rendering succeeds whatever the report says. Only a baseline makes this a check.
int RunReport(const Options& options) {
  const std::string& file = options.files.front();
  const std::string saved = ReadReportText(file);
  Within(file, [&] { reports::Render(saved, reports::Format::kText, options.verbose); });
  const std::vector<std::string> lost = RegressionsIn(saved, options);
  Emit(options, lost.empty() ? saved : reports::WithRegressions(saved, lost));
  if (!options.baseline) return kExitPass;
  const std::string verdict = reports::TextAt(reports::ReadReport(saved), "verdict");
  if (!lost.empty() || verdict == "fail") return kExitFail;
  return verdict == "pass" ? kExitPass : kExitNothingChecked;
}

}  // namespace

void DeclareReport(CommandLine& line) {
  auto [options, flags] = line.Add("report", "Render a saved JSON report", RunReport);
  flags.Words("FILE", options.files, "What --json wrote; - is standard input", Arity::kOne)
      .Verbose("As for the report's own command")
      .Baseline()
      .Renderings()
      .Examples(R"(
  qverify report check.json --html check.html
  qverify report today.json --baseline last-week.json)");
}

}  // namespace qverify::cli
