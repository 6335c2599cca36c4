#include <fmt/ranges.h>

#include <algorithm>

#include "reports/page.h"
#include "reports/terminal.h"

namespace qverify::reports {
namespace {

void AddWorking(const Working& working, Page& page) {
  page.Gap();
  if (!working.unsupported.empty()) {
    page.Line("{}: {}", working.profile, working.unsupported);
    return;
  }
  page.Line("{} gives {}", working.profile, working.result);
  std::vector<Cells> rows;
  for (const WorkingStep& step : working.steps) {
    const std::string exact = step.exact.empty() ? "" : fmt::format("  (exactly {})", step.exact);
    rows.push_back({step.name, "= " + step.value, step.formula + exact});
  }
  page.Table(rows, "<<<", 2);
  for (const std::string& remark : working.remarks) page.Line("  {}", remark);
}

Cells PartingCells(const std::string& profile, const WorkingStep& step) {
  return {profile, fmt::format("{} = {}", step.name, step.value), step.formula};
}

void AddParting(const std::string& first, const Parting& parting, Page& page) {
  page.Gap();
  if (!parting.own_step) {
    page.Line("{} and {} agree at every step that they share{}.", first, parting.profile,
              parting.same_result ? "" : ", but do not promise the same");
    return;
  }
  page.Line("{} and {} part at {}{}:", first, parting.profile, parting.own_step->name,
            parting.same_result ? ", though their results agree" : "");
  page.Table(
      {PartingCells(first, *parting.first_step), PartingCells(parting.profile, *parting.own_step)},
      "<<<", 2);
}

void AddFormula(const Formula& formula, Page& page) {
  const std::string indent(formula.label.empty() ? 2 : 4, ' ');
  if (!formula.label.empty()) page.Line("  {}:", formula.label);
  if (!formula.axes.empty()) page.Line("{}[{}]", indent, fmt::join(formula.axes, ", "));
  for (const std::string& step : formula.steps) page.Line("{}{}", indent, step);
  if (formula.conditions.empty()) return;
  page.Line("{}defined where: {}", indent, fmt::join(formula.conditions, "; "));
}

void AddProfile(const ProfileSheet& sheet, Page& page) {
  const Profile& profile = *sheet.profile;
  std::vector<Cells> facts = {
      {"profile", profile.name},      {"description", profile.description},
      {"source", profile.source},     {"version", profile.version},
      {"evidence", profile.evidence}, {"extends", profile.parent ? profile.parent->name : ""}};
  std::erase_if(facts, [](const Cells& fact) { return fact.back().empty(); });
  page.Gap();
  page.Table(facts, "<<");
  std::string_view previous_op;
  for (const RuleSheet& rule : sheet.rules) {
    const std::string_view otherwise = rule.op == previous_op ? ", otherwise" : "";
    page.Gap();
    page.Line("{}{}{}{}", rule.op, otherwise, rule.when.empty() ? "" : " when ", rule.when);
    for (const Formula& formula : rule.formulas) AddFormula(formula, page);
    previous_op = rule.op;
  }
}

void AddLegend(Page& page) {
  page.Gap();
  page.Line("f32() and f64() round once, ties to even; T() is f32(), then a rounding to x's type;");
  page.Line("ftz() is f32() with subnormals flushed. even(), away() and up() round to the nearest");
  page.Line("integer with those ties. Everything else is exact.");
}

}  // namespace

std::string Text(const Explanation& explanation) {
  Page page;
  const std::vector<int64_t>& coordinates = explanation.coordinates;
  page.Line("{}: {}, {}{}", explanation.where, explanation.op, explanation.output,
            coordinates.empty() ? "" : ShapeText(coordinates));
  if (explanation.recorded) page.Line("The case records {}.", *explanation.recorded);
  for (const Working& working : explanation.workings) AddWorking(working, page);
  const auto first = std::ranges::find(explanation.workings, "", &Working::unsupported);
  for (const Parting& parting : explanation.partings) AddParting(first->profile, parting, page);
  return page.text();
}

std::string Text(const std::vector<ProfileSheet>& sheets) {
  Page page;
  std::vector<Cells> table = {{"profile", "version", "evidence", "describes"}};
  for (const ProfileSheet& sheet : sheets) {
    const Profile& profile = *sheet.profile;
    if (!sheet.rules.empty()) {
      AddProfile(sheet, page);
    } else {
      table.push_back({profile.name, profile.version, profile.evidence, profile.description});
    }
  }
  if (table.size() == 1) {
    AddLegend(page);
    return page.text();
  }
  page.Table(table, "<<<<");
  page.Gap();
  page.Line(
      "\"run\" profiles reproduce vectors recorded from the framework; \"read\" ones follow its");
  page.Line("source alone. `qverify profiles NAME` prints the formulas.");
  return page.text();
}

}  // namespace qverify::reports
