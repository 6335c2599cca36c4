// The matrix of verdicts, and the histograms of errors.

#include <algorithm>
#include <cmath>

#include "reports/html/markup.h"
#include "reports/sections/sections.h"

namespace qverify::reports {
namespace {

// One cause may be behind several cells, so this is the counterexample that has the most in common
// with the cell. Empty if the operator has none.
std::string AnchorFor(const Node& report, const Node& row, const std::string& implementation) {
  const Node::array_t& all = ListAt(report, "counterexamples");
  std::string anchor;
  int best = -1;
  for (size_t index = 0; index < all.size(); ++index) {
    const Node& found = all[index];
    const bool has_culprit =
        std::ranges::count(TextsAt(found, "implementations"), implementation) > 0;
    const int likeness =
        (has_culprit ? 2 : 0) + (TextAt(found, "profile") == TextAt(row, "profile") ? 1 : 0);
    if (TextAt(found, "op") != TextAt(row, "op") || likeness <= best) continue;
    best = likeness;
    anchor = AnchorOfCounterexample(index);
  }
  return anchor;
}

void AddMatrixCell(const CaseCounts& cases, const std::string& anchor, Element row) {
  const std::string counts =
      fmt::format("{} passed, {} failed, {} skipped", cases.passed, cases.failed, cases.skipped);
  if (cases.failed == 0) {
    row.Add("td", cases.passed > 0 ? "passed" : "none")
        .Set("title", counts)
        .Text(cases.passed > 0 ? fmt::format("✓ {}", cases.passed) : "–");
    return;
  }
  const Element cell = row.Add("td", "failed").Set("title", counts);
  (anchor.empty() ? cell : cell.Add("a").Set("href", "#" + anchor))
      .Text(fmt::format("✗ {}", cases.failed));
}

// With one empty name if its rows are not divided by implementation.
std::vector<std::string> ColumnsOfMatrix(const std::vector<const Node*>& rows) {
  std::vector<std::string> names;
  for (const Node* row : rows) {
    for (const auto& entry : MembersAt(*row, "implementations")) {
      if (std::ranges::count(names, entry.first) == 0) names.push_back(entry.first);
    }
  }
  return names.empty() ? std::vector<std::string>(1) : names;
}

void AddMatrixOf(const Node& report, const std::string& op, Element gallery) {
  std::vector<const Node*> rows;
  for (const Node& row : ListAt(report, "results")) {
    if (TextAt(row, "op") == op) rows.push_back(&row);
  }
  const std::vector<std::string> columns = ColumnsOfMatrix(rows);
  const Element figure = gallery.Add("figure");
  figure.Add("figcaption").Text(op);
  const Element table = figure.Add("table", "matrix");
  const Element titles = table.Add("tr");
  titles.Add("th").Text("profile");
  for (const std::string& name : columns)
    titles.Add("th")
        .Set("title", name)
        .Text(name.starts_with("highway:") ? name.substr(name.find(':') + 1) : name);
  for (const Node* result : rows) {
    const Element row = table.Add("tr");
    row.Add("th").Text(TextAt(*result, "profile").empty() ? "invalid cases"
                                                          : TextAt(*result, "profile"));
    for (const std::string& name : columns) {
      const CaseCounts cases = result->contains("implementations")
                                   ? CasesOf(result->at("implementations").value(name, Node()))
                                   : CasesAt(*result);
      AddMatrixCell(cases, AnchorFor(report, *result, name), row);
    }
  }
}

// Heights are logarithmic, since the few largest errors are what matters.
void AddErrorHistogram(const Node& result, Element gallery) {
  constexpr double kLeft = 14;
  constexpr double kWidth = 290;
  constexpr double kFloor = 120;
  constexpr double kHeight = 96;
  const Node& error = result.at("error");
  const std::vector<double> counts = error.value("histogram", std::vector<double>());
  if (counts.empty() || std::ranges::max(counts) <= 0) return;
  const double bound = BoundOf(error);
  const auto bins_in_a_step = static_cast<double>(kErrorBinsInAStep);
  const double steps = std::max(bound, RealAt(error, "seen")) < 0.95 ? 1 : 2;
  // The first bin holds the errors of 0, and the last all beyond two steps.
  const double bin = kWidth / (steps * bins_in_a_step + 2);
  const auto place = [&](double at) {
    return kLeft + bin * (1 + std::min(at * bins_in_a_step, steps * bins_in_a_step + 1));
  };

  const Element chart =
      gallery.Drawing(TextAt(result, "op") + " under " + TextAt(result, "profile"),
                      kWidth + 2 * kLeft, kFloor + 20);
  for (size_t i = 0; i < counts.size(); ++i) {
    if (counts[i] <= 0) continue;
    const double height = kHeight * std::log1p(counts[i]) / std::log1p(std::ranges::max(counts));
    const std::string upper = i + 1 < counts.size()
                                  ? fmt::format("up to {}", static_cast<double>(i) / bins_in_a_step)
                                  : "beyond 2";
    chart.Rectangle("ours", kLeft + bin * static_cast<double>(i), kFloor - height, bin - 1, height)
        .Tooltip(
            fmt::format("{} element{}, {} steps", counts[i], counts[i] == 1 ? "" : "s", upper));
  }
  chart.Segment("axis", kLeft, kFloor, kLeft + kWidth, kFloor);
  for (const double share : {0.0, 0.25, 0.5, 0.75, 1.0})
    chart.Label("middle", place(share * steps), kFloor + 15, fmt::format("{}", share * steps));
  chart.Segment("limit", place(bound), 4, place(bound), kFloor);
  const bool is_on_right = bound > 0.6 * steps;
  chart.Label(is_on_right ? "end limit" : "start limit", place(bound) + (is_on_right ? -5 : 5), 14,
              fmt::format("bound {:.7g}", bound));
}

}  // namespace

void DrawMatrix(const Node& report, Element parent) {
  if (ListAt(report, "results").empty()) return;
  const Element gallery = parent.Gallery("Operator, profile and implementation",
                                         "Each cell counts the cases that passed, or those that "
                                         "failed. One that failed leads to its smallest case.");
  for (const std::string& op : OperatorsOf(report)) AddMatrixOf(report, op, gallery);
}

void DrawErrors(const Node& report, Element parent) {
  std::vector<const Node*> results;
  for (const std::string& op : OperatorsOf(report)) {
    const Node* result = TellingResult(report, op);
    if (result != nullptr && result->contains("error")) results.push_back(result);
  }
  if (results.empty()) return;
  const Element gallery =
      parent.Gallery("Errors and their certified bounds",
                     "The distance from the real-number result, in steps, for a sample of the "
                     "elements that passed. Heights are logarithmic.");
  for (const Node* result : results) AddErrorHistogram(*result, gallery);
}

}  // namespace qverify::reports
