#include <algorithm>
#include <set>

#include "reports/sections.h"

namespace qverify::reports {
namespace {

std::string RatioText(const Benchmark& benchmark) {
  return benchmark.ratio ? fmt::format("{:.1f}x", *benchmark.ratio) : "-";
}

Cells BenchmarkCells(const Benchmark& benchmark, const std::set<std::string>& peers) {
  Cells cells = {benchmark.name, benchmark.profile, RateText(benchmark.rate, benchmark.unit),
                 fmt::format("{:.0f}%", 100 * benchmark.spread)};
  for (const std::string& peer : peers) {
    const auto found = benchmark.peers.find(peer);
    cells.push_back(found == benchmark.peers.end() ? "-" : RateText(found->second, benchmark.unit));
  }
  if (!peers.empty()) cells.push_back(RatioText(benchmark));
  return cells;
}

void AddPathNote(const Report& report, Page& page) {
  const auto conv = std::ranges::find_if(report.benchmarks, [](const Benchmark& benchmark) {
    return benchmark.dot_product.has_value();
  });
  if (conv == report.benchmarks.end()) return;
  page.Line("Convolutions run on the dot-product path, {}.",
            *conv->dot_product ? "with the target's 8-bit dot-product instruction"
                               : "which this target builds from 16-bit products");
}

}  // namespace

std::string RateText(double rate, const std::string& unit) {
  const double giga = rate / 1e9;
  return fmt::format("{:.{}f} G {}", giga, giga < 10 ? 2 : 1, unit);
}

void AddBenchmarks(const Report& report, Page& page) {
  if (report.benchmarks.empty()) return;
  std::set<std::string> peers;
  for (const Benchmark& benchmark : report.benchmarks) {
    for (const auto& peer : benchmark.peers) peers.insert(peer.first);
  }
  std::vector<Cells> table = {{"benchmark", "profile", "rate", "spread"}};
  table.front().insert(table.front().end(), peers.begin(), peers.end());
  if (!peers.empty()) table.front().emplace_back("ratio");
  for (const Benchmark& benchmark : report.benchmarks) {
    if (benchmark.outcome != Benchmark::Outcome::kTimed) continue;
    table.push_back(BenchmarkCells(benchmark, peers));
  }
  page.Line("One thread of {}. Rates are of the fastest round; spread is the median's distance.",
            report.benchmarks.front().target);
  AddPathNote(report, page);
  page.Gap();
  page.Table(table, "<<" + std::string(table.front().size() - 2, '>'));
  page.Gap();
  for (const Benchmark& benchmark : report.benchmarks) {
    if (benchmark.outcome != Benchmark::Outcome::kSkipped) continue;
    page.Line("Skipped {}: {}", benchmark.name, benchmark.message);
  }
}

}  // namespace qverify::reports
