#include <fmt/ranges.h>

#include <algorithm>

#include "reports/sections/sections.h"

namespace qverify::reports {
namespace {

void AddSides(const Node& comparison, Page& page) {
  std::vector<Cells> rows = {{"implementation", "worst error", "mean error", "throughput"}};
  for (const Node& side : ListAt(comparison, "implementations")) {
    const auto error = [&](const char* key) -> std::string {
      if (!side.contains("error")) return "-";
      return side.at("error").at(key).is_null()
                 ? "inf"
                 : fmt::format("{:.6f}", RealAt(side.at("error"), key));
    };
    rows.push_back({TextAt(side, "name"), error("worst"), error("mean"), ThroughputText(side)});
  }
  page.Table(rows, "<>><", 2);
}

std::string DifferencesText(const Node& pair) {
  const std::string elements = Plural(CountAt(pair, "elements"), "element");
  const size_t differing = CountAt(pair, "differing");
  if (differing == 0) return fmt::format("none of {} differs", elements);
  std::vector<std::string> bars;
  bars.reserve(MembersAt(pair, "histogram").size());
  for (const auto& [difference, count] : MembersAt(pair, "histogram"))
    bars.push_back(fmt::format("{} by {}", CountOf(count), difference));
  return fmt::format("{} of {} {} ({:.3g}%): {}", differing, elements,
                     differing == 1 ? "differs" : "differ", 100 * RealAt(pair, "share"),
                     fmt::join(bars, ", "));
}

}  // namespace

std::string ThroughputText(const Node& timed) {
  if (!timed.contains("throughput")) return "-";
  const Node& throughput = timed.at("throughput");
  return RateText(RealAt(throughput, "rate"), TextAt(throughput, "unit")) +
         (FlagAt(throughput, "includes_pipe") ? ", including the pipe" : "");
}

void AddComparisons(const Node& report, Page& page) {
  for (const Node& comparison : ListAt(report, "comparisons")) {
    const Node::array_t& pairs = ListAt(comparison, "pairs");
    if (std::ranges::none_of(pairs, [](const Node& pair) { return CountAt(pair, "elements") > 0; }))
      continue;
    const std::string layer = TextAt(comparison, "layer");
    page.Heading((layer.empty() ? "" : layer + ": ") + TextAt(comparison, "op"));
    for (const Node& pair : pairs)
      page.Line("  From {} to {}, {}", TextAt(pair, "first"), TextAt(pair, "second"),
                DifferencesText(pair));
    AddSides(comparison, page);
    page.Draw(Chart::kComparison, comparison);
  }
  page.Gap();
  page.Line(
      "Differences are in codes, or in a float's last place. Errors are in steps from the "
      "real-number result.");
}

}  // namespace qverify::reports
