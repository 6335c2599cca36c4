#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "reports/sections.h"

namespace qverify::reports {
namespace {

void AddSides(const Comparison& comparison, Page& page) {
  std::vector<Cells> rows = {{"implementation", "worst error", "mean error", "throughput"}};
  for (const auto& [name, error, throughput] : comparison.sides) {
    const bool is_measured = error.elements > 0;
    rows.push_back({name, is_measured ? fmt::format("{:.6f}", error.worst) : "-",
                    is_measured ? fmt::format("{:.6f}", error.mean()) : "-",
                    ThroughputText(throughput)});
  }
  page.Table(rows, "<>><", 2);
}

}  // namespace

std::string ThroughputText(const std::optional<Throughput>& throughput) {
  if (!throughput) return "-";
  return RateText(throughput->rate, throughput->unit + "/s") +
         (throughput->includes_pipe ? ", including the pipe" : "");
}

std::string DifferencesText(const Histogram& differences) {
  const size_t differing = differences.differing();
  if (differing == 0) return fmt::format("none of {} elements differs", differences.elements);
  std::vector<std::string> bars;
  bars.reserve(differences.histogram.size());
  for (const auto& [key, count] : differences.histogram)
    bars.push_back(fmt::format("{} by {}", count, DifferenceText(key)));
  return fmt::format(
      "{} of {} elements differ ({:.3g}%): {}", differing, differences.elements,
      100 * static_cast<double>(differing) / static_cast<double>(differences.elements),
      fmt::join(bars, ", "));
}

void AddComparisons(const Report& report, Page& page) {
  for (const Comparison& comparison : report.comparisons) {
    const auto was_compared = [](const Comparison::Pair& pair) {
      return pair.differences.elements > 0;
    };
    if (std::ranges::none_of(comparison.pairs, was_compared)) continue;
    page.Gap();
    page.Line("{}{}{}", comparison.layer, comparison.layer.empty() ? "" : ": ", comparison.op);
    for (const Comparison::Pair& pair : comparison.pairs) {
      page.Line("  From {} to {}, {}", comparison.sides[pair.first].name,
                comparison.sides[pair.second].name, DifferencesText(pair.differences));
    }
    AddSides(comparison, page);
  }
  page.Gap();
  page.Line(
      "Differences are in codes, or in a float's last place. Errors are in steps from the "
      "real-number result.");
}

}  // namespace qverify::reports
