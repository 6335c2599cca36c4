// What was covered and what was not: traits, learned limits, waivers and requirements.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>

#include "reports/sections.h"

namespace qverify::reports {
namespace {

constexpr size_t kMostGapsShown = 8;

// The rows of one trait of one operator.
using TraitRows = std::span<const CoverageRow>;

std::vector<TraitRows> ByTrait(const Report& report, const std::string& op) {
  std::vector<TraitRows> traits;
  for (const CoverageRow& row : report.coverage) {
    if (row.op != op) continue;
    if (traits.empty() || traits.back().front().trait != row.trait) {
      traits.emplace_back(&row, 1);
    } else {
      traits.back() = {traits.back().data(), traits.back().size() + 1};
    }
  }
  return traits;
}

std::vector<std::string> CheckedOps(const Report& report) {
  std::vector<std::string> ops;
  for (const ResultRow& row : report.results) {
    if (row.cases.checked() > 0 && std::ranges::count(ops, row.op) == 0) ops.push_back(row.op);
  }
  return ops;
}

void AddCoverageTable(const Report& report, const std::string& op, Page& page) {
  std::vector<Cells> table;
  for (const TraitRows rows : ByTrait(report, op)) {
    std::vector<std::string> values;
    for (const CoverageRow& row : rows) {
      const std::string skipped =
          row.cases.skipped > 0 ? fmt::format(" ({})", row.cases.skipped) : "";
      values.push_back(fmt::format("{}: {}{}", row.value, row.cases.checked(), skipped));
    }
    table.push_back({rows.front().trait, fmt::format("{}", fmt::join(values, ", "))});
  }
  page.Gap();
  page.Line("Checked (and skipped) cases of {}, by trait:", op);
  page.Table(table, "<<", 2);
}

// By whichever list is shorter, such as "input: only int8" or "output: not int64". Empty if every
// value was checked.
std::string GapText(TraitRows rows) {
  std::vector<std::string_view> checked;
  std::vector<std::string_view> unchecked;
  for (const CoverageRow& row : rows)
    (row.cases.checked() > 0 ? checked : unchecked).push_back(row.value);
  if (unchecked.empty() || checked.empty()) return "";
  const bool by_checked = checked.size() <= unchecked.size();
  return fmt::format("{}: {} {}", rows.front().trait, by_checked ? "only" : "not",
                     fmt::join(by_checked ? checked : unchecked, ", "));
}

void AddGaps(const Report& report, const std::string& op, std::string_view verb, Page& page) {
  std::vector<std::string> gaps;
  for (const TraitRows rows : ByTrait(report, op)) {
    if (std::string gap = GapText(rows); !gap.empty()) gaps.push_back(std::move(gap));
  }
  if (gaps.empty()) return;
  const size_t more = gaps.size() - std::min(gaps.size(), kMostGapsShown);
  gaps.resize(gaps.size() - more);
  page.Line("{} in {}: {}{}", verb, op, fmt::join(gaps, "; "),
            more > 0 ? fmt::format("; --verbose has {} more", more) : "");
}

void AddLimits(const Report& report, Page& page) {
  page.Gap();
  for (const LimitRow& limit : report.limits) {
    page.Line("Learned that it refuses {} {}", limit.op,
              limit.refused.empty() ? "altogether" : "when " + ConditionText(limit.refused));
  }
}

}  // namespace

void AddCoverage(const Report& report, bool verbose, Page& page) {
  if (verbose) AddLimits(report, page);
  page.Gap();
  for (const std::string& op : CheckedOps(report)) {
    if (verbose) {
      AddCoverageTable(report, op, page);
    } else if (report.is_of_outside) {
      AddGaps(report, op, "Covered", page);
    }
  }
}

void AddUnprobed(const Report& report, bool verbose, Page& page) {
  page.Gap();
  for (const std::string& op : CheckedOps(report))
    verbose ? AddCoverageTable(report, op, page) : AddGaps(report, op, "Probed", page);
}

void AddWaiversAndRequirements(const Report& report, Page& page) {
  page.Gap();
  for (const WaiverRow& row : report.waivers) {
    if (row.waived > 0)
      page.Line("Waived {} of {} cases of {} ({}): {}", row.waived, row.matched, row.op, row.where,
                row.reason);
    if (!row.stale) continue;
    page.Line("FAIL the waiver at {} no longer fires: {}. Remove it.", row.where,
              row.matched == 0 ? "no case met its condition"
                               : fmt::format("none of its {} cases needed it", row.matched));
  }
  for (const RequirementRow& row : report.requirements) {
    if (row.met()) continue;
    page.Line("Too few cases of {}{}: {} were checked, and {} needs {}", row.op,
              row.when.empty() ? "" : " where " + ConditionText(row.when), row.checked, row.where,
              row.needed);
  }
  for (const std::string& note : report.notes) page.Line("{}", note);
}

}  // namespace qverify::reports
