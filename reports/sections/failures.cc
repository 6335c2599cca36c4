#include <fmt/ranges.h>

#include <algorithm>

#include "core/operator.h"
#include "reports/sections/sections.h"

namespace qverify::reports {
namespace {

constexpr size_t kMostFailuresShown = 10;
constexpr size_t kMostLogLinesShown = 12;

// The labels stand before the names of the expected outputs, and of the actual ones.
void AddCase(const Node& found, const std::string& expected, const std::string& actual,
             Page& page) {
  const bool has_both = !FlagAt(found, "invalid") && !MembersAt(found, "outputs").empty() &&
                        !MembersAt(found, "actual").empty();
  const Focus focus =
      has_both ? FirstDifference(found, found.at("outputs"), found.at("actual")) : Focus();
  const Node::array_t& earlier = ListAt(found, "earlier_calls");
  for (size_t i = 0; i < earlier.size(); ++i) {
    page.Line("  Call {}, a {}:", i + 1, TextAt(earlier[i], "op"));
    page.Rows(InputRows(earlier[i], focus), "<<", 4);
  }
  if (!earlier.empty()) page.Line("  Call {}, which fails:", earlier.size() + 1);
  std::vector<Cells> rows = InputRows(found, focus);
  const auto add = [&](const char* key, const std::string& label) {
    if (MembersAt(found, key).empty() || FlagAt(found, "invalid")) return;
    for (const auto& [name, text] : OutputTexts(found, found.at(key), focus))
      rows.push_back({fmt::format("{} {}", label, name), text});
  };
  add("outputs", expected);
  add("actual", actual);
  page.Rows(rows, "<<", 4);
}

// A sanitizer's report has the fault and the top of its stack first. Any other log has its news
// last.
void AddLog(const std::string& log, bool is_of_board, Page& page) {
  std::vector<std::string> lines = LinesOf(log);
  if (lines.empty()) return;
  const auto shown = static_cast<ptrdiff_t>(std::min(lines.size(), kMostLogLinesShown));
  if (log.find("Sanitizer: ") != std::string::npos) {
    page.Line("  The top of the sanitizer's report:");
    return page.Verbatim({lines.begin(), lines.begin() + shown}, "    | ");
  }
  page.Line("  {}", is_of_board ? "The board's last lines:" : "The end of its standard error:");
  page.Verbatim({lines.end() - shown, lines.end()}, "    | ");
}

// Such as "cases.jsonl:3 (ties-uint8)".
std::string PlaceText(const Node& failure) {
  const std::string name = TextAt(failure, "name");
  return TextAt(failure, "where") + (name.empty() ? "" : " (" + name + ")");
}

void AddIntroduction(const Node& found, const std::string& anchor, Page& page) {
  const std::vector<std::string> culprits = TextsAt(found, "implementations");
  const std::string op = TextAt(found, "op");
  if (found.contains("baseline"))
    return page.Heading(fmt::format("The smallest {} that separates {}, from {}:", op,
                                    fmt::join(culprits, " and "), PlaceText(found)),
                        anchor);
  page.Heading(fmt::format("FAIL {} under {}, {}", op, TextAt(found, "profile"), PlaceText(found)),
               anchor);
  if (culprits.empty()) return;
  page.Line("  on {}", fmt::join(culprits, ", "));
  if (FlagAt(found, "invalid") || FlagAt(found, "intermittent")) return;
  page.Line("  As found: {}.", TextAt(found, "reason"));
  page.Line("  The smallest failing {}:",
            found.contains("earlier_calls") ? "sequence of calls" : "case");
}

// Generated cases have no place that one could look up, so only files get this list.
void AddPlaces(const Node& report, bool verbose, Page& page) {
  const size_t failed = report.contains("cases") ? CasesAt(report).failed : 0;
  if (report.contains("seed") || failed == ListAt(report, "counterexamples").size()) return;
  const Node::array_t& failures = ListAt(report, "failures");
  const size_t shown = std::min(failures.size(), verbose ? failed : kMostFailuresShown);
  page.Section("Failing cases");
  for (size_t i = 0; i < shown; ++i)
    page.Line("{}: {}: {}", PlaceText(failures[i]), TextAt(failures[i], "op"),
              TextAt(failures[i], "reason"));
  if (failed > shown) page.Line("... and {} more.", failed - shown);
}

}  // namespace

std::vector<std::string> LinesOf(std::string_view text) {
  std::vector<std::string> lines;
  while (!text.empty()) {
    const size_t length = std::min(text.find('\n'), text.size());
    if (length > 0) lines.emplace_back(text.substr(0, length));
    text.remove_prefix(std::min(length + 1, text.size()));
  }
  return lines;
}

void AddCounterexample(const Node& found, const std::string& anchor, Page& page,
                       const std::string& rival) {
  if (rival.empty()) {
    const bool is_compared = found.contains("baseline");
    AddIntroduction(found, anchor, page);
    AddCase(found, is_compared ? "first" : "want", is_compared ? "second" : "got", page);
  } else {
    page.Heading(fmt::format("The smallest {} on which {} and {} differ", TextAt(found, "op"),
                             TextAt(found, "profile"), rival),
                 anchor);
    AddCase(found, TextAt(found, "profile"), rival, page);
  }
  page.Lines(TextsAt(found, "findings"), "  ");
  page.Verbatim(TextsAt(found, "picture"), "  ");
  AddLog(TextAt(found, "stderr"), TextsAt(found, "implementations").empty(), page);
  if (found.contains("file")) {
    page.Line("  Saved as {}. To run it again:", TextAt(found, "file"));
    page.Verbatim({TextAt(found, "replay")}, "    ");
  }
  page.Draw(Chart::kMismatches, found);
}

void AddCounterexamples(const Node& report, Page& page) {
  const Node::array_t& all = ListAt(report, "counterexamples");
  for (size_t index = 0; index < all.size(); ++index)
    AddCounterexample(all[index], AnchorOfCounterexample(index), page);
}

void AddBadExits(const Node& report, Page& page) {
  for (const Node& exit : ListAt(report, "exits")) {
    page.Heading(
        fmt::format("FAIL {}: {}", TextAt(exit, "implementation"), TextAt(exit, "reason")));
    AddLog(TextAt(exit, "stderr"), /*is_of_board=*/false, page);
    page.Gap();
  }
}

void AddFailures(const Node& report, bool verbose, Page& page) {
  AddCounterexamples(report, page);
  AddPlaces(report, verbose, page);
  for (const Node& benchmark : ListAt(report, "benchmarks")) {
    if (benchmark.contains("failed"))
      page.Heading(fmt::format("FAIL benchmark {} on {}: {}", TextAt(benchmark, "name"),
                               TextAt(benchmark, "target"), TextAt(benchmark, "failed")));
  }
}

}  // namespace qverify::reports
