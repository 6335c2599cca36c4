#include <algorithm>
#include <cmath>
#include <functional>
#include <map>

#include "reports/sections.h"

namespace qverify::reports {
namespace {

using Rows = std::vector<const Benchmark*>;

// One that has no cell in any row is left out.
struct Column {
  std::string title;
  char alignment;
  std::function<std::string(const Benchmark&)> cell;
};

std::string Billions(double rate) {
  return fmt::format("{:.{}f}", rate / 1e9, rate < 1e10 ? 2 : 1);
}
std::string Percent(double share) { return fmt::format("{:.0f}%", 100 * share); }
std::string Times(double ratio) { return fmt::format("{:.2f}x", ratio); }

std::string PeerCell(const Benchmark& row, const std::string& name) {
  const auto found = row.peers.find(name);
  return found == row.peers.end() ? "" : Billions(found->second.rate);
}

std::vector<Column> ColumnsOf(const Rows& rows) {
  using Row = const Benchmark&;
  std::vector<Column> columns = {
      {"benchmark", '<', [](Row row) { return row.name; }},
      {"profile", '<', [](Row row) { return row.profile; }},
      {"G " + rows.front()->unit, '>', [](Row row) { return Billions(row.rate); }},
      {"spread", '>', [](Row row) { return Percent(row.spread); }},
      {"of limit", '>',
       [](Row row) { return row.limit ? Percent(row.rate / row.limit->rate) : ""; }},
      {"threaded", '>',
       [](Row row) { return row.threaded ? Times(row.threaded->rate / row.rate) : ""; }}};
  for (const Benchmark* each : rows) {
    for (const auto& peer : each->peers) {
      const std::string& name = peer.first;
      if (std::ranges::count(columns, name, &Column::title) != 0) continue;
      columns.push_back({name, '>', [name](Row row) { return PeerCell(row, name); }});
    }
  }
  columns.push_back({"ratio", '>', [](Row row) {
                       const std::optional<double> ratio = row.ratio();
                       return ratio ? Times(*ratio) : "";
                     }});
  columns.push_back({"shape", '<', [](Row row) { return row.shape; }});
  columns.push_back({"strategy", '<', [](Row row) { return row.strategy; }});
  return columns;
}

void AddTable(const Rows& rows, Page& page) {
  std::vector<Cells> table(rows.size() + 1);
  std::string alignments;
  for (const Column& column : ColumnsOf(rows)) {
    const auto is_empty = [&](const Benchmark* row) { return column.cell(*row).empty(); };
    if (std::ranges::all_of(rows, is_empty)) continue;
    alignments += column.alignment;
    table.front().push_back(column.title);
    for (size_t i = 0; i < rows.size(); ++i) {
      table[i + 1].push_back(is_empty(rows[i]) ? "-" : column.cell(*rows[i]));
    }
  }
  page.Gap();
  page.Table(table, alignments);
  page.Gap();
}

void AddMeanRatio(const Rows& rows, Page& page) {
  double logarithms = 0;
  int count = 0;
  for (const Benchmark* row : rows) {
    const std::optional<double> ratio = row->ratio();
    if (!ratio) continue;
    logarithms += std::log(*ratio);
    ++count;
  }
  if (count < 2) return;
  page.Line("The geometric mean of {} ratios is {}.", count, Times(std::exp(logarithms / count)));
}

void AddLayerNotes(const Benchmark& layer, Page& page) {
  if (!layer.dot_product) return;
  page.Line("Convolutions run on the dot-product path, {}.",
            *layer.dot_product ? "with the target's 8-bit dot-product instruction"
                               : "which this target builds from 16-bit products");
  if (layer.limit)
    page.Line("Their limit is a peak of {}.", RateText(layer.limit->rate, layer.unit));
}

void AddOverheads(const Report& report, Page& page) {
  std::map<std::string, std::vector<double>> overheads;
  for (const Benchmark& benchmark : report.benchmarks) {
    for (const auto& [name, peer] : benchmark.peers) {
      if (peer.overhead) overheads[name].push_back(1e6 * *peer.overhead);
    }
  }
  for (const auto& [name, microseconds] : overheads) {
    const auto [least, most] = std::ranges::minmax(microseconds);
    page.Line("A call of {} has an overhead of {:.1f} to {:.1f} us, which is not counted.", name,
              least, most);
  }
}

}  // namespace

std::string RateText(double rate, const std::string& unit) {
  if (rate < 1e5) return fmt::format("{:.0f} {}", rate, unit);
  if (rate < 1e8) return fmt::format("{:.3g} M {}", rate / 1e6, unit);
  return fmt::format("{} G {}", Billions(rate), unit);
}

void AddBenchmarks(const Report& report, Page& page) {
  if (report.benchmarks.empty()) return;
  std::map<std::string, Rows> by_unit;
  for (const Benchmark& benchmark : report.benchmarks) {
    if (benchmark.outcome != Benchmark::Outcome::kTimed) continue;
    by_unit[benchmark.unit].push_back(&benchmark);
  }
  page.Line("One thread of {}. Rates are of the fastest round; spread is the median's distance.",
            report.benchmarks.front().target);
  for (const auto& [unit, rows] : by_unit) {
    AddTable(rows, page);
    AddMeanRatio(rows, page);
    AddLayerNotes(*rows.front(), page);
  }
  AddOverheads(report, page);
  page.Gap();
  for (const Benchmark& benchmark : report.benchmarks) {
    if (benchmark.outcome != Benchmark::Outcome::kSkipped) continue;
    page.Line("Skipped {}: {}", benchmark.name, benchmark.message);
  }
}

}  // namespace qverify::reports
