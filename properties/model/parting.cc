#include "properties/model/parting.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <utility>

#include "properties/gate/gate.h"
#include "properties/judge/knob_change.h"
#include "properties/model/dumped_layer.h"
#include "properties/model/origins.h"
#include "reference/explain.h"
#include "reference/reference.h"

namespace qverify::model {
namespace {

// Of the first element of `outputs`, which `second` allows, that `first` does not.
std::optional<Explanation> ExplainFirstDifference(const Case& input, const Tensors& outputs,
                                                  const ProfilePtr& first,
                                                  const ProfilePtr& second) {
  const std::optional<Expectation> expectation = TryExpect(input, *first);
  if (!expectation) return std::nullopt;
  const std::vector<Mismatch> wrong = Judge(*expectation, outputs).mismatches;
  if (wrong.empty()) return std::nullopt;
  const size_t output = std::ranges::find(input.outputs(), wrong[0].output, &OutputSpec::name) -
                        input.outputs().begin();
  return reference::Explain(input, {first, second}, output, wrong[0].index);
}

// Whether two values differ by more than the last bits of a float32.
bool AreFarApart(const WorkingStep& first, const WorkingStep& second) {
  const double one = std::strtod(first.value.c_str(), nullptr);
  const double other = std::strtod(second.value.c_str(), nullptr);
  return !(std::fabs(one - other) <= std::ldexp(std::fabs(one), -21));
}

// Steps of the same name play the same part in every arithmetic. The last of that name counts,
// unless it only guards against a value that did not occur.
const WorkingStep* StepNamed(const Working& working, const std::string& name) {
  const WorkingStep* found = nullptr;
  for (const WorkingStep& step : working.steps) {
    if (step.name == name && (found == nullptr || step.value != found->value)) found = &step;
  }
  return found;
}

// The step before it shows what was rounded, and the one after it how a fraction then was.
std::string StepsAround(const Working& working, const std::string& name) {
  const WorkingStep* step = StepNamed(working, name);
  const WorkingStep* end = working.steps.data() + working.steps.size();
  const WorkingStep* next =
      std::find_if(step, end, [&](const WorkingStep& one) { return one.name != name; });
  std::vector<const WorkingStep*> shown = {step};
  if (step != working.steps.data()) shown.insert(shown.begin(), step - 1);
  if (next != end && step->value.find('.') != std::string::npos) shown.push_back(next);
  std::vector<std::string> texts;
  for (const WorkingStep* one : shown) {
    if (!one->formula.empty())
      texts.push_back(fmt::format("{} = {} = {}", one->name, one->formula, one->value));
  }
  return fmt::format("{} has {}", working.profile, fmt::join(texts, ", then "));
}

// Multipliers nearly always differ in their last bits, which is seldom why a code does.
std::string PartingText(const std::optional<Explanation>& explanation) {
  if (!explanation || explanation->partings.empty()) return "";
  const std::optional<WorkingStep>& first = explanation->partings.front().first_step;
  const std::vector<Working>& workings = explanation->workings;
  if (!first) {
    const auto open = std::ranges::find_if(
        workings, [](const Working& working) { return working.result.starts_with("from "); });
    if (open == workings.end()) return "";
    const Working& other = workings[open == workings.begin() ? 1 : 0];
    return fmt::format(
        "{}{} lies next to a tie: {} gives {}, and {} anything {}, since it does not fix the last "
        "bits of a float sum or function.",
        explanation->output, ShapeText(explanation->coordinates), other.profile, other.result,
        open->profile, open->result);
  }
  const auto far = std::ranges::find_if(workings[0].steps, [&](const WorkingStep& step) {
    const WorkingStep* other = StepNamed(workings[1], step.name);
    return other != nullptr && &step == StepNamed(workings[0], step.name) &&
           AreFarApart(step, *other);
  });
  const std::string& name = far == workings[0].steps.end() ? first->name : far->name;
  return fmt::format("For {}{}, the profiles part at the step {}{}: {}; {}.", explanation->output,
                     ShapeText(explanation->coordinates), name,
                     name == first->name
                         ? ""
                         : fmt::format(", though their last bits differ from {} on", first->name),
                     StepsAround(workings[0], name), StepsAround(workings[1], name));
}

std::vector<Counterexample> Investigate(const identify::Sample& sample, const ProfilePtr& judged_by,
                                        const Subject& subject, InvestigationLimits limits) {
  limits.only_shrinks = !subject.implementations.empty();
  if (limits.only_shrinks) limits.announce = nullptr;
  Gate gate(subject, {.investigation = limits});
  gate.Run(1, [&](size_t) { return Trial{sample.input, judged_by, sample.where, sample.reply}; });
  return std::move(gate).Finish().counterexamples;
}

void AddSmallestCase(const identify::Sample& sample, const ProfilePtr& other,
                     const ProfilePtr& followed, const ModelPlan& plan, Report& report) {
  Subject subject;
  subject.implementations.push_back(
      HeldTo(reference::MakeImplementation(), followed, "reference@" + followed->Spelling()));
  for (Counterexample& smallest : Investigate(sample, other, subject, plan.investigation)) {
    smallest.diagnosis = {PartingText(
        ExplainFirstDifference(Case(smallest.input), smallest.actual, other, followed))};
    std::erase(smallest.diagnosis, "");
    smallest.diagnosis.push_back(
        fmt::format("`qverify explain FILE --profile {} --profile {}` shows every step of the "
                    "saved case.",
                    other->Spelling(), followed->Spelling()));
    smallest.allowance = fmt::format(R"(allow_profile = "{}")", followed->Spelling());
    report.counterexamples.push_back(std::move(smallest));
  }
}

}  // namespace

std::string AddParting(const Layer& layer, size_t place, const std::vector<DumpedRun>& runs,
                       const ModelPlan& plan, Report& report) {
  ModelFindings& findings = report.Own<ModelFindings>();
  const std::vector<DumpFinding>& dumps = findings.layers[place].dumps;
  std::vector<DumpedLayer> dumped;
  std::vector<ProfilePtr> followed;
  for (size_t side = 0; side < runs.size(); ++side) {
    dumped.push_back(Examine(runs[side], place, ProfileOfSide(runs[side], layer, plan)).value());
    followed.push_back(FollowedProfile(dumps[side], dumped.back().form.profile));
  }
  // One side's arithmetic may allow all that the other's gives, so both are tried.
  for (size_t side = runs.size(); side-- > 0;) {
    identify::Sample sample = dumped[side].sample;
    const bool is_held = runs.size() == 1 || (plan.has_chosen_profiles &&
                                              dumps[side].status == DumpFinding::Status::kDiverges);
    const ProfilePtr& other = is_held ? dumped[side].form.profile : followed[1 - side];
    // The other side's arithmetic may only take the codes as its runtime rewrites them.
    if (!is_held && !TakesCase(*other, sample.input)) {
      const LayerTensors tensors = LoadLayer(runs[side], place).value();
      Rewrite rewrite = dumped[side].form.rewrite;
      rewrite.is_unsigned = dumped[1 - side].form.rewrite.is_unsigned;
      const Form form(layer.bind(tensors.inputs), rewrite, other);
      sample = {form.input, Reply::Outputs(form.CaseOutputs(tensors.outputs)), sample.where};
    }
    findings.explanation =
        ExplainFirstDifference(sample.input, sample.reply.outputs, other, followed[side]);
    if (!findings.explanation) continue;
    findings.explanation->where = layer.name;
    AddSmallestCase(sample, other, followed[side], plan, report);
    break;
  }
  return PartingText(findings.explanation);
}

void AddDiagnosis(const Layer& layer, size_t place, const DumpedRun& run,
                  const DumpFinding& finding, const ModelPlan& plan, Report& report) {
  const DumpedLayer dumped = Examine(run, place, ProfileOfSide(run, layer, plan)).value();
  const ProfilePtr nearest =
      plan.has_chosen_profiles ? dumped.form.profile : BuiltinProfile(finding.arithmetic.nearest);
  std::ranges::move(Investigate(dumped.sample, nearest, {}, plan.investigation),
                    std::back_inserter(report.counterexamples));
  std::optional<Explanation>& explanation = report.Own<ModelFindings>().explanation;
  if (explanation) return;
  explanation =
      ExplainFirstDifference(dumped.sample.input, dumped.sample.reply.outputs, nearest, nearest);
  if (!explanation) return;
  explanation->where = layer.name;
  explanation->recorded =
      dumped.sample.reply.outputs.at(explanation->output).TextAt(explanation->index);
  explanation->workings.resize(1);
  explanation->partings.clear();
}

}  // namespace qverify::model
