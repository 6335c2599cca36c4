#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>

#include "reports/sections.h"

namespace qverify::reports {
namespace {

// A table any longer shows only the convolutions, and the layers that did not pass.
constexpr size_t kMostRowsShown = 40;

std::string LayerVerdictText(const LayerRow& row) {
  // Two dumps may differ here only because they did before.
  const bool dumps_differ = row.difference && row.difference->differing() > 0;
  if (row.verdict == CaseVerdict::kFailed) return dumps_differ ? "DIFFERS" : "FAIL";
  if (!row.not_covered.empty()) return "not covered";
  return row.verdict == CaseVerdict::kPassed ? "pass" : "skipped";
}

std::string KindText(const LayerRow& row) {
  return row.not_covered.empty() ? row.parameters.op : row.kind;
}

std::string ErrorText(const LayerRow& row) {
  if (!row.bounds) return "-";
  const auto error = std::ranges::find(row.bounds->bounds, "error", &Bound::name);
  return error == row.bounds->bounds.end() ? "-" : error->text;
}

std::string AccumulatorText(const LayerRow& row) {
  if (!row.bounds || !row.bounds->accumulator) return "";
  const auto& [min, max, bits] = *row.bounds->accumulator;
  return fmt::format("{} to {} ({} bits)", min, max, bits);
}

std::string SideText(const LayerRow& row, size_t side) {
  constexpr size_t kMostNames = 3;
  if (side >= row.dumps.size()) return "";
  const DumpFinding& finding = row.dumps[side];
  if (finding.status == DumpFinding::Status::kBadDump) return "bad dump";
  const Identification& found = finding.arithmetic;
  if (found.observations == 0) return "not dumped";
  if (found.matches.empty()) return found.fits() ? "has no name" : "NOTHING FITS";
  std::vector<std::string> names;
  names.reserve(found.matches.size());
  for (const Identification::Match& match : found.matches) names.push_back(match.profile);
  std::ranges::stable_partition(names,
                                [&](const std::string& name) { return name == row.profile; });
  if (names.size() <= kMostNames) return fmt::format("{}", fmt::join(names, ", "));
  return fmt::format("{} and {} more", names.front(), names.size() - 1);
}

Cells CellsOf(const LayerRow& row, size_t dumps) {
  Cells cells = {row.name, KindText(row), LayerVerdictText(row)};
  if (dumps == 0) {
    cells.insert(cells.end(),
                 {fmt::format("{}", fmt::join(row.output_shape, "x")), row.profile, ErrorText(row),
                  ThroughputText(row.throughput), AccumulatorText(row)});
  }
  if (dumps == 2) {
    cells.push_back(row.difference ? fmt::format("{} of {}", row.difference->differing(),
                                                 row.difference->elements)
                                   : "-");
  }
  for (size_t side = 0; side < dumps; ++side) cells.push_back(SideText(row, side));
  return cells;
}

void AddTable(const ModelFindings& model, bool verbose, Page& page) {
  const size_t dumps = model.dumps.size();
  std::vector<const LayerRow*> shown;
  for (const LayerRow& row : model.layers) {
    if (row.not_covered.empty() || row.difference) shown.push_back(&row);
  }
  const size_t all = shown.size();
  if (!verbose && all > kMostRowsShown) {
    size_t failures = 0;
    std::erase_if(shown, [&](const LayerRow* row) {
      const bool is_early_failure =
          row->verdict == CaseVerdict::kFailed && ++failures <= kMostRowsShown / 4;
      return row->kernel_shape.empty() && !is_early_failure;
    });
  }
  std::vector<Cells> rows = {{"layer", "operator", "verdict"}};
  if (dumps == 0)
    rows[0].insert(rows[0].end(), {"output", "under", "error bound", "throughput", "accumulator"});
  if (dumps == 2) rows[0].emplace_back("differing");
  for (const std::string& dump : model.dumps) rows[0].push_back(dump + " matches");
  for (const LayerRow* row : shown) rows.push_back(CellsOf(*row, dumps));
  page.Gap();
  if (!shown.empty()) page.Table(rows, dumps == 0 ? "<<<<<><<" : std::string(rows[0].size(), '<'));
  if (shown.size() < all) page.Line("--verbose shows {} more layers.", all - shown.size());
}

void AddHazards(const ModelFindings& model, Page& page) {
  std::map<std::string, std::vector<std::string>> layers;
  for (const LayerRow& row : model.layers) {
    if (!row.bounds || !model.dumps.empty()) continue;
    for (const Hazard& hazard : row.bounds->hazards) {
      if (hazard.possible) layers[hazard.name].push_back(row.name);
    }
  }
  for (const auto& [hazard, names] : layers)
    page.Line("Possible, as `bounds` explains: {} in {}", hazard, fmt::join(names, ", "));
}

void AddNotCovered(const ModelFindings& model, Page& page) {
  std::map<std::string, std::map<std::string, size_t>> by_reason;
  for (const LayerRow& row : model.layers) {
    if (!row.not_covered.empty()) ++by_reason[row.not_covered][row.kind];
  }
  for (const auto& [reason, kinds] : by_reason) {
    std::vector<std::string> counts;
    counts.reserve(kinds.size());
    for (const auto& [kind, count] : kinds) counts.push_back(fmt::format("{} {}", count, kind));
    page.Line("Not covered, since {}: {}", reason, fmt::join(counts, ", "));
  }
}

}  // namespace

void AddLayers(const Report& report, bool verbose, Page& page) {
  const ModelFindings& model = *report.model;
  const auto covered = std::ranges::count(model.layers, "", &LayerRow::not_covered);
  page.Line(
      "{}: {} layers, {} of them covered{}", model.path.empty() ? "One operator" : model.path,
      model.layers.size(), covered,
      report.implementations.empty() ? "" : "; checked on " + report.implementations.front().name);
  AddTable(model, verbose, page);
  page.Gap();
  AddNotCovered(model, page);
  AddHazards(model, page);
  for (const auto& [reason, count] : report.skips) {
    if (!reason.starts_with("not covered")) page.Line("Skipped {}: {}", count, reason);
  }
  page.Gap();
  for (const std::string& sentence : model.conclusion) page.Line("{}", sentence);
}

}  // namespace qverify::reports
