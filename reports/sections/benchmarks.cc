#include <algorithm>
#include <cmath>
#include <functional>
#include <map>

#include "reports/sections/sections.h"

namespace qverify::reports {
namespace {

using Benchmarks = std::vector<const Node*>;

// One that has no cell in any row is left out.
struct Column {
  std::string title;
  char alignment;
  std::function<std::string(const Node&)> cell;
};

std::string Billions(double rate) {
  if (rate < 1e7) return fmt::format("{:.2g}", rate / 1e9);
  return fmt::format("{:.{}f}", rate / 1e9, rate < 1e10 ? 2 : 1);
}
std::string Percent(double share) { return fmt::format("{:.0f}%", 100 * share); }
std::string Times(double ratio) { return fmt::format("{:.{}f}x", ratio, ratio < 0.2 ? 3 : 2); }

bool IsWrong(const Node& row, const std::string& peer) {
  const Node::object_t& details = MembersAt(row, "peer_details");
  return details.count(peer) > 0 && FlagAt(details.at(peer), "wrong");
}

bool HasWrongPeer(const Node* row) {
  return std::ranges::any_of(MembersAt(*row, "peers"),
                             [&](const auto& peer) { return IsWrong(*row, peer.first); });
}

std::string PeerCell(const Node& row, const std::string& name) {
  if (!row.at("peers").contains(name)) return "";
  return (IsWrong(row, name) ? "*" : "") + Billions(row.at("peers").at(name));
}

std::string RatioCell(const Node& node, const char* key) {
  return node.contains(key) ? Times(RealAt(node, key)) : "";
}

Column TextColumn(const char* title, const char* key) {
  return {title, '<', [key](const Node& row) { return TextAt(row, key); }};
}

std::vector<Column> ColumnsOf(const Benchmarks& rows) {
  using Row = const Node&;
  const auto rate = [](Row row) { return RealAt(row, "rate"); };
  std::vector<Column> columns = {
      TextColumn("benchmark", "name"),
      TextColumn("profile", "profile"),
      {"G " + TextAt(*rows.front(), "unit"), '>', [=](Row row) { return Billions(rate(row)); }},
      {"ms", '>',
       [](Row row) {
         return row.contains("seconds") ? fmt::format("{:.4g}", 1e3 * RealAt(row, "seconds")) : "";
       }},
      {"spread", '>', [](Row row) { return Percent(RealAt(row, "spread")); }},
      {"of limit", '>',
       [=](Row row) {
         return row.contains("limit") ? Percent(rate(row) / rate(row.at("limit"))) : "";
       }},
      {"threaded", '>', [=](Row row) {
         return row.contains("threaded") ? Times(rate(row.at("threaded")) / rate(row)) : "";
       }}};
  for (const Node* each : rows) {
    for (const auto& peer : MembersAt(*each, "peers")) {
      const std::string& name = peer.first;
      if (std::ranges::count(columns, name, &Column::title) == 0)
        columns.push_back({name, '>', [name](Row row) { return PeerCell(row, name); }});
    }
  }
  columns.push_back({"ratio", '>', [](Row row) { return RatioCell(row, "ratio"); }});
  if (std::ranges::any_of(rows, HasWrongPeer))
    columns.push_back({"to right", '>', [](Row row) { return RatioCell(row, "right_ratio"); }});
  columns.push_back({"on threads", '>', [](Row row) {
                       return row.contains("threaded") ? RatioCell(row.at("threaded"), "ratio")
                                                       : "";
                     }});
  columns.push_back(TextColumn("shape", "shape"));
  columns.push_back(TextColumn("strategy", "strategy"));
  return columns;
}

void AddBenchmarkTable(const Benchmarks& rows, Page& page) {
  std::vector<Cells> table(rows.size() + 1);
  std::string alignments;
  for (const Column& column : ColumnsOf(rows)) {
    const auto is_empty = [&](const Node* row) { return column.cell(*row).empty(); };
    if (std::ranges::all_of(rows, is_empty)) continue;
    alignments += column.alignment;
    table.front().push_back(column.title);
    for (size_t i = 0; i < rows.size(); ++i)
      table[i + 1].push_back(is_empty(rows[i]) ? "-" : column.cell(*rows[i]));
  }
  page.Gap();
  page.Table(table, alignments);
  page.Gap();
}

void AddMeanRatio(const Benchmarks& rows, const char* key, std::string_view to_whom, Page& page) {
  double logarithms = 0;
  int count = 0;
  for (const Node* row : rows) {
    if (!row->contains(key)) continue;
    logarithms += std::log(RealAt(*row, key));
    ++count;
  }
  if (count < 2) return;
  page.Line("The geometric mean of {} ratios{} is {}.", count, to_whom,
            Times(std::exp(logarithms / count)));
}

void AddMeanRatios(const Benchmarks& rows, Page& page) {
  AddMeanRatio(rows, "ratio", "", page);
  if (std::ranges::none_of(rows, HasWrongPeer)) return;
  page.Line("A peer with a * is wrong: some of its outputs are more than one step from ours.");
  AddMeanRatio(rows, "right_ratio", " to the best right peer", page);
}

void AddLayerNotes(const Node& layer, Page& page) {
  if (!layer.contains("dot_product")) return;
  page.Line("Convolutions run on the dot-product path, {}.",
            FlagAt(layer, "dot_product") ? "with the target's 8-bit dot-product instruction"
                                         : "which this target builds from 16-bit products");
  if (layer.contains("limit"))
    page.Line("Their limit is a peak of {}.",
              RateText(RealAt(layer.at("limit"), "rate"), TextAt(layer, "unit")));
}

void AddOverheads(const Node::array_t& benchmarks, Page& page) {
  std::map<std::string, std::vector<double>> overheads;
  for (const Node& benchmark : benchmarks) {
    for (const auto& [name, peer] : MembersAt(benchmark, "peer_details")) {
      if (peer.contains("overhead")) overheads[name].push_back(1e6 * RealAt(peer, "overhead"));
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

void AddBenchmarks(const Node& report, Page& page) {
  const Node::array_t& benchmarks = ListAt(report, "benchmarks");
  if (benchmarks.empty()) return;
  // The transposed layers, the other layers and the elementwise kernels have a table each.
  std::map<std::string, Benchmarks> tables;
  for (const Node& benchmark : benchmarks) {
    if (!benchmark.contains("rate")) continue;
    const bool is_transposed = TextAt(benchmark, "op").ends_with("transpose");
    tables[TextAt(benchmark, "unit") + (is_transposed ? "" : ", forward")].push_back(&benchmark);
  }
  page.Line("One thread of {}. Rates are of the fastest round; spread is the median's distance.",
            TextAt(benchmarks.front(), "target"));
  for (const auto& [kind, rows] : tables) {
    AddBenchmarkTable(rows, page);
    AddMeanRatios(rows, page);
    AddLayerNotes(*rows.front(), page);
  }
  AddOverheads(benchmarks, page);
  page.Gap();
  for (const Node& benchmark : benchmarks) {
    if (benchmark.contains("skipped"))
      page.Line("Skipped {}: {}", TextAt(benchmark, "name"), TextAt(benchmark, "skipped"));
  }
}

}  // namespace qverify::reports
