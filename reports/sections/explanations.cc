// The pages of `explain` and `profiles`.

#include <fmt/ranges.h>

#include "reports/sections/sections.h"

namespace qverify::reports {
namespace {

void AddWorking(const Node& working, Page& page) {
  const std::string profile = TextAt(working, "profile");
  if (working.contains("unsupported"))
    return page.Heading(profile + ": " + TextAt(working, "unsupported"));
  page.Heading(profile + " gives " + TextAt(working, "result"));
  std::vector<Cells> rows;
  for (const Node& step : ListAt(working, "steps")) {
    const std::string exact =
        step.contains("exact") ? fmt::format("  (exactly {})", TextAt(step, "exact")) : "";
    rows.push_back(
        {TextAt(step, "name"), "= " + TextAt(step, "value"), TextAt(step, "formula") + exact});
  }
  page.Rows(rows, "<<<", 2);
  page.Lines(TextsAt(working, "remarks"), "  ");
}

Cells PartingCells(const std::string& profile, const Node& step) {
  return {profile, TextAt(step, "name") + " = " + TextAt(step, "value"), TextAt(step, "formula")};
}

void AddParting(const std::string& first, const Node& parting, Page& page) {
  const std::string own = TextAt(parting, "profile");
  const bool agrees = FlagAt(parting, "same_result");
  if (!parting.contains("steps"))
    return page.Heading(fmt::format("{} and {} agree at every step that they share{}.", first, own,
                                    agrees ? "" : ", but do not promise the same"));
  page.Heading(fmt::format("{} and {} first differ at {}{}:", first, own, TextAt(parting, "step"),
                           agrees ? ", though their results agree" : ""));
  page.Rows({PartingCells(first, parting.at("steps").at(0)),
             PartingCells(own, parting.at("steps").at(1))},
            "<<<", 2);
}

void AddFormula(const Node& formula, Page& page) {
  const std::string label = TextAt(formula, "label");
  const std::vector<std::string> knobs = TextsAt(formula, "axes");
  const std::vector<std::string> conditions = TextsAt(formula, "conditions");
  std::vector<std::string> lines = TextsAt(formula, "steps");
  if (!knobs.empty()) lines.insert(lines.begin(), fmt::format("[{}]", fmt::join(knobs, ", ")));
  if (!conditions.empty())
    lines.push_back(fmt::format("defined where: {}", fmt::join(conditions, "; ")));
  if (!label.empty()) page.Line("  {}:", label);
  page.Verbatim(lines, label.empty() ? "  " : "    ");
}

void AddProfile(const Node& profile, Page& page) {
  std::vector<Cells> facts = {{"profile", TextAt(profile, "name")}};
  for (const char* key : {"description", "source", "version", "evidence", "extends"}) {
    if (!TextAt(profile, key).empty()) facts.push_back({key, TextAt(profile, key)});
  }
  page.Section(TextAt(profile, "name"));
  page.Rows(facts, "<<");
  std::string previous_op;
  for (const Node& rule : ListAt(profile, "rules")) {
    const std::string op = TextAt(rule, "op");
    const std::string when = TextAt(rule, "when");
    page.Gap();
    page.Line("{}{}{}", op, op == previous_op ? ", otherwise" : "",
              when.empty() ? "" : " when " + when);
    for (const Node& formula : ListAt(rule, "formulas")) AddFormula(formula, page);
    previous_op = op;
  }
}

}  // namespace

void AddExplanation(const Node& report, Page& page) {
  Shape coordinates;
  for (const Node& coordinate : ListAt(report, "coordinates"))
    coordinates.emplace_back(
        CountOf(coordinate));  // NOLINT(performance-inefficient-vector-operation)
  page.Line("{}: {}, {}{}", TextAt(report, "where"), TextAt(report, "op"), TextAt(report, "output"),
            coordinates.empty() ? "" : ShapeText(coordinates));
  if (report.contains("recorded")) page.Line("The case records {}.", TextAt(report, "recorded"));
  std::string first;
  for (const Node& working : ListAt(report, "workings")) {
    AddWorking(working, page);
    if (first.empty() && !working.contains("unsupported")) first = TextAt(working, "profile");
  }
  for (const Node& parting : ListAt(report, "partings")) AddParting(first, parting, page);
}

void AddProfiles(const Node& report, Page& page) {
  std::vector<Cells> table = {{"profile", "version", "evidence", "describes"}};
  for (const Node& profile : ListAt(report, "profiles")) {
    if (profile.contains("rules")) {
      AddProfile(profile, page);
    } else {
      table.push_back({TextAt(profile, "name"), TextAt(profile, "version"),
                       TextAt(profile, "evidence"), TextAt(profile, "description")});
    }
  }
  if (table.size() > 1) page.Table(table, "<<<<");
  page.Gap();
  if (table.size() > 1) {
    page.Line(
        R"("run" profiles reproduce vectors recorded from the framework; "read" ones follow its source alone.)");
    page.Line("`qverify profiles NAME` prints the formulas.");
  } else {
    page.Line(
        "f32() and f64() round once, ties to even; T() is f32(), then a rounding to x's type.");
    page.Line("ftz() is f32() with subnormals flushed.");
    page.Line(
        "even(), away() and up() round to the nearest integer with those ties. Everything else is "
        "exact.");
  }
}

}  // namespace qverify::reports
