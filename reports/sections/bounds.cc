#include "core/support/text.h"
#include "reports/sections/sections.h"

namespace qverify::reports {
namespace {

void AddBoundRows(const Node& layer, Page& page) {
  std::vector<Cells> rows;
  for (const auto& [name, bound] : MembersAt(layer, "bounds")) {
    const std::string unit = TextAt(bound, "unit");
    const std::string kind = TextAt(bound, "kind");
    rows.push_back({name, TextAt(bound, "text"), unit == "x" ? "" : unit,
                    kind == "upper" ? "upper bound only" : kind, TextAt(bound, "at")});
  }
  page.Rows(rows, "<><<<", 2);
  for (const auto& [name, bound] : MembersAt(layer, "bounds")) {
    for (const Node& range : ListAt(bound, "ranges"))
      page.Line("  {}: x from {} to {} ({})", name, TextAt(range, "first"), TextAt(range, "last"),
                Plural(CountAt(range, "count"), "input"));
  }
}

void AddHazardRows(const Node& layer, Page& page) {
  std::vector<Cells> rows;
  for (const auto& [name, hazard] : MembersAt(layer, "hazards")) {
    const bool is_possible = FlagAt(hazard, "possible");
    rows.push_back({name, is_possible ? "POSSIBLE" : "impossible", TextAt(hazard, "reason")});
  }
  page.Rows(rows, "<<<", 2);
}

void AddChannels(const Node& accumulator, Page& page) {
  const Node::array_t& channels = ListAt(accumulator, "channels");
  if (channels.empty()) return;
  std::vector<Cells> rows = {{"channel", "phase", "min", "max", "bits"}};
  for (size_t channel = 0; channel < channels.size(); ++channel) {
    for (const Node& phase : ListAt(channels[channel], "phases")) {
      rows.push_back({std::to_string(channel),
                      fmt::format("{},{}", CountAt(phase, "row"), CountAt(phase, "column")),
                      phase.at("min").dump(), phase.at("max").dump(), phase.at("bits").dump()});
    }
  }
  page.Table(rows, ">>>>>", 2);
}

}  // namespace

void AddBounds(const Node& report, bool verbose, Page& page) {
  if (ListAt(report, "layers").empty()) page.Line("There is no case to bound.");
  page.Draw(Chart::kHeadroom, report);
  for (const Node& layer : ListAt(report, "layers")) {
    const std::string other = TextAt(layer, "other_profile");
    page.Heading(fmt::format("{} under {}{}, {}", TextAt(layer, "op"), TextAt(layer, "profile"),
                             other.empty() ? "" : " and " + other, TextAt(layer, "where")));
    if (layer.contains("skipped")) page.Line("  Skipped: {}", TextAt(layer, "skipped"));
    AddBoundRows(layer, page);
    AddHazardRows(layer, page);
    if (verbose && layer.contains("accumulator")) AddChannels(layer.at("accumulator"), page);
    page.Lines(TextsAt(layer, "notes"), "  ");
    if (layer.contains("witness_file"))
      page.Line("  To run its witnesses: qverify replay {} --impl I",
                ShellWord(TextAt(layer, "witness_file")));
  }
  if (!report.contains("scope") && TextAt(report, "verdict") == "pass") return;
  page.Gap();
  page.verdict = VerdictText(report);
}

}  // namespace qverify::reports
