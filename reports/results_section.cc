// The table of verdicts, error bounds and throughput.
#include <algorithm>
#include <cmath>
#include <optional>

#include "reports/sections.h"

namespace qverify::reports {
namespace {

std::string VerdictText(const CaseCounts& cases) {
  if (cases.failed > 0) return "FAIL";
  return cases.passed > 0 ? "pass" : "none";
}

std::string ShareText(size_t part, size_t whole) {
  if (whole == 0) return "-";
  return fmt::format("{:.0f}%", 100.0 * static_cast<double>(part) / static_cast<double>(whole));
}

// Rounded up, so that a bound stays one.
std::string StepsText(double steps) { return fmt::format("{:.6f}", std::ceil(steps * 1e6) / 1e6); }

const Benchmark* TimedBenchmark(const Report& report, const std::string& op) {
  const auto found = std::ranges::find_if(report.benchmarks, [&](const Benchmark& benchmark) {
    return benchmark.op == op && benchmark.outcome == Benchmark::Outcome::kTimed;
  });
  return found == report.benchmarks.end() ? nullptr : &*found;
}

// One operator's rows added up. Errors differ by profile, so the sum shows one profile's: that
// which was timed, or else the one with the largest bound.
ResultRow Summed(const Report& report, const std::string& op) {
  const Benchmark* timed = TimedBenchmark(report, op);
  ResultRow sum = {op};
  for (const ResultRow& row : report.results) {
    if (row.op != op) continue;
    sum.cases += row.cases;
    sum.clampable += row.clampable;
    sum.clamped += row.clamped;
    const bool is_worse = row.error && (!sum.error || row.error->bound > sum.error->bound);
    if (timed != nullptr ? row.profile != timed->profile : !is_worse) continue;
    sum.profile = row.profile;
    sum.error = row.error;
  }
  return sum;
}

std::vector<ResultRow> RowsByOperator(const Report& report) {
  std::vector<ResultRow> rows;
  for (const ResultRow& row : report.results) {
    if (rows.empty() || rows.back().op != row.op) rows.push_back(Summed(report, row.op));
  }
  return rows;
}

Cells RowCells(const Report& report, const ResultRow& row) {
  Cells cells = {row.op,
                 VerdictText(row.cases),
                 std::to_string(row.cases.checked()),
                 std::to_string(row.cases.skipped),
                 ShareText(row.clamped, row.clampable),
                 row.profile.empty() ? "-" : row.profile,
                 row.error ? StepsText(row.error->bound) : "-",
                 row.error ? StepsText(row.error->seen) : "-"};
  if (report.benchmarks.empty()) return cells;
  const Benchmark* timed = TimedBenchmark(report, row.op);
  const bool has_rate = timed != nullptr && timed->profile == row.profile;
  cells.push_back(has_rate ? RateText(timed->rate, timed->unit) : "-");
  return cells;
}

}  // namespace

void AddResults(const Report& report, bool verbose, Page& page) {
  if (report.results.empty()) return;
  std::vector<Cells> table = {
      {"operator", "verdict", "cases", "skipped", "clamped", "under", "error bound", "seen"}};
  if (!report.benchmarks.empty()) table.front().emplace_back("throughput");
  for (const ResultRow& row : verbose ? report.results : RowsByOperator(report)) {
    table.push_back(RowCells(report, row));
  }
  page.Gap();
  page.Table(table, "<<>>><>><");
  page.Gap();
  page.Line(
      "Errors are against the real-number result, in output steps, for codes of up to 8 bits.");
  if (!report.benchmarks.empty()) {
    page.Line("Throughput is on one thread of {}, from cache.", report.benchmarks.front().target);
  }
  if (!verbose && table.size() - 1 < report.results.size()) {
    page.Line("Verdicts cover every profile that ran; --verbose gives each its own row.");
  }
}

}  // namespace qverify::reports
