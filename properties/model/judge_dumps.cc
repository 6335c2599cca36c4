#include "properties/model/judge_dumps.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <utility>

#include "core/support/interrupt.h"
#include "properties/gate/parallel.h"
#include "properties/identify/identify.h"
#include "properties/judge/knob_change.h"
#include "properties/model/check_layers.h"
#include "properties/model/divergence.h"
#include "properties/model/dumped_layer.h"
#include "properties/model/share.h"
#include "properties/model/two_dumps.h"

namespace qverify::model {
namespace {

using Status = DumpFinding::Status;

// What one layer adds to the report, besides its row.
struct Extras {
  ElementCounts elements;
  std::vector<std::string> bad_dumps;
  std::string defect;
  std::array<bool, 2> has_rounded_bias = {};  // In each dump.
  bool was_compared = false;                  // Both dumps have all its outputs.
};

// A layer may be covered only with what one of the dumps settles.
Model MostCovered(const std::vector<DumpedRun>& runs) {
  Model model = runs.front().model;
  for (size_t place = 0; place < model.layers.size(); ++place) {
    if (!model.layers[place].is_covered()) model.layers[place] = runs.back().model.layers[place];
  }
  return model;
}

DumpFinding Judged(const DumpedLayer& dumped, const ProfilePtr& profile, Extras& extras) {
  DumpFinding finding;
  const identify::Sample& sample = dumped.sample;
  if (!dumped.is_unrelated) finding.arithmetic = identify::ArithmeticOf(sample);
  if (!dumped.faults.empty()) {
    finding.status = Status::kBadDump;
    finding.detail = fmt::format("{}", fmt::join(dumped.faults, "; "));
    return finding;
  }
  std::optional<Expectation> expectation = TryExpect(sample.input, *profile);
  if (!expectation) {
    finding.detail = fmt::format("profile {} cannot take this layer", profile->name);
    return finding;
  }
  const Judgement judgement = Judge(*expectation, sample.reply);
  extras.elements += judgement.elements;
  if (judgement.defect_seen) extras.defect = expectation->defect;
  finding.detail = judgement.reason;
  if (judgement.verdict == CaseVerdict::kPassed) finding.status = Status::kAgrees;
  if (judgement.verdict != CaseVerdict::kFailed) return finding;
  finding.status = Status::kDiverges;
  finding.detail =
      DescribeFailure({sample.input, profile, sample.reply, *std::move(expectation), judgement});
  return finding;
}

// Passes a layer that follows that profile, though not the one that it was judged by.
void Allow(const std::string& profile, LayerRow& row) {
  DumpFinding& finding = row.dumps.back();
  if (finding.status != Status::kDiverges ||
      std::ranges::count(finding.arithmetic.matches, profile, &Identification::Match::profile) == 0)
    return;
  row.profile = profile;
  finding.status = Status::kAgrees;
  finding.detail.clear();
}

void JudgeSides(const std::vector<DumpedRun>& runs, size_t place, const ModelPlan& plan,
                const ProfilePtr& profile, LayerRow& row, Extras& extras) {
  for (size_t side = 0; side < runs.size(); ++side) {
    const Dump& dump = runs[side].dump;
    const std::optional<DumpedLayer> dumped = Examine(runs[side], place, profile);
    if (!dumped) {
      row.dumps.push_back({.detail = "the dump lacks its input or its output"});
      continue;
    }
    Describe(dumped->sample.input, row);
    row.dumps.push_back(Judged(*dumped, profile, extras));
    if (!plan.has_chosen_profiles && runs.size() == 1) Allow(runs[side].model.later_profile, row);
    extras.has_rounded_bias.at(side) = dumped->has_rounded_bias;
    for (const std::string& fault : dumped->faults)
      extras.bad_dumps.push_back(fmt::format("In {}, {}", dump.name, fault));
  }
}

// Faults that a covered layer has shown already are not told again in other words.
void CompareSides(const Layer& layer, const Dump& first, const Dump& second, LayerRow& row,
                  Extras& extras) {
  const bool has_faults = !extras.bad_dumps.empty();
  extras.was_compared = true;
  for (const ModelTensor& output : layer.outputs) {
    const std::optional<TensorComparison> comparison = CompareTensor(first, second, output);
    extras.was_compared = extras.was_compared && comparison;
    if (!comparison) continue;
    if (!row.difference) row.difference.emplace();
    *row.difference += comparison->differences;
    if (!has_faults) std::ranges::copy(comparison->faults, std::back_inserter(extras.bad_dumps));
  }
  // Quantizing may hide a difference.
  if (!layer.real_output || (row.difference && row.difference->differing() > 0)) return;
  const std::optional<TensorComparison> real = CompareTensor(first, second, *layer.real_output);
  if (!real) return;
  if (real->differences.differing() > 0) row.difference = real->differences;
  if (!has_faults) std::ranges::copy(real->faults, std::back_inserter(extras.bad_dumps));
}

// Unless a side `must_follow_profile`, any built-in arithmetic will do, and it is enough that two
// dumps agree.
void SetVerdict(bool must_follow_profile, const Extras& extras, LayerRow& row) {
  for (const DumpFinding& finding : row.dumps) {
    if (finding.status == Status::kDiverges &&
        (must_follow_profile || finding.arithmetic.matches.empty())) {
      row.verdict = CaseVerdict::kFailed;
      row.reason = finding.detail;
      return;
    }
  }
  const auto absent = std::ranges::find(row.dumps, Status::kAbsent, &DumpFinding::status);
  const bool agree = extras.was_compared && row.difference;
  if (!extras.bad_dumps.empty()) {
    row.reason = "a bad dump";
  } else if (row.difference && row.difference->differing() > 0) {
    row.verdict = CaseVerdict::kFailed;
    row.reason = fmt::format("the dumps differ in {} of {} elements", row.difference->differing(),
                             row.difference->elements);
  } else if (absent != row.dumps.end() && (must_follow_profile || !agree)) {
    row.reason = absent->detail;
  } else if (!row.dumps.empty() || agree) {
    row.verdict = CaseVerdict::kPassed;
    row.reason.clear();
  }
}

void Count(const Model& model, const Layer& layer, const LayerRow& row, const Extras& extras,
           Report& report) {
  const std::string op = layer.is_covered() ? layer.op : "not covered";
  report.Row(op, row.profile).cases.Add(row.verdict);
  report.elements += extras.elements;
  if (!extras.defect.empty()) report.defects.insert(extras.defect);
  if (row.verdict == CaseVerdict::kSkipped)
    ++report.skips[layer.is_covered() ? row.reason : "not covered: " + layer.kind];
  if (row.verdict == CaseVerdict::kFailed)
    report.failures.push_back({model.PlaceOf(layer), op, row.profile, {}, row.reason});
  for (const std::string& fault : extras.bad_dumps) {
    if (std::ranges::count(report.bad_dumps, fault) == 0) report.bad_dumps.push_back(fault);
  }
}

// Two dumps are of the main graph. What a node of that calls is compared through the node's
// outputs.
void AddShareOfDumps(const Model& model, const std::vector<DumpedRun>& runs, const ModelPlan& plan,
                     const std::vector<LayerRow>& rows, Report& report) {
  const bool are_two = runs.size() == 2;
  LayersDone share = {.verb = are_two ? "compared" : "judged",
                      .ops = plan.ops,
                      .whose = "in " + runs.front().dump.name};
  if (are_two) share.whose += " and " + runs.back().dump.name;
  Model asked = model;
  if (are_two && plan.ops.empty()) std::erase_if(asked.layers, std::mem_fn(&Layer::is_nested));
  for (size_t place = 0; place < asked.layers.size(); ++place)
    share.is_done.push_back(rows[place].verdict != CaseVerdict::kSkipped);
  AddShare(asked, share, report);
  if (!are_two || !plan.has_chosen_profiles) return;
  const auto held = std::ranges::count_if(rows, [](const LayerRow& row) {
    return !row.dumps.empty() && row.verdict != CaseVerdict::kSkipped;
  });
  report.scope.push_back(fmt::format("{} of them could be held to --profile", held));
}

void AddNotes(const Dump& dump, size_t rounded_biases, Report& report) {
  if (rounded_biases > 0) report.notes.push_back(RoundedBiasNote(dump, rounded_biases));
  if (dump.unmatched.empty()) return;
  report.notes.push_back(fmt::format("Arrays of {} that match no computed tensor: {}, such as {}.",
                                     dump.name, dump.unmatched.size(), dump.unmatched.front()));
}

}  // namespace

Report JudgeDumps(const std::vector<DumpedRun>& runs, const ModelPlan& plan) {
  Report report;
  const Model model = MostCovered(runs);
  const bool compares = runs.size() == 2 && !InputsDiffer(runs[0], runs[1], report);
  // Two dumps are held to each other, and a single operator has no runtime of its own.
  const bool must_follow_profile =
      plan.has_chosen_profiles || (runs.size() == 1 && !model.profile.empty());
  std::vector<LayerRow> rows(model.layers.size());
  std::vector<Extras> extras(rows.size());
  ParallelFor(rows.size(), plan.jobs, [&](size_t i) {
    const Layer& layer = model.layers[i];
    rows[i] = RowOf(layer, plan);
    if (Interrupted()) return;
    if (plan.Takes(layer))
      JudgeSides(runs, i, plan, plan.profiles.at(layer.op), rows[i], extras[i]);
    if (compares) CompareSides(layer, runs[0].dump, runs[1].dump, rows[i], extras[i]);
    SetVerdict(must_follow_profile, extras[i], rows[i]);
  });
  for (size_t i = 0; i < rows.size(); ++i)
    Count(model, model.layers[i], rows[i], extras[i], report);
  AddBounds(model, plan, rows);
  if (!model.path.empty()) AddShareOfDumps(model, runs, plan, rows, report);
  if (runs.size() == 1 && !must_follow_profile)
    report.scope.emplace_back("any built-in arithmetic was allowed");
  if (runs.size() == 2) CompareOutputs(runs[0], runs[1], report);

  report.part = ModelFindings{.path = model.path, .layers = std::move(rows)};
  for (size_t side = 0; side < runs.size(); ++side) {
    report.Own<ModelFindings>().dumps.push_back(runs[side].dump.name);
    const auto is_rounded = [&](const Extras& of) { return of.has_rounded_bias.at(side); };
    AddNotes(runs[side].dump, std::ranges::count_if(extras, is_rounded), report);
  }
  ExplainFirstDivergence(model, runs, plan, report);
  report.interrupted = Interrupted();
  return report;
}

}  // namespace qverify::model
