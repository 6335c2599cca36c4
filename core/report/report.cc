#include "core/report/report.h"

#include <algorithm>
#include <array>
#include <functional>
#include <string_view>
#include <tuple>

#include "core/operator.h"

namespace qverify {
namespace {

template <class T>
void Append(const std::vector<T>& more, std::vector<T>& items) {
  items.insert(items.end(), more.begin(), more.end());
}

std::set<std::string_view> CheckedOps(const Report& report) {
  std::set<std::string_view> ops;
  for (const ResultRow& row : report.results) {
    if (row.cases.checked() > 0) ops.insert(row.op);
  }
  if (report.RunsCases()) return ops;
  for (const Benchmark& benchmark : report.benchmarks) {
    if (benchmark.status != Benchmark::Status::kSkipped) ops.insert(benchmark.op);
  }
  return ops;
}

}  // namespace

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
    error = {std::max(before.bound, other.error->bound), std::max(before.seen, other.error->seen)};
    std::ranges::transform(before.histogram, other.error->histogram, error->histogram.begin(),
                           std::plus());
  }
  for (const auto& [name, own] : other.by_implementation) by_implementation[name] += own;
  return *this;
}

ResultRow& Report::Row(const std::string& op, const std::string& profile) {
  const auto place = [](const ResultRow& row) {
    return std::tuple(std::ranges::find(AllOperators(), row.op, &Operator::name),
                      std::string_view(row.op), std::string_view(row.profile));
  };
  const ResultRow wanted = {op, profile};
  const auto found = std::ranges::lower_bound(results, place(wanted), {}, place);
  if (found != results.end() && place(*found) == place(wanted)) return *found;
  return *results.insert(found, wanted);
}

void Report::Add(const Report& other) {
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
      found->stale = (found->stale || row.stale) && found->waived == 0;
    }
  }
  Append(other.implementations, implementations);
  Append(other.failures, failures);
  Append(other.counterexamples, counterexamples);
  Append(other.exits, exits);
  Append(other.requirements, requirements);
  Append(other.limits, limits);
  Append(other.notes, notes);
  Append(other.proofs, proofs);
  Append(other.unjudged, unjudged);
  Append(other.scope, scope);
  is_of_outside = is_of_outside || other.is_of_outside;
  interrupted = interrupted || other.interrupted;
}

void Report::SettleRequirements() {
  using enum RequirementRow::Lapses;
  std::erase_if(requirements, [&](const RequirementRow& row) {
    if (row.lapses == kIfOpWasNotChecked) return row.checked == 0;
    return row.lapses == kIfAnythingWasChecked && Cases().checked() > 0;
  });
}

CaseCounts Report::Cases() const {
  CaseCounts counts;
  for (const ResultRow& row : results) counts += row.cases;
  return counts;
}

std::vector<std::string> Report::UncheckedOps() const {
  const std::set<std::string_view> checked = CheckedOps(*this);
  std::vector<std::string> unchecked = required_ops;
  std::erase_if(unchecked, [&](const std::string& op) { return checked.contains(op); });
  return unchecked;
}

Verdict Report::verdict() const {
  const bool benchmark_failed =
      std::ranges::count(benchmarks, Benchmark::Status::kFailed, &Benchmark::status) > 0;
  const bool has_stale_waiver = std::ranges::any_of(waivers, &WaiverRow::stale);
  const bool nothing_fits = std::ranges::any_of(identifications, [](const Identification& of) {
    return of.nearest_checked > 0 && !of.fits();
  });
  if (Cases().failed > 0 || benchmark_failed || has_stale_waiver || nothing_fits ||
      !exits.empty() || !regressions.empty())
    return Verdict::kFail;
  const bool checked_enough = !CheckedOps(*this).empty() && UncheckedOps().empty() &&
                              unjudged.empty() &&
                              std::ranges::all_of(requirements, &RequirementRow::met) &&
                              std::ranges::none_of(proofs, &Proof::HasGaps);
  return checked_enough && !interrupted && bad_dumps.empty() ? Verdict::kPass
                                                             : Verdict::kInconclusive;
}

}  // namespace qverify
