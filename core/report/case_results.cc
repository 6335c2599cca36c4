#include "core/report/case_results.h"

#include <algorithm>
#include <array>
#include <functional>
#include <ranges>
#include <tuple>

#include "core/operator.h"
#include "core/profile.h"

namespace qverify {

std::string_view Name(FailureKind kind) {
  constexpr std::array<std::string_view, 8> kNames = {
      "wrong", "error", "crash", "hang", "malformed", "memory", "accepted-invalid", "inconsistent"};
  return kNames[static_cast<size_t>(kind)];
}

ResultRow& ResultRow::operator+=(const ResultRow& other) {
  cases += other.cases;
  clampable += other.clampable;
  clamped += other.clamped;
  if (other.error) {
    const ErrorSummary before = error.value_or(ErrorSummary{});
    const auto worst = std::max(std::tie(before.bound, before.bound_at),
                                std::tie(other.error->bound, other.error->bound_at));
    error = {std::get<0>(worst), std::max(before.seen, other.error->seen), {}, std::get<1>(worst)};
    std::ranges::transform(before.histogram, other.error->histogram, error->histogram.begin(),
                           std::plus());
  }
  for (const auto& [name, own] : other.by_implementation) by_implementation[name] += own;
  return *this;
}

ResultRow& CaseResults::Row(const std::string& op, const std::string& profile) {
  const auto place = [](const ResultRow& row) {
    return std::tuple(std::ranges::find(AllOperators(), row.op, &Operator::name),
                      std::string_view(row.op), std::string_view(row.profile));
  };
  const ResultRow wanted = {op, profile};
  const auto found = std::ranges::lower_bound(results, place(wanted), {}, place);
  if (found != results.end() && place(*found) == place(wanted)) return *found;
  return *results.insert(found, wanted);
}

void CaseResults::AddDefects(std::string_view names) {
  for (const auto name : std::views::split(names, kBetweenDefects))
    defects.emplace(name.begin(), name.end());
}

CaseResults& CaseResults::operator+=(const CaseResults& other) {
  for (const ResultRow& row : other.results) Row(row.op, row.profile) += row;
  elements += other.elements;
  for (const auto& [reason, count] : other.skips) skips[reason] += count;
  defects.insert(other.defects.begin(), other.defects.end());
  for (const CoverageRow& row : other.coverage) {
    const auto key = [](const CoverageRow& of) { return std::tie(of.op, of.trait, of.value); };
    const auto found = std::ranges::find(coverage, key(row), key);
    if (found == coverage.end()) {
      coverage.push_back(row);
    } else {
      found->cases += row.cases;
    }
  }
  for (const WaiverRow& row : other.waivers) {
    const auto found = std::ranges::find(waivers, row.where, &WaiverRow::where);
    if (found == waivers.end()) {
      waivers.push_back(row);
    } else {
      found->matched += row.matched;
      found->waived += row.waived;
      for (const Failure& failure : row.excused) found->Excuse(failure);
      found->stale = (found->stale || row.stale) && found->waived == 0;
    }
  }
  AppendAll(other.implementations, implementations);
  AppendAll(other.failures, failures);
  AppendAll(other.counterexamples, counterexamples);
  AppendAll(other.exits, exits);
  AppendAll(other.requirements, requirements);
  AppendAll(other.limits, limits);
  is_of_outside = is_of_outside || other.is_of_outside;
  return *this;
}

void CaseResults::SettleRequirements() {
  using enum RequirementRow::Lapses;
  std::erase_if(requirements, [&](const RequirementRow& row) {
    if (row.lapses == kIfOpWasNotChecked) return row.checked == 0;
    return row.lapses == kIfAnythingWasChecked && Cases().checked() > 0;
  });
}

CaseCounts CaseResults::Cases() const {
  CaseCounts counts;
  for (const ResultRow& row : results) counts += row.cases;
  return counts;
}

void WaiverRow::Excuse(const Failure& failure) {
  constexpr size_t kMostListed = 100;
  // By length first, so that case 9 precedes case 10.
  const auto place = [](const Failure& of) {
    return std::pair(of.where.size(), std::string_view(of.where));
  };
  excused.insert(std::ranges::upper_bound(excused, place(failure), {}, place), failure);
  if (excused.size() > kMostListed) excused.pop_back();
}

}  // namespace qverify
