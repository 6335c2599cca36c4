// The page of `model`.

#include <fmt/ranges.h>

#include <algorithm>
#include <map>

#include "reports/sections/sections.h"

namespace qverify::reports {
namespace {

// A table any longer shows only the convolutions, and the layers that did not pass.
constexpr size_t kMostRowsShown = 40;

bool IsCovered(const Node& layer) { return layer.contains("checked_under"); }
bool HasFailed(const Node& layer) { return TextAt(layer, "verdict") == "fail"; }

std::string LayerVerdictText(const Node& layer) {
  // Two dumps may differ here only because they did before.
  const bool dumps_differ =
      layer.contains("difference") && CountAt(layer.at("difference"), "differing") > 0;
  if (HasFailed(layer)) return dumps_differ ? "DIFFERS" : "FAIL";
  if (IsCovered(layer)) return TextAt(layer, "verdict");
  return TextAt(layer, "verdict") == "pass" ? "same" : "not covered";
}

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
  return fmt::format("{} to {} ({} bits)", range.at("min").dump(), range.at("max").dump(),
                     CountAt(range, "bits"));
}

std::string SideText(const Node& layer, size_t side) {
  constexpr size_t kMostNames = 3;
  if (side >= ListAt(layer, "dumps").size()) return "";
  const Node& dump = ListAt(layer, "dumps")[side];
  if (TextAt(dump, "status") == "bad-dump") return "bad dump";
  if (CountAt(dump, "observations") == 0) return "not dumped";
  std::vector<std::string> names = TextsAt(dump, "matches");
  if (names.empty()) return dump.contains("rules") ? "has no name" : "NOTHING FITS";
  std::ranges::stable_partition(
      names, [&](const std::string& name) { return name == TextAt(layer, "checked_under"); });
  if (names.size() <= kMostNames) return fmt::format("{}", fmt::join(names, ", "));
  return fmt::format("{} and {} more", names.front(), names.size() - 1);
}

std::string DifferenceCell(const Node& layer) {
  if (!layer.contains("difference")) return "-";
  return fmt::format("{} of {}", CountAt(layer.at("difference"), "differing"),
                     CountAt(layer.at("difference"), "elements"));
}

Cells CellsOfLayer(const Node& layer, size_t dumps) {
  Cells cells = {TextAt(layer, "name"), TextAt(layer, IsCovered(layer) ? "op" : "kind"),
                 LayerVerdictText(layer)};
  if (dumps == 0)
    cells.insert(cells.end(), {OutputShapeText(layer), TextAt(layer, "checked_under"),
                               ErrorText(layer), ThroughputText(layer), AccumulatorText(layer)});
  if (dumps == 2) cells.push_back(DifferenceCell(layer));
  for (size_t side = 0; side < dumps; ++side) cells.push_back(SideText(layer, side));
  return cells;
}

// In the model's order: those that are covered, or that two dumps have.
std::vector<const Node*> TellingLayers(const Node& report) {
  std::vector<const Node*> layers;
  for (const char* key : {"layers", "not_covered"}) {
    for (const Node& layer : ListAt(report, key)) {
      if (IsCovered(layer) || layer.contains("difference")) layers.push_back(&layer);
    }
  }
  std::ranges::stable_sort(layers, {},
                           [](const Node* layer) { return CountAt(*layer, "position"); });
  return layers;
}

void AddLayerTable(const Node& report, bool verbose, Page& page) {
  const std::vector<std::string> dumps = TextsAt(report, "dumps");
  std::vector<const Node*> shown = TellingLayers(report);
  const size_t all = shown.size();
  if (!verbose && all > kMostRowsShown) {
    size_t failures = 0;
    std::erase_if(shown, [&](const Node* layer) {
      const bool is_early_failure = HasFailed(*layer) && ++failures <= kMostRowsShown / 4;
      return !(IsCovered(*layer) && layer->at("shapes").contains("w")) && !is_early_failure;
    });
  }
  std::vector<Cells> rows = {{"layer", "operator", "verdict"}};
  if (dumps.empty())
    rows[0].insert(rows[0].end(),
                   {"output", "profile", "error bound", "throughput", "accumulator"});
  if (dumps.size() == 2) rows[0].emplace_back("differing");
  for (const std::string& dump : dumps) rows[0].push_back(dump + " matches");
  for (const Node* layer : shown) rows.push_back(CellsOfLayer(*layer, dumps.size()));
  page.Gap();
  if (!shown.empty())
    page.Table(rows, dumps.empty() ? "<<<<<><<" : std::string(rows[0].size(), '<'));
  if (shown.size() < all) page.Line("--verbose shows {} more layers.", all - shown.size());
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

void AddNotCovered(const Node& report, Page& page) {
  std::map<std::string, std::map<std::string, size_t>> by_reason;
  for (const Node& layer : ListAt(report, "not_covered"))
    ++by_reason[TextAt(layer, "why")][TextAt(layer, "kind")];
  for (const auto& [reason, kinds] : by_reason) {
    std::vector<std::string> counts;
    counts.reserve(kinds.size());
    for (const auto& [kind, count] : kinds) counts.push_back(fmt::format("{} {}", count, kind));
    page.Line("Not covered, since {}: {}", reason, fmt::join(counts, ", "));
  }
}

}  // namespace

void AddLayers(const Node& report, bool verbose, Page& page) {
  const std::string model = TextAt(report, "model");
  const size_t covered = ListAt(report, "layers").size();
  const Node::array_t& implementations = ListAt(report, "implementations");
  page.Line(
      "{}: {} layers, {} of them covered{}", model.empty() ? "One operator" : model,
      covered + ListAt(report, "not_covered").size(), covered,
      implementations.empty() ? "" : "; checked on " + TextAt(implementations.front(), "name"));
  AddLayerTable(report, verbose, page);
  page.Gap();
  AddNotCovered(report, page);
  if (ListAt(report, "dumps").empty()) AddPossibleHazards(report, page);
  for (const auto& [reason, count] : MembersAt(report, "skips")) {
    if (!reason.starts_with("not covered")) page.Line("Skipped {}: {}", CountOf(count), reason);
  }
  page.Gap();
  page.Lines(TextsAt(report, "conclusion"));
}

}  // namespace qverify::reports
