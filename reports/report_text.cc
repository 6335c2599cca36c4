#include <fmt/ranges.h>

#include <algorithm>
#include <functional>

#include "core/text.h"
#include "reports/page.h"
#include "reports/sections.h"
#include "reports/terminal.h"

namespace qverify::reports {
namespace {

constexpr size_t kMostSkipsShown = 4;

void AddHeading(const Report& report, Page& page) {
  const std::string seed = report.seed ? fmt::format(" (seed {})", *report.seed) : "";
  if (report.implementations.empty()) {
    page.Line("Recorded outputs against the reference");
    return;
  }
  // A family such as "highway:" is named once.
  std::vector<std::string_view> names = NamesOf(report.implementations);
  const std::string_view family = names.front().substr(0, names.front().find(':') + 1);
  for (size_t i = 1; i < names.size(); ++i) {
    if (names[i].starts_with(family)) names[i].remove_prefix(family.size());
  }
  page.Line("{} against the reference{}", fmt::join(names, ", "), seed);
  for (const ImplementationRow& row : report.implementations) {
    if (!row.version.empty()) page.Line("{}", row.version);
  }
}

void AddSkips(const Report& report, bool verbose, Page& page) {
  std::vector<std::pair<std::string, size_t>> skips(report.skips.begin(), report.skips.end());
  std::ranges::stable_sort(skips, std::greater(), [](const auto& skip) { return skip.second; });
  const size_t shown = verbose ? skips.size() : std::min(skips.size(), kMostSkipsShown);
  size_t rest = report.Cases().skipped;
  page.Gap();
  for (size_t i = 0; i < shown; ++i) {
    page.Line("Skipped {}: {}", skips[i].second, skips[i].first);
    rest -= skips[i].second;
  }
  if (rest > 0) page.Line("Skipped {} for other reasons, which --verbose lists", rest);
  if (!report.defects.empty()) {
    page.Line("Known defects seen, and allowed by their profiles: {}",
              fmt::join(report.defects, ", "));
  }
}

std::string VerdictText(const Report& report) {
  if (report.verdict() == Verdict::kPass) return "PASS";
  if (report.verdict() == Verdict::kFail) return report.interrupted ? "FAIL (interrupted)" : "FAIL";
  if (report.interrupted) return "INCONCLUSIVE (interrupted)";
  if (!report.bad_dumps.empty()) return "INCONCLUSIVE (a bad dump)";
  if (std::ranges::any_of(report.proofs, &Proof::HasGaps))
    return "INCONCLUSIVE (inputs were left out)";
  const std::vector<std::string> unchecked = report.UncheckedOps();
  if (unchecked.empty() && report.Cases().checked() > 0) return "INCONCLUSIVE (too few cases)";
  if (unchecked.empty()) return "INCONCLUSIVE (nothing was checked)";
  return fmt::format("INCONCLUSIVE (nothing was checked for {})", fmt::join(unchecked, ", "));
}

void AddSummary(const Report& report, Page& page) {
  const CaseCounts cases = report.Cases();
  const ElementCounts& elements = report.elements;
  page.Gap();
  page.Line("Elements: {} exact, {} one of two, {} enclosed, {} undefined", elements.exact,
            elements.either, elements.enclosed, elements.undefined);
  page.Line("{}: {} passed, {} failed, {} skipped", VerdictText(report), cases.passed, cases.failed,
            cases.skipped);
}

void AddBadDumps(const Report& report, bool verbose, Page& page) {
  constexpr size_t kMostShown = 6;
  const size_t count = report.bad_dumps.size();
  const size_t shown = verbose ? count : std::min(count, kMostShown);
  page.Gap();
  for (size_t i = 0; i < shown; ++i) page.Line("BAD DUMP: {}.", report.bad_dumps[i]);
  if (shown < count) page.Line("--verbose shows {} more.", count - shown);
}

std::string IdentifyText(const Report& report, bool verbose) {
  Page page;
  AddIdentifications(report, verbose, page);
  AddBadDumps(report, verbose, page);
  AddUnprobed(report, verbose, page);
  AddCounterexamples(report, page);
  page.Gap();
  for (const std::string& note : report.notes) page.Line("{}", note);
  page.Gap();
  page.Line("{}", report.verdict() == Verdict::kPass ? "IDENTIFIED" : VerdictText(report));
  return page.text();
}

// Of `compare` and `model`.
std::string FindingsText(const Report& report, bool verbose) {
  Page page;
  if (report.model) {
    AddLayers(report, verbose, page);
    AddBadDumps(report, verbose, page);
  } else {
    AddComparisons(report, page);
    AddSkips(report, verbose, page);
  }
  AddCounterexamples(report, page);
  page.Gap();
  for (const std::string& note : report.notes) page.Line("{}", note);
  const CaseCounts cases = report.Cases();
  page.Gap();
  page.Line("{}: {} cases {}, {} {}, {} skipped", VerdictText(report), cases.passed,
            report.model ? "passed" : "agree", cases.failed, report.model ? "failed" : "differ",
            cases.skipped);
  return page.text();
}

std::string ProofText(const Report& report, bool verbose) {
  Page page;
  AddProofs(report, verbose, page);
  AddCounterexamples(report, page);
  AddSkips(report, verbose, page);
  for (const std::string& note : report.notes) page.Line("{}", note);
  const ProofTotals totals = TotalsOf(report.proofs);
  const std::string shard =
      report.shard ? fmt::format(" (shard {}/{})", report.shard->index, report.shard->count) : "";
  page.Gap();
  page.Line("{}{}: {} inputs checked, {} mismatches, {} undefined", VerdictText(report), shard,
            totals.checked, totals.mismatches, totals.undefined);
  return page.text();
}

}  // namespace

std::string Text(const Report& report, bool verbose) {
  if (report.command == "prove") return ProofText(report, verbose);
  if (report.command == "identify") return IdentifyText(report, verbose);
  if (report.command == "compare" || report.model) return FindingsText(report, verbose);
  Page page;
  if (!report.RunsCases()) {
    AddBenchmarks(report, page);
    for (const std::string& note : report.notes) page.Line("{}", note);
    AddFailures(report, verbose, page);
    page.Gap();
    page.Line("{}", report.verdict() == Verdict::kPass
                        ? "PASS: every kernel's outputs were checked before it was timed"
                        : VerdictText(report));
    return page.text();
  }
  AddHeading(report, page);
  AddResults(report, verbose, page);
  AddSkips(report, verbose, page);
  AddCoverage(report, verbose, page);
  AddFailures(report, verbose, page);
  AddWaiversAndRequirements(report, page);
  AddSummary(report, page);
  return page.text();
}

}  // namespace qverify::reports
