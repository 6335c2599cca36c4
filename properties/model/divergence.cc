#include "properties/model/divergence.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <utility>

#include "properties/gate/gate.h"
#include "properties/judge/knob_change.h"
#include "properties/model/dumped_layer.h"
#include "reference/explain.h"
#include "reference/reference.h"

namespace qverify::model {
namespace {

using Status = DumpFinding::Status;

// The layers before one whose outputs could not be compared, back to those whose outputs could.
std::vector<std::string> UnseenBefore(size_t last, const std::vector<LayerRow>& rows) {
  std::vector<std::string> unseen;
  std::vector<std::string> needed = rows[last].inputs;
  for (size_t i = last; i-- > 0;) {
    const LayerRow& row = rows[i];
    const bool is_needed = std::ranges::find_first_of(row.outputs, needed) != row.outputs.end();
    if (!is_needed || row.difference) continue;
    unseen.insert(unseen.begin(), row.name);
    needed.insert(needed.end(), row.inputs.begin(), row.inputs.end());
  }
  return unseen;
}

// Of those that fit, one whose name the user is likely to know.
ProfilePtr NameFor(const Identification& found, const ProfilePtr& own) {
  if (found.matches.empty()) return nullptr;
  if (std::ranges::count(found.matches, own->name, &Identification::Match::profile) > 0) return own;
  for (const std::string name : {"tflite", "xnnpack", "onnx"}) {
    if (std::ranges::count(found.matches, name, &Identification::Match::profile) > 0)
      return BuiltinProfile(name);
  }
  return BuiltinProfile(
      std::ranges::max(found.matches, {}, &Identification::Match::checked).profile);
}

// The step at which two profiles part, on the first element of a case that they give otherwise.
std::string PartingText(const Case& input, const ProfilePtr& first, const ProfilePtr& second) {
  const std::optional<Expectation> one = TryExpect(input, *first);
  const std::optional<Expectation> other = TryExpect(input, *second);
  if (!one || !other) return "";
  const std::vector<Mismatch> wrong = Judge(*one, other->Values()).mismatches;
  if (wrong.empty()) return "";
  const size_t output = std::ranges::find(input.outputs(), wrong[0].output, &OutputSpec::name) -
                        input.outputs().begin();
  const Explanation explanation =
      reference::Explain(input, {first, second}, output, wrong[0].index);
  const Parting& parting = explanation.partings.at(0);
  if (!parting.first_step || !parting.own_step) return "";
  // The step before it shows what was rounded, and so whether that was a tie.
  const std::vector<WorkingStep>& steps = explanation.workings[0].steps;
  const auto step = std::ranges::find(steps, parting.first_step->name, &WorkingStep::name);
  const std::string before = step == steps.begin() || step[-1].formula.empty()
                                 ? ""
                                 : fmt::format(", after {} = {}", step[-1].name, step[-1].value);
  const auto text = [](const WorkingStep& of) {
    return fmt::format("{} = {} = {}", of.name, of.formula, of.value);
  };
  return fmt::format("For {}{}, the profiles part at the step {}{}: {} has {}, and {} has {}.",
                     explanation.output, ShapeText(explanation.coordinates), step->name, before,
                     first->name, text(*parting.first_step), second->name, text(*parting.own_step));
}

class Divergence {
 public:
  Divergence(const Model& model, size_t place, const std::vector<DumpedRun>& runs,
             const ModelPlan& plan, Report& report)
      : layer_(model.layers[place]),
        place_(place),
        runs_(runs),
        plan_(plan),
        report_(report),
        row_(report.Own<ModelFindings>().layers[place]) {}

  void Add() {
    Say("The first layer that diverges is {} ({}): {}.", row_.name, row_.kind, row_.reason);
    if (row_.difference && row_.difference->differing() > 0) SayWhatCameBefore();
    if (!layer_.is_covered()) Say("That layer is not covered, so its arithmetic is not known.");
    for (size_t side = 0; side < row_.dumps.size(); ++side) {
      if (row_.dumps[side].status == Status::kAbsent) continue;
      Say("On its own input, {} {}.", runs_[side].dump.name, FitText(row_.dumps[side].arithmetic));
    }
    if (!row_.dumps.empty()) AddCounterexample();
  }

 private:
  template <class... Args>
  void Say(fmt::format_string<Args...> format, Args&&... args) {
    report_.Own<ModelFindings>().conclusion.push_back(
        fmt::format(format, std::forward<Args>(args)...));
  }

