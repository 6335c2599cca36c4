#include <fmt/ranges.h>

#include <algorithm>

#include "reports/sections/sections.h"

namespace qverify::reports {
namespace {

constexpr size_t kMostSeparatorsShown = 3;
constexpr size_t kMostChangesShown = 8;

void AddMatches(const Node& found, Page& page) {
  std::vector<std::string> names = TextsAt(found, "matches");
  for (std::string& name : names) {
    const size_t percent = 100 * CountAt(found.at("defined"), name.c_str()) /
                           std::max<size_t>(CountAt(found, "elements"), 1);
    if (percent < 99) name += fmt::format(" (which defines {}% of them)", percent);
  }
  page.Line("  Fits: {}", fmt::join(names, ", "));
  if (names.size() > 1 && ListAt(found, "separators").empty())
    page.Line("  No input was found on which these differ, where they define it.");
}

void AddSeparator(const Node& separator, Page& page) {
  page.Line("  This input would{}:",
            separator.contains("file") ? " (" + TextAt(separator, "file") + ")" : "");
  std::vector<Cells> rows = InputRows(separator);
  for (const Node& answer : ListAt(separator, "answers")) {
    for (const auto& [name, text] : OutputTexts(separator, answer.at("outputs")))
      rows.push_back(
          {name, fmt::format("{} under {}", text, fmt::join(TextsAt(answer, "profiles"), ", "))});
  }
  page.Rows(rows, "<<", 4);
}

void AddSeparators(const Node& found, bool verbose, Page& page) {
  const Node::array_t& separators = ListAt(found, "separators");
  if (separators.empty()) return;
  page.Line("  The data cannot tell them all apart.");
  const size_t shown =
      verbose ? separators.size() : std::min(separators.size(), kMostSeparatorsShown);
  for (size_t i = 0; i < shown; ++i) AddSeparator(separators[i], page);
  if (shown < separators.size()) page.Line("  --verbose shows {} more.", separators.size() - shown);
}

void AddNearest(const Node& found, Page& page) {
  const bool fits = found.contains("rules");
  if (fits) page.Line("  No built-in profile fits, but this does:");
  page.Verbatim(LinesOf(TextAt(found, "rules")), "    ");
  const Node nearest = found.value("nearest", Node());
  const size_t wrong = CountAt(nearest, "wrong");
  page.Line("  {}The nearest is {}, under which {} of {} {} wrong.",
            fits ? "" : "No arithmetic fits. ", TextAt(nearest, "profile"), wrong,
            Plural(CountAt(nearest, "checked"), "element"), wrong == 1 ? "is" : "are");
}

void AddOpenChanges(const Node& found, bool verbose, Page& page) {
  std::vector<std::string> changes = TextsAt(found, "open_changes");
  if (changes.empty()) return;
  if (!verbose && changes.size() > kMostChangesShown) {
    const size_t more = changes.size() - kMostChangesShown;
    changes.resize(kMostChangesShown);
    changes.push_back(fmt::format("and {} more", more));
  }
  page.Line("  Nothing that was seen rules out these changes: {}", fmt::join(changes, "; "));
}

void AddOperator(const Node& found, bool verbose, Page& page) {
  const bool was_called = CountAt(found, "calls") > 0;
  const size_t declined = CountAt(found, "declined");
  page.Heading(fmt::format(
      "{}{}: {}{}, {}", TextAt(found, "op"),
      found.contains("format") ? ", format " + TextAt(found, "format") : "",
      Plural(CountAt(found, was_called ? "calls" : "observations"), was_called ? "call" : "case"),
      declined == 0 ? "" : fmt::format(", {} declined", declined),
      Plural(CountAt(found, "elements"), "element")));
  if (ListAt(found, "matches").empty()) {
    AddNearest(found, page);
  } else {
    AddMatches(found, page);
    AddSeparators(found, verbose, page);
  }
  page.Lines(TextsAt(found, "settings"), "  ");
  AddOpenChanges(found, verbose, page);
  page.Lines(TextsAt(found, "notes"), "  ");
}

}  // namespace

void AddIdentifications(const Node& report, bool verbose, Page& page) {
  const Node::array_t& implementations = ListAt(report, "implementations");
  page.Line("The arithmetic of {}", implementations.empty()
                                        ? "the recorded outputs"
                                        : TextAt(implementations.front(), "name"));
  const bool gives_reasons = verbose || !ListAt(report, "required").empty();
  std::vector<std::string> unanswered;
  for (const Node& found : ListAt(report, "operators")) {
    if (CountAt(found, "observations") > 0) {
      AddOperator(found, verbose, page);
    } else {
      unanswered.push_back(
          TextAt(found, "op") +
          (gives_reasons ? fmt::format(" ({})", fmt::join(TextsAt(found, "notes"), " ")) : ""));
    }
  }
  page.Section("Summary");
  if (!unanswered.empty()) page.Line("It answered no case of {}.", fmt::join(unanswered, ", "));
  const std::vector<std::string> common = TextsAt(report, "matches");
  if (!common.empty()) page.Line("Every observation fits: {}", fmt::join(common, ", "));
  if (report.contains("misfits"))
    page.Line("No arithmetic fits these layers, together with the others of their operator: {}",
              fmt::join(TextsAt(report, "misfits"), ", "));
  if (report.contains("profile_file"))
    page.Line("A profile that fits is saved as {}", TextAt(report, "profile_file"));
}

}  // namespace qverify::reports
