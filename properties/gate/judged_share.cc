#include "properties/gate/judged_share.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <functional>
#include <string>
#include <vector>

#include "core/operator.h"
#include "properties/probe/limits.h"

namespace qverify {
namespace {

constexpr size_t kMostConditionsNamed = 3;

// Fewer skips than this share a value of some trait by chance.
constexpr size_t kFewestSkipsOfAValue = 3;

// The valid cases that were put to the subject. Each has one value of every trait, so the rows of
// any one trait add up to them.
CaseCounts CasesPutTo(const Report& report, std::string_view op) {
  const auto first = std::ranges::find(report.coverage, op, &CoverageRow::op);
  CaseCounts cases;
  for (const CoverageRow& row : report.coverage) {
    if (row.op == op && row.trait == first->trait) cases += row.cases;
  }
  return cases;
}

// Those, and the draws that gave no case. Invalid cases are in a row without a profile.
CaseCounts DrawsOf(const Report& report, std::string_view op) {
  CaseCounts draws;
  for (const ResultRow& row : report.results) {
    if (row.op == op && !row.profile.empty()) draws += row.cases;
  }
  return draws;
}

// What the probe learned, or else the values of traits with which no case was taken.
std::vector<std::string> ConditionsOfSkips(const Report& report, std::string_view op) {
  std::vector<std::string> conditions;
  for (const LimitRow& limit : report.limits) {
    if (limit.op == op) conditions.push_back(ConditionText(limit.refused));
  }
  if (!conditions.empty()) return conditions;
  std::vector<CoverageRow> rows = report.coverage;
  std::erase_if(rows, [&](const CoverageRow& row) {
    return row.op != op || row.cases.checked() > 0 || row.cases.skipped < kFewestSkipsOfAValue;
  });
  const auto skips = [](const CoverageRow& row) { return row.cases.skipped; };
  std::ranges::stable_sort(rows, std::greater(), skips);
  // Rarer values were most likely skipped along with the commonest one.
  const size_t all = CasesPutTo(report, op).skipped;
  for (const CoverageRow& row : rows) {
    if (4 * skips(row) >= all) conditions.push_back(fmt::format("{} is {}", row.trait, row.value));
  }
  return conditions;
}

std::string SkipsText(const Report& report, std::string_view op) {
  std::vector<std::string> conditions = ConditionsOfSkips(report, op);
  const CaseCounts cases = CasesPutTo(report, op);
  if (conditions.empty())
    return fmt::format("{} of {} cases of {}, by no one trait", cases.skipped, cases.total(), op);
  const size_t more = conditions.size() - std::min(conditions.size(), kMostConditionsNamed);
  conditions.resize(conditions.size() - more);
  if (more > 0)
    conditions.push_back(more == 1 ? "one more limit holds"
                                   : fmt::format("one of {} more limits holds", more));
  return fmt::format("{} when {}", op, fmt::join(conditions, ", or "));
}

std::string ShareText(const CaseCounts& cases, std::string_view what) {
  return fmt::format("only {} of {} {} were judged", cases.checked(), cases.total(), what);
}

}  // namespace

void WeighGeneratedCases(Report& report) {
  std::erase_if(report.limits, [](const LimitRow& limit) { return limit.taken > 0; });
  report.limits = Joined(report.limits);
  std::erase_if(report.unjudged,
                [](const std::string& why) { return why != kNoInvalidCaseWasSent; });
  report.scope.clear();
  std::vector<std::string_view> left_out;
  for (const Operator& op : AllOperators()) {
    const CaseCounts cases = DrawsOf(report, op.name);
    if (cases.total() == 0) continue;
    const bool is_refused = std::ranges::any_of(report.limits, [&](const LimitRow& limit) {
      return limit.op == op.name && limit.refused.empty();
    });
    if (cases.checked() > 0) {
      if (!JudgedEnoughDraws(cases))
        report.unjudged.push_back(ShareText(cases, fmt::format("cases of {}", op.name)));
      if (report.is_of_outside && CasesPutTo(report, op.name).skipped > 0)
        report.scope.push_back("it declined " + SkipsText(report, op.name));
    } else if (is_refused || !report.is_of_outside) {
      left_out.push_back(op.name);
    } else {
      report.unjudged.push_back(fmt::format("nothing was checked for {}", op.name));
    }
  }
  if (!left_out.empty())
    report.scope.push_back(fmt::format("it took no case of {}", fmt::join(left_out, ", ")));
}

void WeighGivenCases(Report& report, bool of_each_operator) {
  CaseCounts asked = report.Cases();
  for (const auto& [reason, count] : report.skips) {
    if (reason.ends_with(kUndeclared) || reason == kInvalidIsNotSent) asked.skipped -= count;
  }
  const auto is_under_half = [](const CaseCounts& cases) {
    return cases.checked() > 0 && cases.checked() < cases.skipped;
  };
  if (is_under_half(asked)) report.unjudged.push_back(ShareText(asked, "cases"));
  for (const Operator& op : AllOperators()) {
    const CaseCounts cases = CasesPutTo(report, op.name);
    if (!of_each_operator || cases.skipped == 0) continue;
    if (is_under_half(cases) && !is_under_half(asked))
      report.unjudged.push_back(ShareText(cases, fmt::format("cases of {}", op.name)));
    report.scope.push_back(cases.checked() == 0 ? fmt::format("it took no case of {}", op.name)
                                                : "skipped " + SkipsText(report, op.name));
  }
}

}  // namespace qverify
