#include "core/report/report.h"

#include <algorithm>
#include <string_view>

namespace qverify {
namespace {

std::set<std::string_view> CheckedOps(const Report& report) {
  std::set<std::string_view> ops;
  for (const ResultRow& row : report.results) {
    if (row.cases.checked() > 0) ops.insert(row.op);
  }
  if (report.RunsCases()) return ops;
  for (const Benchmark& benchmark : report.Own<Benchmarks>()) {
    if (benchmark.status != Benchmark::Status::kSkipped) ops.insert(benchmark.op);
  }
  return ops;
}

}  // namespace

void Report::Add(const Report& other) {
  *this += other;
  AppendAll(other.notes, notes);
  AppendAll(other.unjudged, unjudged);
  AppendAll(other.scope, scope);
  interrupted = interrupted || other.interrupted;
}

std::vector<std::string> Report::UncheckedOps() const {
  const std::set<std::string_view> checked = CheckedOps(*this);
  std::vector<std::string> unchecked = required_ops;
  std::erase_if(unchecked, [&](const std::string& op) { return checked.contains(op); });
  return unchecked;
}

Verdict Report::verdict() const {
  const bool benchmark_failed =
      std::ranges::count(Own<Benchmarks>(), Benchmark::Status::kFailed, &Benchmark::status) > 0;
  const bool has_stale_waiver = std::ranges::any_of(waivers, &WaiverRow::stale);
  const bool nothing_fits = std::ranges::any_of(
      Own<Identifications>().operators,
      [](const Identification& of) { return of.nearest_checked > 0 && !of.fits(); });
  if (Cases().failed > 0 || !Own<Identifications>().misfits.empty() || benchmark_failed ||
      has_stale_waiver || nothing_fits || !exits.empty() || !regressions.empty())
    return Verdict::kFail;
  const bool checked_enough = !CheckedOps(*this).empty() && UncheckedOps().empty() &&
                              unjudged.empty() &&
                              std::ranges::all_of(requirements, &RequirementRow::met) &&
                              std::ranges::none_of(Own<Proofs>(), &Proof::HasGaps);
  return checked_enough && !interrupted && bad_dumps.empty() ? Verdict::kPass
                                                             : Verdict::kInconclusive;
}

}  // namespace qverify
