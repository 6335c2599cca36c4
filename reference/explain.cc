#include "reference/explain.h"

#include <fmt/format.h>

#include "core/operator.h"
#include "reference/evaluation.h"

namespace qverify::reference {
namespace {

struct Worked {
  Working working;
  Steps steps{/*recording=*/true};
};

WorkingStep Shown(const Steps::Step& step) {
  const std::string value = DecimalText(step.value);
  const bool is_cut = value.find("...") != std::string::npos;
  return {std::string(step.name), step.formula, value, is_cut ? step.value.FractionText() : ""};
}

std::string ResultText(const ElementValue& outcome, const Steps& steps) {
  if (!steps.broken_condition().empty()) return "undefined";
  if (!outcome.enclosure) return DecimalText(outcome.value);
  return fmt::format("from {} to {}", DecimalText(outcome.enclosure->low),
                     DecimalText(outcome.enclosure->high));
}

std::string PositionRemark(const Body& body, bool in_body) {
  const std::string_view unit = body.unit == Body::Unit::kElements ? "elements" : "channels";
  return fmt::format("This element lies {} the whole groups of {} {}.",
                     in_body ? "in the body, within" : "in the tail, after", body.multiple, unit);
}

void RemarkOnDefect(const Case& input, const Defect& defect, size_t output, size_t index,
                    Working& working) {
  const auto result_under = [&](const Arithmetic& arithmetic) {
    Evaluation evaluation(input, arithmetic, defect.body);
    if (!evaluation.Refusal().empty()) return working.result;
    Steps steps;
    const ElementValue outcome = evaluation.At(index).Element(output, index, steps);
    return ResultText(outcome, steps);
  };
  const std::string corrected = result_under(defect.arithmetic);
  if (corrected == working.result) return;
  const std::string name =
      defect.NameWhere([&](const Arithmetic& alone) { return result_under(alone) != corrected; });
  working.remarks.push_back(fmt::format(
      "This is the known defect {}. The right result, {}, passes too.", name, corrected));
}

Worked Work(const Case& input, const Profile& profile, size_t output, size_t index) {
  Worked worked = {{.profile = profile.name}};
  Working& working = worked.working;
  const Choice* choice = profile.Choose(input);
  if (choice == nullptr) {
    working.unsupported = MissingRule(input, profile);
    return worked;
  }
  Evaluation evaluation(input, choice->arithmetic, choice->body);
  working.unsupported = evaluation.Refusal();
  if (!working.unsupported.empty()) return worked;

  const ElementValue outcome = evaluation.At(index).Element(output, index, worked.steps);
  working.result = ResultText(outcome, worked.steps);
  for (const Steps::Step& step : worked.steps.steps()) working.steps.push_back(Shown(step));
  if (choice->body)
    working.remarks.push_back(PositionRemark(*choice->body, evaluation.InBody(index)));
  for (const Steps::Condition& condition : worked.steps.conditions()) {
    if (condition.holds) continue;
    working.remarks.push_back(fmt::format("The result is defined only where {}.", condition.text));
  }
  if (choice->defect) RemarkOnDefect(input, *choice->defect, output, index, working);
  return worked;
}

// A name may be given a value several times, as when it is flushed or clamped. The last step
// that changed it counts.
const Steps::Step* LastNamed(const Steps& steps, std::string_view name) {
  const Steps::Step* last = nullptr;
  for (const Steps::Step& step : steps.steps()) {
    if (step.name != name) continue;
    if (last == nullptr || !Identical(step.value, last->value)) last = &step;
  }
  return last;
}

// Steps of the same name play the same part in every arithmetic.
Parting Part(const Worked& first, const Worked& other) {
  Parting parting = {.profile = other.working.profile,
                     .same_result = first.working.result == other.working.result};
  for (const Steps::Step& step : first.steps.steps()) {
    const Steps::Step* own = LastNamed(other.steps, step.name);
    if (own == nullptr || LastNamed(first.steps, step.name) != &step) continue;
    if (Identical(step.value, own->value)) continue;
    parting.first_step = Shown(step);
    parting.own_step = Shown(*own);
    break;
  }
  return parting;
}

}  // namespace

Explanation Explain(const Case& input, const std::vector<ProfilePtr>& profiles, size_t output,
                    size_t index) {
  const OutputSpec& spec = input.outputs()[output];
  Explanation explanation = {.op = std::string(input.op().name),
                             .output = std::string(spec.name),
                             .index = index,
                             .coordinates = Coordinates(spec.shape, index)};
  std::optional<Worked> first;
  for (const ProfilePtr& profile : profiles) {
    const Worked worked = Work(input, *profile, output, index);
    explanation.workings.push_back(worked.working);
    if (!worked.working.unsupported.empty()) continue;
    if (first) {
      explanation.partings.push_back(Part(*first, worked));
    } else {
      first = worked;
    }
  }
  return explanation;
}

}  // namespace qverify::reference
