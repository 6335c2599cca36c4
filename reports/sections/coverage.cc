// What was covered and what was not: traits, learned limits, waivers and requirements.

#include <fmt/ranges.h>

#include <algorithm>

#include "core/dtype.h"
#include "reports/sections/sections.h"

namespace qverify::reports {
namespace {

constexpr size_t kMostGapsShown = 8;
constexpr size_t kMostExcusedShown = 3;

std::vector<std::string> CheckedOps(const Node& report) {
  std::vector<std::string> ops;
  for (const Node& row : ListAt(report, "results")) {
    if (CasesAt(row).checked() > 0 && std::ranges::count(ops, TextAt(row, "op")) == 0)
      ops.push_back(TextAt(row, "op"));
  }
  return ops;
}

void AddCoverageTable(const Node& report, const std::string& op, Page& page) {
  std::vector<Cells> table;
  for (const auto& [trait, values] : MembersAt(report.at("coverage"), op.c_str())) {
    std::vector<std::string> texts;
    for (const auto& [value, counts] : values.items()) {
      const CaseCounts cases = CasesOf(counts);
      texts.push_back(fmt::format("{}: {}{}", value, cases.checked(),
                                  cases.skipped > 0 ? fmt::format(" ({})", cases.skipped) : ""));
    }
    table.push_back({trait, fmt::format("{}", fmt::join(texts, ", "))});
  }
  page.Heading(fmt::format("Checked (and skipped) cases of {}, by trait:", op));
  page.Rows(table, "<<", 2);
}

bool NamesSmallFloat(const std::string& word) {
  const std::optional<DType> dtype = DTypeNamed(word);
  return dtype && IsSmallFloat(*dtype);
}

// If none of an operator's small floats was checked, takes out all that concerns them alone, and
// returns true.
bool FoldSmallFloats(Node& traits) {
  bool has_any = false;
  for (const Node& values : traits) {
    for (const auto& [value, counts] : values.items()) {
      if (NamesSmallFloat(value) && CasesOf(counts).checked() > 0) return false;
      has_any = has_any || NamesSmallFloat(value);
    }
  }
  for (Node& values : traits) {
    for (const DTypeInfo& info : kDTypes) {
      if (IsSmallFloat(info.dtype)) values.erase(info.name);
    }
  }
  traits.erase("saturate");
  traits.erase("has_tensor_scale");
  return has_any;
}

// By whichever list is shorter, such as "input: only int8" or "output: not int64". Empty if every
// value was checked.
std::string GapText(const std::string& trait, const Node& values) {
  std::vector<std::string> checked;
  std::vector<std::string> unchecked;
  for (const auto& [value, counts] : values.items())
    (CasesOf(counts).checked() > 0 ? checked : unchecked).push_back(value);
  if (unchecked.empty() || checked.empty()) return "";
  const bool by_checked = checked.size() <= unchecked.size();
  return fmt::format("{}: {} {}", trait, by_checked ? "only" : "not",
                     fmt::join(by_checked ? checked : unchecked, ", "));
}

void AddGaps(const Node& report, const std::string& op, std::string_view verb, Page& page) {
  std::vector<std::string> gaps;
  Node traits = report.at("coverage").value(op, Node::object());
  const bool lacks_small_floats = FoldSmallFloats(traits);
  for (const auto& [trait, values] : traits.items()) {
    if (std::string gap = GapText(trait, values); !gap.empty()) gaps.push_back(std::move(gap));
  }
  if (lacks_small_floats) gaps.emplace_back("no small float");
  if (gaps.empty()) return;
  const size_t more = gaps.size() - std::min(gaps.size(), kMostGapsShown);
  gaps.resize(gaps.size() - more);
  page.Line("{} in {}: {}{}", verb, op, fmt::join(gaps, "; "),
            more > 0 ? fmt::format("; --verbose has {} more", more) : "");
}

void AddLimits(const Node& report, Page& page) {
  page.Gap();
  for (const Node& limit : ListAt(report, "limits")) {
    const std::string refused = TextAt(limit, "refused");
    page.Line("Learned that it refuses {} {}", TextAt(limit, "op"),
              refused.empty() ? "altogether" : "when " + refused);
  }
}

void AddWaiver(const Node& row, Page& page) {
  const size_t matched = CountAt(row, "matched");
  if (CountAt(row, "waived") > 0)
    page.Line("Waived {} of {} of {} ({}): {}", CountAt(row, "waived"), Plural(matched, "case"),
              TextAt(row, "op"), TextAt(row, "where"), TextAt(row, "reason"));
  const Node::array_t& excused = ListAt(row, "excused");
  const size_t shown = std::min(excused.size(), kMostExcusedShown);
  for (size_t i = 0; i < shown; ++i)
    page.Line("  {}: {}", TextAt(excused[i], "where"), TextAt(excused[i], "reason"));
  if (shown < excused.size()) page.Line("  The JSON report lists {} of them.", excused.size());
  if (!FlagAt(row, "stale")) return;
  page.Line("FAIL the waiver at {} no longer fires: {}. Remove it.", TextAt(row, "where"),
            matched == 0 ? "no case met its condition"
                         : fmt::format("none of its {} needed it", Plural(matched, "case")));
}

}  // namespace

void AddCoverage(const Node& report, bool verbose, Page& page) {
  if (verbose) AddLimits(report, page);
  page.Gap();
  for (const std::string& op : CheckedOps(report)) {
    if (verbose) {
      AddCoverageTable(report, op, page);
    } else if (FlagAt(report, "outside")) {
      AddGaps(report, op, "Some kinds of case were not checked. Covered", page);
    }
  }
}

void AddUnprobed(const Node& report, bool verbose, Page& page) {
  page.Gap();
  for (const std::string& op : CheckedOps(report))
    verbose ? AddCoverageTable(report, op, page) : AddGaps(report, op, "Probed", page);
}

void AddWaiversAndRequirements(const Node& report, Page& page) {
  page.Gap();
  for (const Node& row : ListAt(report, "waivers")) AddWaiver(row, page);
  for (const Node& row : ListAt(report, "requirements")) {
    if (CountAt(row, "checked") >= CountAt(row, "needed")) continue;
    const std::string when = TextAt(row, "when");
    page.Line("Too few cases of {}{}: {} checked, and {} needs {}", TextAt(row, "op"),
              when.empty() ? "" : " where " + when, Plural(CountAt(row, "checked"), "was", "were"),
              TextAt(row, "where"), CountAt(row, "needed"));
  }
}

}  // namespace qverify::reports
