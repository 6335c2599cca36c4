// The page of `model`, for one or two dumps. The answer comes first.

#include <fmt/ranges.h>

#include <algorithm>
#include <functional>
#include <span>

#include "reports/sections/sections.h"

namespace qverify::reports {
namespace {

constexpr size_t kMostDumpRows = 40;
constexpr size_t kMostSwitches = 8;

// Its end, which is what tells the tensors of a model apart.
std::string Shortened(const std::string& name, bool is_whole) {
  constexpr size_t kLongest = 36;
  if (is_whole || name.size() <= kLongest) return name;
  size_t start = name.size() - kLongest + 3;
  while (start < name.size() && (static_cast<unsigned char>(name[start]) & 0xC0) == 0x80) ++start;
  return "..." + name.substr(start);
}

std::string DumpVerdictText(const Node& layer) {
  std::string origin = TextAt(layer, "origin");
  if (TextAt(layer, "verdict") == "fail") {
    if (origin == "new") return "NEW";
    // A report of the first release has no origins.
    return TextAt(layer, "reason").starts_with("the dumps differ") ? "DIFFERS" : "FAIL";
  }
  if (origin == "unknown") return "cannot tell";
  if (!origin.empty()) return origin;
  if (TextAt(layer, "verdict") == "pass") return layer.contains("difference") ? "same" : "pass";
  return layer.contains("checked_under") ? "skipped" : "not covered";
}

std::string SideText(const Node& layer, size_t side) {
  if (side >= ListAt(layer, "dumps").size())
    return layer.contains("checked_under") ? "" : "not covered";
  const Node& dump = ListAt(layer, "dumps")[side];
  const std::string status = TextAt(dump, "status");
  if (status == "bad-dump") return "bad dump";
  if (!layer.contains("checked_under") && status != "absent")
    return status == "agrees" ? "right" : "WRONG";
  if (CountAt(dump, "observations") == 0) return "not dumped";
  if (dump.contains("follows"))
    return TextAt(dump, "follows") + (FlagAt(dump, "saturates") ? ", saturated" : "");
  const std::vector<std::string> names = TextsAt(dump, "matches");
  if (!names.empty()) return fmt::format("{}", fmt::join(names, ", "));
  return dump.contains("rules") ? "has no name" : "NO ARITHMETIC";
}

std::string CountText(const Node& difference) {
  return fmt::format("{} of {}", CountAt(difference, "differing"), CountAt(difference, "elements"));
}

std::string LargestText(const Node& difference) {
  if (CountAt(difference, "differing") == 0) return "";
  if (RealAt(difference, "steps") > 0)
    return fmt::format("{:g} step{}", RealAt(difference, "steps"),
                       RealAt(difference, "steps") == 1 ? "" : "s");
  return RealAt(difference, "largest") > 0 ? fmt::format("{:.2g}", RealAt(difference, "largest"))
                                           : "";
}

Cells CellsOfDumpedLayer(const Node& layer, size_t dumps, bool is_whole) {
  const std::vector<std::string> outputs = TextsAt(layer.at("tensors"), "outputs");
  Cells cells = {Shortened(TextAt(layer, "name"), is_whole), TextAt(layer, "kind"),
                 DumpVerdictText(layer)};
  const Node difference = layer.value("difference", Node::object());
  if (dumps == 2) {
    const bool is_new = TextAt(layer, "origin") == "new";
    cells.insert(cells.end(),
                 {difference.empty() ? "-" : CountText(difference), LargestText(difference),
                  is_new ? std::to_string(CountAt(layer, "new_elements")) : ""});
  }
  for (size_t side = 0; side < dumps; ++side) cells.push_back(SideText(layer, side));
  cells.push_back(outputs.empty() ? "" : Shortened(outputs.front(), is_whole));
  return cells;
}

// A long table keeps the layers that fail, and the first divergence.
void AddDumpTable(const Node& report, bool is_whole, Page& page) {
  const std::vector<std::string> dumps = TextsAt(report, "dumps");
  std::vector<const Node*> shown = LayersInOrder(report);
  const auto has_failed = [&](const Node* layer) {
    return TextAt(*layer, "verdict") == "fail" ||
           layer->at("name") == report.at("first_divergence");
  };
  std::erase_if(shown, [&](const Node* layer) {
    const bool says_nothing = TextAt(*layer, "verdict") == "skipped" &&
                              !layer->contains("difference") && !layer->contains("checked_under");
    return says_nothing || (FlagAt(*layer, "in_group") && !has_failed(layer));
  });
  const size_t all = shown.size();
  if (!is_whole && all > kMostDumpRows) {
    std::erase_if(shown, std::not_fn(has_failed));
    shown.resize(std::min(shown.size(), kMostDumpRows));
  }
  std::vector<Cells> rows = {{"layer", "kind", dumps.size() == 2 ? "difference" : "verdict"}};
  if (dumps.size() == 2) rows[0].insert(rows[0].end(), {"elements", "at most", "new"});
  for (const std::string& dump : dumps) rows[0].push_back(Shortened(dump, is_whole) + " matches");
  rows[0].emplace_back("tensor");
  for (const Node* layer : shown)
    rows.push_back(CellsOfDumpedLayer(*layer, dumps.size(), is_whole));
  page.Gap();
  if (!shown.empty())
    page.Table(rows, dumps.size() == 2 ? "<<<>>><<<" : std::string(rows[0].size(), '<'));
  if (shown.size() < all)
    page.Line("--verbose and --html show {}.", Plural(all - shown.size(), "more layer"));
}

void AddSwitches(const Node& report, bool is_whole, Page& page) {
  const Node::array_t& switches = ListAt(report, "switches");
  if (switches.empty()) return;
  const std::vector<std::string> dumps = TextsAt(report, "dumps");
  const bool has_labels = switches.front().contains("labels_differ");
  const size_t inputs = CountAt(switches.front(), "inputs");
  page.Section("Which layers account for it");
  page.Line(
      "With one layer alone switched from {} to {}, on {} of the inputs whose outputs differ:",
      dumps.front(), dumps.back(), inputs);
  std::vector<Cells> rows = {{"layer", "kind", "outputs change on", "elements", "at most",
                              has_labels ? "top label changes on" : ""}};
  const size_t shown = is_whole ? switches.size() : std::min(switches.size(), kMostSwitches);
  for (const Node& one : std::span(switches).first(shown)) {
    rows.push_back({Shortened(TextAt(one, "layer"), is_whole), TextAt(one, "kind"),
                    std::to_string(CountAt(one, "outputs_differ")), CountText(one.at("difference")),
                    LargestText(one.at("difference")),
                    has_labels ? std::to_string(CountAt(one, "labels_differ")) : ""});
  }
  page.Table(rows, "<<>>>>", 2);
  if (shown < switches.size())
    page.Line("  {} the outputs, by less.",
              Plural(switches.size() - shown, "more layer changes", "more layers change"));
}

// The profile that stood in for a dump while its case was shrunk. Empty for a dump's own outputs.
std::string RivalIn(const Node& counterexample) {
  constexpr std::string_view kPrefix = "reference@";
  const std::vector<std::string> names = TextsAt(counterexample, "implementations");
  return !names.empty() && names.front().starts_with(kPrefix) ? names.front().substr(kPrefix.size())
                                                              : "";
}

void AddProvenance(const Node& report, Page& page) {
  const Node provenance = report.value("provenance", Node::object());
  std::vector<Cells> rows = {{"model", TextAt(report, "model")},
                             {"its SHA-256", TextAt(provenance, "sha256")}};
  const std::vector<std::string> dumps = TextsAt(report, "dumps");
  const std::vector<std::string> versions = TextsAt(report, "versions");
  for (size_t side = 0; side < std::min(dumps.size(), versions.size()); ++side)
    rows.push_back({dumps[side], versions[side].empty() ? "no version was given" : versions[side]});
  if (report.contains("seed"))
    rows.push_back({"input", fmt::format("noise of seed {}", CountAt(report, "seed"))});
  rows.insert(rows.end(), {{"qverify", TextAt(provenance, "qverify")},
                           {"judged on", TextAt(provenance, "cpu")}});
  std::erase_if(rows, [](const Cells& row) { return row.back().empty(); });
  page.Section("What was run");
  page.Rows(rows, "<<");
}

}  // namespace

void AddDumps(const Node& report, bool is_whole, Page& page) {
  page.Lines(TextsAt(report, "conclusion"));
  page.Draw(Chart::kOrigins, report);
  if (is_whole) AddProvenance(report, page);
  AddSwitches(report, is_whole, page);
  if (is_whole && report.contains("explanation")) {
    page.Section("The steps behind the first divergence");
    AddExplanation(report.at("explanation"), page);
  }
  const Node::array_t& counterexamples = ListAt(report, "counterexamples");
  for (size_t index = 0; index < counterexamples.size(); ++index) {
    AddCounterexample(counterexamples[index], AnchorOfCounterexample(index), page,
                      RivalIn(counterexamples[index]));
    page.Draw(Chart::kDownload, counterexamples[index]);
  }
  page.Section("Layers");
  AddDumpTable(report, is_whole, page);
  page.Gap();
  AddNotCovered(report, page);
}

}  // namespace qverify::reports
