#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "core/profile_file/write.h"
#include "core/text.h"
#include "reports/sections.h"

namespace qverify::reports {
namespace {

constexpr size_t kMostSeparatorsShown = 3;
constexpr size_t kMostChangesShown = 8;

void AddRules(const Identification& found, Page& page) {
  page.Line("  No built-in profile fits, but this does:");
  for (const Rule& rule : found.rules) {
    page.Line("    [[{}]]", rule.op);
    for (const std::string& line : RuleLines(rule)) page.Line("    {}", line);
  }
}

void AddMatches(const Identification& found, Page& page) {
  std::vector<std::string> names;
  names.reserve(found.matches.size());
  for (const auto& [profile, checked] : found.matches) {
    const size_t percent = 100 * checked / found.elements;
    names.push_back(
        percent >= 99 ? profile : fmt::format("{} (which defines {}% of them)", profile, percent));
  }
  page.Line("  Fits: {}", fmt::join(names, ", "));
  if (found.matches.size() > 1 && found.separators.empty())
    page.Line("  No input was found on which these differ, where they define it.");
}

void AddSeparators(const Identification& found, bool verbose, Page& page) {
  if (found.separators.empty()) return;
  page.Line("  The data cannot tell them all apart.");
  const size_t shown =
      verbose ? found.separators.size() : std::min(found.separators.size(), kMostSeparatorsShown);
  for (size_t i = 0; i < shown; ++i) {
    const Separator& separator = found.separators[i];
    page.Line("  This input would{}:", separator.file.empty() ? "" : " (" + separator.file + ")");
    std::vector<Cells> rows = InputRows(separator.input);
    for (const Separator::Answer& answer : {separator.one, separator.other}) {
      for (const auto& [name, tensor] : answer.outputs)
        rows.push_back({name, fmt::format("{} under {}", TensorText(tensor),
                                          fmt::join(answer.profiles, ", "))});
    }
    page.Table(rows, "<<", 4);
  }
  if (shown < found.separators.size())
    page.Line("  --verbose shows {} more.", found.separators.size() - shown);
}

void AddOpenChanges(const Identification& found, bool verbose, Page& page) {
  std::vector<std::string> changes = found.open_changes;
  if (changes.empty()) return;
  if (!verbose && changes.size() > kMostChangesShown) {
    changes.resize(kMostChangesShown);
    changes.push_back(fmt::format("and {} more", found.open_changes.size() - kMostChangesShown));
  }
  page.Line("  Nothing that was seen rules out these changes: {}", fmt::join(changes, "; "));
}

void AddOperator(const Identification& found, bool verbose, Page& page) {
  page.Gap();
  const std::string declined =
      found.declined == 0 ? "" : fmt::format(", {} declined", found.declined);
  page.Line("{}: {} {}{}, {} elements", found.op,
            found.calls > 0 ? found.calls : found.observations, found.calls > 0 ? "calls" : "cases",
            declined, found.elements);
  if (!found.matches.empty()) {
    AddMatches(found, page);
    AddSeparators(found, verbose, page);
  } else {
    if (found.fits()) AddRules(found, page);
    page.Line("  {}The nearest is {}, under which {} of {} elements are wrong.",
              found.fits() ? "" : "No arithmetic fits. ", found.nearest, found.nearest_wrong,
              found.nearest_checked);
  }
  AddOpenChanges(found, verbose, page);
  for (const std::string& note : found.notes) page.Line("  {}", note);
}

}  // namespace

void AddIdentifications(const Report& report, bool verbose, Page& page) {
  page.Line("The arithmetic of {}", report.implementations.empty()
                                        ? "the recorded outputs"
                                        : report.implementations.front().name);
  std::vector<std::string> unanswered;
  for (const Identification& found : report.identifications) {
    if (found.observations > 0) {
      AddOperator(found, verbose, page);
    } else {
      unanswered.push_back(verbose || !report.required_ops.empty()
                               ? fmt::format("{} ({})", found.op, fmt::join(found.notes, " "))
                               : found.op);
    }
  }
  page.Gap();
  if (!unanswered.empty()) page.Line("It answered no case of {}.", fmt::join(unanswered, ", "));
  const std::vector<std::string> common = CommonMatches(report.identifications);
  if (!common.empty()) page.Line("Every observation fits: {}", fmt::join(common, ", "));
  if (!report.profile_file.empty())
    page.Line("A profile that fits is saved as {}", report.profile_file);
}

}  // namespace qverify::reports
