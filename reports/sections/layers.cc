// The page of `model`, for the layers of a model that was given no dump.

#include <fmt/ranges.h>

#include <algorithm>
#include <map>

#include "reports/sections/sections.h"

namespace qverify::reports {
namespace {

// A longer table shows only the layers that have weights, and the first few that failed.
constexpr size_t kMostRowsShown = 40;

bool HasFailed(const Node& layer) { return TextAt(layer, "verdict") == "fail"; }

std::string OutputShapeText(const Node& layer) {
  std::string text;
  for (const Node& extent : ListAt(layer.at("shapes"), "y"))
    text += (text.empty() ? "" : "x") + extent.dump();
  return text;
}

std::string ErrorText(const Node& layer) {
  const bool has_bound = layer.contains("bounds") && layer.at("bounds").contains("error");
  return has_bound ? TextAt(layer.at("bounds").at("error"), "text") : "-";
}

std::string AccumulatorText(const Node& layer) {
  if (!layer.contains("accumulator")) return "";
  const Node& range = layer.at("accumulator");
  return fmt::format("{} to {} ({})", range.at("min").dump(), range.at("max").dump(),
                     Plural(CountAt(range, "bits"), "bit"));
}

void AddLayerTable(const Node& report, bool verbose, Page& page) {
  std::vector<const Node*> shown = LayersInOrder(report);
  std::erase_if(shown, [](const Node* layer) { return !layer->contains("checked_under"); });
  const size_t all = shown.size();
  if (!verbose && all > kMostRowsShown) {
    size_t failures = 0;
    std::erase_if(shown, [&](const Node* layer) {
      const bool is_early_failure = HasFailed(*layer) && ++failures <= kMostRowsShown / 4;
      return !layer->at("shapes").contains("w") && !is_early_failure;
    });
  }
  std::vector<Cells> rows = {{"layer", "operator", "verdict", "output", "profile", "error bound",
                              "throughput", "accumulator"}};
  for (const Node* each : shown) {
    const Node& layer = *each;
    rows.push_back({TextAt(layer, "name"), TextAt(layer, "op"),
                    HasFailed(layer) ? "FAIL" : TextAt(layer, "verdict"), OutputShapeText(layer),
                    TextAt(layer, "checked_under"), ErrorText(layer), ThroughputText(layer),
                    AccumulatorText(layer)});
  }
  page.Gap();
  if (!shown.empty()) page.Table(rows, "<<<<<><<");
  if (shown.size() < all)
    page.Line("--verbose shows {}.", Plural(all - shown.size(), "more layer"));
}

void AddPossibleHazards(const Node& report, Page& page) {
  std::map<std::string, std::vector<std::string>> layers;
  for (const Node& layer : ListAt(report, "layers")) {
    for (const auto& [name, hazard] : MembersAt(layer, "hazards")) {
      if (FlagAt(hazard, "possible")) layers[name].push_back(TextAt(layer, "name"));
    }
  }
  for (const auto& [hazard, names] : layers)
    page.Line("Possible, as `bounds` explains: {} in {}", hazard, fmt::join(names, ", "));
}

}  // namespace

std::vector<const Node*> LayersInOrder(const Node& report) {
  std::vector<const Node*> layers;
  for (const char* key : {"layers", "not_covered"}) {
    for (const Node& layer : ListAt(report, key)) layers.push_back(&layer);
  }
  std::ranges::stable_sort(layers, {},
                           [](const Node* layer) { return CountAt(*layer, "position"); });
  return layers;
}

void AddNotCovered(const Node& report, Page& page) {
  std::map<std::string, std::map<std::string, size_t>> by_reason;
  for (const Node& layer : ListAt(report, "not_covered")) {
    const Node::array_t& dumps = ListAt(layer, "dumps");
    if (dumps.empty() || TextAt(dumps.front(), "status") == "absent")
      ++by_reason[TextAt(layer, "why")][TextAt(layer, "kind")];
  }
  for (const auto& [reason, kinds] : by_reason) {
    std::vector<std::string> counts;
    counts.reserve(kinds.size());
    for (const auto& [kind, count] : kinds) counts.push_back(fmt::format("{} {}", count, kind));
    page.Line("{}, since {}: {}",
              reason.ends_with("only moves data") ? "No kernel to check" : "Not covered", reason,
              fmt::join(counts, ", "));
  }
  for (const auto& [reason, count] : MembersAt(report, "skips")) {
    const bool is_gap = !reason.starts_with("not covered") && !reason.ends_with("part of a group");
    if (is_gap) page.Line("Skipped {}: {}", CountOf(count), reason);
  }
}

void AddLayers(const Node& report, bool verbose, Page& page) {
  const std::string model = TextAt(report, "model");
  const size_t covered = ListAt(report, "layers").size();
  const Node::array_t& implementations = ListAt(report, "implementations");
  page.Line(
      "{}: {}, {} that qverify has{}", model.empty() ? "One operator" : model,
      Plural(covered + ListAt(report, "not_covered").size(), "layer"),
      Plural(covered, "of them an operator", "of them operators"),
      implementations.empty() ? "" : "; checked on " + TextAt(implementations.front(), "name"));
  AddLayerTable(report, verbose, page);
  page.Gap();
  AddNotCovered(report, page);
  AddPossibleHazards(report, page);
}

}  // namespace qverify::reports
