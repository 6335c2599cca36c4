#include "properties/model/judge_layer.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <utility>

#include "core/input_error.h"
#include "core/knobs.h"
#include "properties/identify/identify.h"
#include "properties/judge/knob_change.h"
#include "properties/model/dumped_layer.h"
#include "properties/model/two_dumps.h"

namespace qverify::model {
namespace {

using Status = DumpFinding::Status;

bool HasMatch(const Identification& found, const std::string& profile) {
  return std::ranges::count(found.matches, profile, &Identification::Match::profile) > 0;
}

// `setting` is as in "pairs = saturated".
bool HasSetting(const Choice& choice, const Case& input, std::string_view setting) {
  return std::ranges::count(Departures(choice.arithmetic, input.format().default_arithmetic),
                            setting) > 0;
}

bool AllMatchesHave(const Identification& found, const Case& input, std::string_view setting) {
  return !found.matches.empty() &&
         std::ranges::all_of(found.matches, [&](const Identification::Match& match) {
           return HasSetting(*BuiltinProfile(match.profile)->Choose(input), input, setting);
         });
}

// A float32 sum in any order allows two codes for many elements, so it also matches integer
// arithmetics that it does not explain. Where the model's runtime has no such sums, an arithmetic
// that gives the very outputs is the better name.
Identification ArithmeticOf(const DumpedLayer& dumped, bool expects_float_sums) {
  constexpr std::string_view kFloatSums = "pipeline = float";
  const Case& input = dumped.sample.input;
  if (!dumped.named.fits()) return identify::UnnamedArithmeticOf(dumped.sample);
  if (expects_float_sums || !AllMatchesHave(dumped.named, input, kFloatSums)) return dumped.named;
  const Identification unnamed = identify::UnnamedArithmeticOf(dumped.sample);
  const bool is_better =
      unnamed.fits() && std::ranges::none_of(unnamed.rules, [&](const Rule& rule) {
        return HasSetting(rule.choice, input, kFloatSums);
      });
  return is_better ? unnamed : dumped.named;
}

DumpFinding Judged(const Model& model, const DumpedLayer& dumped, size_t side,
                   JudgedLayer& judged) {
  const identify::Sample& sample = dumped.sample;
  const ProfilePtr& profile = dumped.form.profile;
  DumpFinding finding = {.arithmetic = dumped.named, .rewritten = dumped.form.Changes()};
  finding.saturates = AllMatchesHave(dumped.named, sample.input, "pairs = saturated");
  std::optional<Expectation> expectation =
      dumped.faults.empty() ? TryExpect(sample.input, *profile) : std::nullopt;
  const Judgement judgement = expectation ? Judge(*expectation, sample.reply) : Judgement();
  if (judgement.verdict == CaseVerdict::kPassed) {
    finding.status = Status::kAgrees;
    finding.follows = profile->name;
    // A user's profile is no less a name.
    if (!HasMatch(dumped.named, profile->name))
      finding.arithmetic.matches.push_back(
          {profile->name, judgement.elements.total() - judgement.elements.undefined});
    finding.arithmetic.observations = 1;
  } else if (!dumped.is_unrelated) {
    finding.arithmetic = ArithmeticOf(dumped, /*expects_float_sums=*/model.format != "tflite");
  }
  if (!dumped.faults.empty()) {
    finding.status = Status::kBadDump;
    finding.detail = fmt::format("{}", fmt::join(dumped.faults, "; "));
    return finding;
  }
  finding.detail = expectation ? judgement.reason
                               : fmt::format("profile {} cannot take this layer", profile->name);
  judged.elements += judgement.elements;
  judged.wrong.at(side) = judgement.mismatches.size();
  if (judgement.defect_seen) judged.defect = expectation->defect;
  if (judgement.verdict != CaseVerdict::kFailed) return finding;
  finding.status = Status::kDiverges;
  finding.detail =
      DescribeFailure({sample.input, profile, sample.reply, *std::move(expectation), judgement});
  return finding;
}

// Passes a layer that follows one of those profiles, though not the one that it was judged by.
void Allow(const std::vector<std::string>& profiles, LayerRow& row) {
  DumpFinding& finding = row.dumps.back();
  for (const std::string& profile : profiles) {
    if (finding.status != Status::kDiverges || !HasMatch(finding.arithmetic, profile)) continue;
    row.profile = profile;
    finding.status = Status::kAgrees;
    finding.detail.clear();
  }
}

void JudgeCase(const Layer& layer, size_t place, const std::vector<DumpedRun>& runs,
               const ModelPlan& plan, JudgedLayer& judged) {
  LayerRow& row = judged.row;
  for (size_t side = 0; side < runs.size(); ++side) {
    const DumpedRun& run = runs[side];
    const std::optional<DumpedLayer> dumped = Examine(run, place, ProfileOfSide(run, layer, plan));
    if (!dumped) {
      row.dumps.push_back({.detail = "the dump lacks its input or its output"});
      continue;
    }
    if (side == 0 || judged.profiles[0] == nullptr) {
      Describe(dumped->sample.input, row);
      if (runs.size() == 1) row.profile = dumped->form.profile->name;
    }
    row.dumps.push_back(Judged(run.model, *dumped, side, judged));
    if (!plan.has_chosen_profiles && runs.size() == 1 && !run.profile)
      Allow(run.model.later_profiles, row);
    judged.rewrites.at(side) = dumped->form.rewrite;
    judged.profiles.at(side) = dumped->form.profile;
    for (const std::string& fault : dumped->faults)
      judged.bad_dumps.push_back(fmt::format("In {}, {}", run.dump.name, fault));
  }
}

// Faults that a covered layer has shown already are not told again in other words.
void CompareSides(const Layer& layer, const Dump& first, const Dump& second, JudgedLayer& judged) {
  const bool has_faults = !judged.bad_dumps.empty();
  const auto compare = [&](const ModelTensor& tensor) -> std::optional<Distance> {
    const std::optional<TensorComparison> comparison = CompareTensor(first, second, tensor);
    if (!comparison) return std::nullopt;
    (comparison->distance.differing() > 0 ? judged.differing : judged.agreeing)
        .push_back(tensor.name);
    if (!has_faults) AppendAll(comparison->faults, judged.bad_dumps);
    return comparison->distance;
  };
  std::optional<Distance>& all = judged.row.difference;
  judged.was_compared = true;
  for (const ModelTensor& output : layer.outputs) {
    const std::optional<Distance> distance = compare(output);
    judged.was_compared = judged.was_compared && distance;
    if (distance) all = all.value_or(Distance()) += *distance;
  }
  // Quantizing may hide a difference.
  const std::optional<Distance> real =
      layer.real_output ? compare(*layer.real_output) : std::nullopt;
  if (real && real->differing() > 0 && (!all || all->differing() == 0)) all = real;
}

}  // namespace

// A dump need not hold these tensors, nor give them shapes that the model leaves open.
DumpFinding JudgedMove(const DumpedRun& run, size_t place) {
  const Layer& layer = run.model.layers[place];
  std::optional<LayerTensors> tensors;
  try {
    if (layer.move) tensors = LoadLayer(run, place);
  } catch (const InputError& error) {
    return {.detail = error.what()};
  }
  if (!tensors || !tensors->faults.empty()) return {.detail = layer.not_covered};
  Histogram wrong;
  const TensorList moved = layer.move(tensors->inputs);
  for (size_t k = 0; k < moved.size(); ++k) wrong.Add(moved[k], tensors->outputs[k]);
  if (wrong.differing() == 0) return {.status = Status::kAgrees};
  return {
      .status = Status::kDiverges,
      .detail = fmt::format("{} of {} elements are not those that it should {}", wrong.differing(),
                            wrong.elements, layer.computes ? "give" : "move there")};
}

ProfilePtr ProfileOfSide(const DumpedRun& run, const Layer& layer, const ModelPlan& plan) {
  return run.profile && !plan.has_chosen_profiles ? run.profile : plan.ProfileOf(layer);
}

JudgedLayer JudgeLayer(const Layer& layer, size_t place, const std::vector<DumpedRun>& runs,
                       const ModelPlan& plan, bool compares) {
  JudgedLayer judged = {.row = RowOf(layer, plan)};
  if (plan.Takes(layer)) JudgeCase(layer, place, runs, plan, judged);
  if (layer.move && plan.ops.empty()) {
    for (const DumpedRun& run : runs) judged.row.dumps.push_back(JudgedMove(run, place));
  }
  if (compares) CompareSides(layer, runs[0].dump, runs[1].dump, judged);
  return judged;
}

}  // namespace qverify::model
