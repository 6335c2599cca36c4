#include "core/report.h"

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
  for (const Benchmark& benchmark : report.benchmarks) {
    if (benchmark.outcome != Benchmark::Outcome::kSkipped) ops.insert(benchmark.op);
  }
  return ops;
}

}  // namespace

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
      std::ranges::count(benchmarks, Benchmark::Outcome::kFailed, &Benchmark::outcome) > 0;
  if (Cases().failed > 0 || benchmark_failed) return Verdict::kFail;
  if (CheckedOps(*this).empty() || !UncheckedOps().empty()) return Verdict::kInconclusive;
  return Verdict::kPass;
}

}  // namespace qverify
