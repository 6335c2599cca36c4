// Prints a profile's formulas by running the reference on a sample, and keeping its steps' text.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <limits>

#include "core/knobs.h"
#include "core/operator.h"
#include "reference/evaluation.h"
#include "reference/explain.h"

namespace qverify::reference {
namespace {

// A one-element case that has every output, and takes no short cut. An input or attribute means
// the same in every operator that has it, so one list serves them all.
Case Sample(const Operator& op) {
  const Shape shape = {1, 1, 1, 1};
  const Tensor one = Tensor::Scalar(1.0F);
  const Tensors inputs = {{"w", Tensor::OfInts(DType::kInt8, shape, {1})},
                          {"gradients", one.Reshaped(shape)},
                          {"min", Tensor::Scalar(-1.0F)},
                          {"max", one},
                          {"scale", one},
                          {"zero_point", Tensor::Scalar(0)},
                          {"input_scale", one},
                          {"kernel_scale", one},
                          {"output_scale", one}};
  const bool gives_reals = std::holds_alternative<DequantizeArithmetic>(op.default_arithmetic);
  const Attrs attrs = {{"dtype", std::string(gives_reals ? "float32" : "int8")},
                       {"qmin", int64_t{-128}},
                       {"qmax", int64_t{127}},
                       {"form", std::string("vars")},
                       {"learnable", true}};

  CaseData data = {.op = std::string(op.name)};
  for (const InputSpec& input : op.inputs) {
    if (input.name == "x") data.inputs["x"] = inputs.at(input.usual_type ? "gradients" : "w");
    if (const auto found = inputs.find(input.name); found != inputs.end())
      data.inputs.insert(*found);
  }
  for (const AttrSpec& attr : op.attrs) {
    if (const auto found = attrs.find(attr.name); found != attrs.end()) data.attrs.insert(*found);
  }
  return Case(std::move(data));
}

void AddOnce(std::vector<std::string>& lines, std::string line) {
  if (std::ranges::count(lines, line) == 0) lines.push_back(std::move(line));
}

Formula Describe(const Case& sample, const Arithmetic& arithmetic, std::string label) {
  Formula formula = {std::move(label), Departures(arithmetic, sample.op().default_arithmetic)};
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
    const Case sample = Sample(op);
    for (const Rule* rule : profile.RulesFor(op.name))
      sheets.push_back(DescribeRule(*rule, sample));
  }
  return sheets;
}

}  // namespace qverify::reference
