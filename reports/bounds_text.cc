#include <array>

#include "core/text.h"
#include "reports/page.h"
#include "reports/terminal.h"

namespace qverify::reports {
namespace {

void AddBounds(const LayerBounds& layer, Page& page) {
  constexpr std::array<const char*, 3> kKinds = {"attained", "upper bound only", "exact"};
  std::vector<Cells> rows;
  rows.reserve(layer.bounds.size());
  for (const Bound& bound : layer.bounds) {
    rows.push_back({bound.name, bound.text, bound.unit == "x" ? "" : bound.unit,
                    kKinds[static_cast<size_t>(bound.certainty)], bound.at});
  }
  page.Table(rows, "<><<<", 2);
  for (const Bound& bound : layer.bounds) {
    for (const InputRange& range : bound.ranges) {
      page.Line("  {}: x from {} to {} ({} inputs)", bound.name, range.first, range.last,
                range.count);
    }
  }
}

void AddHazards(const LayerBounds& layer, Page& page) {
  std::vector<Cells> rows;
  rows.reserve(layer.hazards.size());
  for (const Hazard& hazard : layer.hazards) {
    rows.push_back({hazard.name, hazard.possible ? "POSSIBLE" : "impossible", hazard.reason});
  }
  page.Table(rows, "<<<", 2);
}

void AddChannels(const LayerBounds& layer, Page& page) {
  if (layer.channels.empty()) return;
  std::vector<Cells> rows = {{"channel", "phase", "min", "max", "bits"}};
  for (size_t channel = 0; channel < layer.channels.size(); ++channel) {
    for (const auto& [row, column, range] : layer.channels[channel].phases) {
      rows.push_back({std::to_string(channel), fmt::format("{},{}", row, column), range.min,
                      range.max, std::to_string(range.bits)});
    }
  }
  page.Table(rows, ">>>>>", 2);
}

}  // namespace

std::string Text(const std::vector<LayerBounds>& layers, bool verbose) {
  Page page;
  if (layers.empty()) page.Line("There is no case to bound.");
  for (const LayerBounds& layer : layers) {
    page.Gap();
    page.Line("{} under {}{}, {}", layer.op, layer.profile,
              layer.other_profile.empty() ? "" : " and " + layer.other_profile, layer.where);
    if (!layer.skipped.empty()) page.Line("  Skipped: {}", layer.skipped);
    AddBounds(layer, page);
    AddHazards(layer, page);
    if (verbose) AddChannels(layer, page);
    for (const std::string& note : layer.notes) page.Line("  {}", note);
    if (layer.witness_file.empty()) continue;
    page.Line("  To run its witnesses: qverify replay {} --impl I", ShellWord(layer.witness_file));
  }
  return page.text();
}

}  // namespace qverify::reports
