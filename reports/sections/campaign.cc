#include <algorithm>

#include "reports/sections/sections.h"

namespace qverify::reports {
namespace {

Cells CellsOfTarget(const Node& target, const Node& report) {
  const std::string name = TextAt(target, "name");
  const auto open =
      std::ranges::count_if(ListAt(report.at("campaign"), "findings"), [&](const Node& finding) {
        return TextAt(finding, "target") == name && !FlagAt(finding, "fixed");
      });
  const auto count = [&](const char* key) {
    return CountAt(target, key) > 0 ? std::to_string(CountAt(target, key)) : "-";
  };
  const double seconds = RealAt(target, "seconds");
  const std::string rate =
      seconds > 0 ? fmt::format("{:.0f}", RealAt(target, "executions") / seconds) : "-";
  const bool has_passed = std::ranges::any_of(ListAt(report, "results"), [&](const Node& row) {
    return TextAt(row, "op") == name && CasesAt(row).passed > 0;
  });
  const std::string unless_failed = has_passed ? "pass" : "none";
  return {name,
          open > 0 ? "FAIL" : unless_failed,
          count("executions"),
          rate,
          count("edges"),
          count("corpus"),
          count("peak_megabytes"),
          std::to_string(open)};
}

}  // namespace

// One that is a case is shown as its counterexample.
void AddFuzzFinding(const Node& finding, bool verbose, Page& page) {
  constexpr size_t kMostLogLines = 10;
  if (FlagAt(finding, "fixed") || !finding.contains("replay")) return;
  std::vector<std::string> log = LinesOf(TextAt(finding, "log"));
  if (!verbose) log.resize(std::min(log.size(), kMostLogLines));
  page.Heading(fmt::format("FAIL {}: {}", TextAt(finding, "target"), TextAt(finding, "cause")));
  page.Verbatim(log, "    | ");
  if (FlagAt(finding, "intermittent"))
    page.Line("  It did not fail when it was run again. It stays open until its file is deleted.");
  page.Line("  Saved as {}. To run it again:", TextAt(finding, "file"));
  page.Verbatim({TextAt(finding, "replay")}, "    ");
}

void AddCampaign(const Node& report, bool verbose, Page& page) {
  const Node& campaign = report.at("campaign");
  const Node::array_t& findings = ListAt(campaign, "findings");
  if (!TextAt(campaign, "folder").empty())
    page.Line("The campaign in {}, over all its runs", TextAt(campaign, "folder"));
  std::vector<Cells> rows = {
      {"target", "verdict", "executions", "a second", "edges", "corpus", "peak MB", "findings"}};
  for (const Node& target : ListAt(campaign, "targets"))
    rows.push_back(CellsOfTarget(target, report));
  page.Gap();
  page.Table(rows, "<<>>>>>>");
  AddCounterexamples(report, page);
  for (const Node& finding : findings) AddFuzzFinding(finding, verbose, page);
  page.Gap();
  size_t fixed = 0;
  for (const Node& finding : findings) {
    if (!FlagAt(finding, "fixed")) continue;
    ++fixed;
    if (verbose) page.Line("Fixed: {} ({})", TextAt(finding, "file"), TextAt(finding, "cause"));
  }
  if (fixed > 0 && !verbose) page.Line("Earlier findings that pass now: {}", fixed);
}

}  // namespace qverify::reports
