// The table of verdicts, error bounds and throughput.

#include <algorithm>
#include <cmath>
#include <utility>

#include "reports/sections/sections.h"

namespace qverify::reports {
namespace {

// Some rows of `results`, added up. Errors differ by profile, so it shows one row's.
struct ResultSum {
  std::string op;
  std::string profile;
  const Node* error = nullptr;
  CaseCounts cases;

  void ShowErrorOf(const Node& row) {
    profile = TextAt(row, "profile");
    error = row.contains("error") ? &row.at("error") : nullptr;
  }
};

std::string VerdictOfCases(const CaseCounts& cases) {
  if (cases.failed > 0) return "FAIL";
  return cases.passed > 0 ? "pass" : "none";
}

// Rounded up, so that a bound stays one.
std::string StepsText(const Node* error, const char* key) {
  if (error == nullptr) return "-";
  return error->at(key).is_null()
             ? "inf"
             : fmt::format("{:.6f}", std::ceil(RealAt(*error, key) * 1e6) / 1e6);
}

const Node* TimedBenchmark(const Node& report, const std::string& op) {
  for (const Node& benchmark : ListAt(report, "benchmarks")) {
    if (TextAt(benchmark, "op") == op && benchmark.contains("rate")) return &benchmark;
  }
  return nullptr;
}

std::vector<ResultSum> SumsOf(const Node& report, bool by_profile) {
  std::vector<ResultSum> sums;
  for (const Node& row : ListAt(report, "results")) {
    const std::string op = TextAt(row, "op");
    if (by_profile || sums.empty() || sums.back().op != op) sums.push_back({op});
    sums.back().cases += CasesAt(row);
    if (by_profile || &row == TellingResult(report, op)) sums.back().ShowErrorOf(row);
  }
  return sums;
}

Cells CellsOfSum(const Node& report, const ResultSum& sum) {
  Cells cells = {sum.op,
                 VerdictOfCases(sum.cases),
                 std::to_string(sum.cases.checked()),
                 std::to_string(sum.cases.skipped),

                 sum.profile.empty() ? "-" : sum.profile,
                 StepsText(sum.error, "bound"),
                 StepsText(sum.error, "seen")};
  if (ListAt(report, "benchmarks").empty()) return cells;
  const Node* timed = TimedBenchmark(report, sum.op);
  const bool has_rate = timed != nullptr && TextAt(*timed, "profile") == sum.profile;
  cells.push_back(has_rate ? RateText(RealAt(*timed, "rate"), TextAt(*timed, "unit")) : "-");
  return cells;
}

void ExplainErrors(const std::vector<ResultSum>& sums, Page& page) {
  // No two roundings add up to more.
  constexpr double kLargestUsualBound = 1.001;
  if (std::ranges::count(sums, nullptr, &ResultSum::error) == std::ssize(sums)) return;
  page.Line(
      "The errors are no tolerance: every output must equal the profile's. They say how far the "
      "profile's own");
  page.Line(
      "rounding can be from the real-number result, and was, in steps between codes of up to 8 "
      "bits.");
  bool is_first = true;
  for (const ResultSum& sum : sums) {
    if (sum.error == nullptr || BoundOf(*sum.error) <= kLargestUsualBound) continue;
    if (std::exchange(is_first, false))
      page.Line(
          "A bound is above one step where the profile itself is that rough, in extreme cases:");
    const std::string where = TextAt(*sum.error, "bound_at");
    page.Line("  {} under {}{}", sum.op, sum.profile,
              where.empty() ? "" : ", most of all where " + where);
  }
}

}  // namespace

std::vector<std::string> OperatorsOf(const Node& report) {
  std::vector<std::string> ops;
  for (const Node& row : ListAt(report, "results")) {
    if (std::ranges::count(ops, TextAt(row, "op")) == 0) ops.push_back(TextAt(row, "op"));
  }
  return ops;
}

// That of the profile which was timed, or else the one with the largest bound.
const Node* TellingResult(const Node& report, const std::string& op) {
  const Node* timed = TimedBenchmark(report, op);
  const auto bound = [](const Node& row) { return BoundOf(row.at("error")); };
  const Node* worst = nullptr;
  for (const Node& row : ListAt(report, "results")) {
    if (TextAt(row, "op") != op) continue;
    if (timed != nullptr && TextAt(row, "profile") == TextAt(*timed, "profile")) return &row;
    if (row.contains("error") && (worst == nullptr || bound(row) > bound(*worst))) worst = &row;
  }
  return worst;
}

void AddResults(const Node& report, bool verbose, Page& page) {
  const size_t rows = ListAt(report, "results").size();
  const Node::array_t& benchmarks = ListAt(report, "benchmarks");
  if (rows == 0) return;
  std::vector<Cells> table = {
      {"operator", "verdict", "cases", "skipped", "profile", "error bound", "largest error"}};
  if (!benchmarks.empty()) table.front().emplace_back("throughput");
  const std::vector<ResultSum> sums = SumsOf(report, verbose);
  for (const ResultSum& sum : sums) table.push_back(CellsOfSum(report, sum));
  page.Gap();
  page.Table(table, std::string("<<>><>><", table.front().size()));
  page.Gap();
  ExplainErrors(sums, page);
  if (!benchmarks.empty())
    page.Line(
        "Throughput is the speed of qverify's own kernels on one thread of {}, with the data in "
        "cache.",
        TextAt(benchmarks.front(), "target"));
  if (table.size() - 1 < rows)
    page.Line(
        "Each verdict covers every profile that ran, and the figures are of the one named. "
        "--verbose has the others.");
}

}  // namespace qverify::reports
