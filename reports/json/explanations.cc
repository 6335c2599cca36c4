#include "reports/json.h"
#include "reports/json/node.h"

namespace qverify::reports {
namespace {

Node StepNode(const WorkingStep& step) {
  Node node = {{"name", step.name}, {"formula", step.formula}, {"value", step.value}};
  if (!step.exact.empty()) node["exact"] = step.exact;
  return node;
}

Node WorkingNode(const Working& working) {
  if (!working.unsupported.empty()) {
    return {{"profile", working.profile}, {"unsupported", working.unsupported}};
  }
  return {{"profile", working.profile},
          {"steps", ArrayOf(working.steps, StepNode)},
          {"result", working.result},
          {"remarks", working.remarks}};
}

Node PartingNode(const Parting& parting) {
  Node node = {{"profile", parting.profile},
               {"step", parting.own_step ? Node(parting.own_step->name) : Node()},
               {"same_result", parting.same_result}};
  if (parting.first_step && parting.own_step)
    node["steps"] = {StepNode(*parting.first_step), StepNode(*parting.own_step)};
  return node;
}

Node FormulaNode(const Formula& formula) {
  return {{"label", formula.label},
          {"axes", formula.knobs},
          {"steps", formula.steps},
          {"conditions", formula.conditions}};
}

Node RuleNode(const RuleSheet& rule) {
  return {{"op", rule.op}, {"when", rule.when}, {"formulas", ArrayOf(rule.formulas, FormulaNode)}};
}

Node ProfileNode(const ProfileSheet& sheet) {
  const Profile& profile = *sheet.profile;
  Node node = {{"name", profile.name},         {"description", profile.description},
               {"source", profile.source},     {"version", profile.version},
               {"evidence", profile.evidence}, {"ops", sheet.ops}};
  if (profile.parent) node["extends"] = profile.parent->name;
  if (!sheet.rules.empty()) node["rules"] = ArrayOf(sheet.rules, RuleNode);
  return node;
}

}  // namespace

std::string Json(const Explanation& explanation) {
  Node node = Header("explain", explanation.Explains() ? Verdict::kPass : Verdict::kInconclusive);
  node["op"] = explanation.op;
  node["where"] = explanation.where;
  node["output"] = explanation.output;
  node["index"] = explanation.index;
  node["coordinates"] = explanation.coordinates;
  if (explanation.recorded) node["recorded"] = *explanation.recorded;
  node["workings"] = ArrayOf(explanation.workings, WorkingNode);
  node["partings"] = ArrayOf(explanation.partings, PartingNode);
  return Dump(node);
}

std::string Json(const std::vector<ProfileSheet>& sheets) {
  Node node = Header("profiles", Verdict::kPass);
  node["profiles"] = ArrayOf(sheets, ProfileNode);
  return Dump(node);
}

}  // namespace qverify::reports