  void SayWhatCameBefore() {
    constexpr size_t kMostNames = 6;
    std::vector<std::string> unseen = UnseenBefore(place_, report_.Own<ModelFindings>().layers);
    if (unseen.empty()) return;
    const size_t count = unseen.size();
    unseen.resize(std::min(count, kMostNames));
    Say("It may begin earlier, since a dump lacks the outputs of {} layers before it: {}{}.", count,
        fmt::join(unseen, ", "), count > kMostNames ? ", ..." : "");
  }

  void Investigate(size_t side, const ProfilePtr& judged_by, const Subject& subject,
                   bool only_shrinks = false) {
    const identify::Sample sample = Examine(runs_[side], place_, judged_by).value().sample;
    InvestigationLimits limits = plan_.investigation;
    limits.only_shrinks = only_shrinks;
    Gate gate(subject, {.investigation = limits});
    gate.Run(1, [&](size_t) { return Trial{sample.input, judged_by, sample.where, sample.reply}; });
    report_.counterexamples = std::move(gate).Finish().counterexamples;
  }

  void AddCounterexample() {
    const ProfilePtr& own = plan_.profiles.at(layer_.op);
    const auto diverging = std::ranges::find(row_.dumps, Status::kDiverges, &DumpFinding::status);
    if (diverging == row_.dumps.end()) return;
    size_t side = diverging - row_.dumps.begin();
    if (row_.dumps.back().status == Status::kDiverges &&
        row_.dumps.back().arithmetic.matches.empty())
      side = row_.dumps.size() - 1;
    const Identification& found = row_.dumps[side].arithmetic;
    const ProfilePtr followed = NameFor(found, own);
    if (!followed)
      return Investigate(side, plan_.has_chosen_profiles ? own : BuiltinProfile(found.nearest), {});

    ProfilePtr other = own;
    if (row_.dumps.size() == 2 && !plan_.has_chosen_profiles)
      other = NameFor(row_.dumps[1 - side].arithmetic, own);
    Subject subject;
    subject.implementations.push_back(
        HeldTo(reference::MakeImplementation(), followed, "reference@" + followed->name));
    if (!other) other = own;
    Investigate(side, other, subject, /*only_shrinks=*/true);
    const std::string parting =
        PartingText(Examine(runs_[side], place_, other).value().sample.input, other, followed);
    if (!parting.empty()) Say("{}", parting);
    for (Counterexample& smallest : report_.counterexamples) {
      smallest.diagnosis.push_back(PartingText(Case(smallest.input), other, followed));
      std::erase(smallest.diagnosis, "");
      smallest.allowance = fmt::format(R"(allow_profile = "{}")", followed->name);
    }
  }

  const Layer& layer_;
  size_t place_;
  const std::vector<DumpedRun>& runs_;
  const ModelPlan& plan_;
  Report& report_;
  const LayerRow& row_;
};

// Of one dump: the profiles that fit every layer that it has.
void SayWhatFitsThroughout(size_t side, ModelFindings& findings) {
  std::vector<Identification> all;
  for (const LayerRow& row : findings.layers) {
    if (side < row.dumps.size() && row.dumps[side].arithmetic.observations > 0)
      all.push_back(row.dumps[side].arithmetic);
  }
  if (all.size() < 2) return;
  const std::vector<std::string> common = CommonMatches(all);
  findings.conclusion.push_back(
      common.empty() ? fmt::format("No one profile matches all {} layers that were judged in {}.",
                                   all.size(), findings.dumps[side])
                     : fmt::format("All {} layers that were judged in {} match {}.", all.size(),
                                   findings.dumps[side], fmt::join(common, ", ")));
}

}  // namespace

void ExplainFirstDivergence(const Model& model, const std::vector<DumpedRun>& runs,
                            const ModelPlan& plan, Report& report) {
  const std::vector<LayerRow>& rows = report.Own<ModelFindings>().layers;
  const auto first = std::ranges::find(rows, CaseVerdict::kFailed, &LayerRow::verdict);
  if (first != rows.end()) {
    report.Own<ModelFindings>().first_divergence = first->name;
    Divergence(model, first - rows.begin(), runs, plan, report).Add();
  }
  for (size_t side = 0; side < runs.size(); ++side)
    SayWhatFitsThroughout(side, report.Own<ModelFindings>());
}

}  // namespace qverify::model
