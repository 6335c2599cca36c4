// Prints a profile's formulas by running the reference on a sample, and keeping its steps' text.
#include <fmt/format.h>

#include <algorithm>

#include "core/knobs.h"
#include "core/operator.h"
#include "reference/evaluation.h"
#include "reference/explain.h"

namespace qverify::reference {
namespace {

void AddOnce(std::vector<std::string>& lines, std::string line) {
  if (std::ranges::count(lines, line) == 0) lines.push_back(std::move(line));
}

Formula Describe(const Case& sample, const Arithmetic& arithmetic, std::string label) {
  Formula formula = {std::move(label), Departures(arithmetic, DefaultOf(arithmetic))};
  Evaluation evaluation(sample, arithmetic, std::nullopt);
  for (size_t output = 0; output < sample.outputs().size(); ++output) {
    Steps steps(/*recording=*/true);
    evaluation.At(0).Element(output, 0, steps);
    for (const Steps::Step& step : steps.steps()) {
      if (!step.formula.empty())
        AddOnce(formula.steps, fmt::format("{} = {}", step.name, step.formula));
    }
    for (const Steps::Condition& condition : steps.conditions()) {
      AddOnce(formula.conditions, std::string(condition.text));
    }
  }
  return formula;
}

RuleSheet DescribeRule(const Rule& rule, const Case& sample) {
  RuleSheet sheet = {rule.op, ConditionText(rule.guards)};
  if (const Format& format = sample.format(); &format != &sample.op().formats.front())
    sheet.when = fmt::format("format is {}{}{}", format.name, rule.guards.empty() ? "" : " and ",
                             sheet.when);
  const Choice& choice = rule.choice;
  std::string label;
  if (choice.body) {
    const bool by_element = choice.body->unit == Body::Unit::kElements;
    label = fmt::format("in whole groups of {} {}", choice.body->multiple,
                        by_element ? "elements" : "channels");
    sheet.formulas.push_back(Describe(sample, choice.body->arithmetic, label));
    label = "in the tail";
  }
  if (choice.defect)
    label += fmt::format("{}with the defect {}", label.empty() ? "" : ", ", choice.defect->name);
  sheet.formulas.push_back(Describe(sample, choice.arithmetic, label));
  if (choice.defect) {
    sheet.formulas.push_back(
        Describe(sample, choice.defect->arithmetic, "corrected, which passes too"));
  }
  return sheet;
}

}  // namespace

std::vector<RuleSheet> DescribeRules(const Profile& profile) {
  std::vector<RuleSheet> sheets;
  for (const Operator& op : AllOperators()) {
    for (const Rule* rule : profile.RulesFor(op.name))
      sheets.push_back(DescribeRule(*rule, op.Sample(op.FormatOf(rule->choice.arithmetic))));
  }
  return sheets;
}

}  // namespace qverify::reference
