#include "properties/model/judge_dumps.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <utility>

#include "core/interrupt.h"
#include "core/text.h"
#include "properties/axis_change.h"
#include "properties/identify/identify.h"
#include "properties/model/check_layers.h"
#include "properties/model/divergence.h"
#include "properties/model/dumped_layer.h"
#include "properties/model/two_dumps.h"
#include "properties/parallel.h"

namespace qverify::model {
namespace {

using Status = DumpFinding::Status;

// What one layer adds to the report, besides its row.
struct Extras {
  ElementCounts elements;
  std::vector<std::string> bad_dumps;
  std::string defect;
};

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

void JudgeSides(const Model& model, const Layer& layer, const std::vector<Dump>& dumps,
                const Plan& plan, LayerRow& row, Extras& extras) {
  const ProfilePtr& profile = plan.profiles.at(layer.op);
  for (const Dump& dump : dumps) {
    const std::optional<DumpedLayer> dumped = Examine(model, layer, dump, profile);
    if (!dumped) {
      row.dumps.push_back({.detail = "the dump lacks its input or its output"});
      continue;
    }
    Describe(dumped->sample.input, row);
    row.dumps.push_back(Judged(*dumped, profile, extras));
    for (const std::string& fault : dumped->faults)
      extras.bad_dumps.push_back(fmt::format("In {}, {}", dump.name, fault));
  }
}

// Faults that a covered layer has shown already are not told again in other words.
void CompareSides(const Layer& layer, const std::vector<Dump>& dumps, LayerRow& row,
                  Extras& extras) {
  const bool has_faults = !extras.bad_dumps.empty();
  for (const ModelTensor& output : layer.outputs) {
    const std::optional<TensorComparison> comparison = CompareTensor(dumps[0], dumps[1], output);
    if (!comparison) continue;
    if (!row.difference) row.difference.emplace();
    *row.difference += comparison->differences;
    if (!has_faults) std::ranges::copy(comparison->faults, std::back_inserter(extras.bad_dumps));
  }
}

// Unless a side `must_follow_profile`, any built-in arithmetic will do.
void SetVerdict(bool must_follow_profile, bool has_bad_dump, LayerRow& row) {
  for (const DumpFinding& finding : row.dumps) {
    if (finding.status == Status::kDiverges &&
        (must_follow_profile || finding.arithmetic.matches.empty())) {
      row.verdict = CaseVerdict::kFailed;
      row.reason = finding.detail;
      return;
    }
  }
  const auto is_absent = [](const DumpFinding& finding) {
    return finding.status == Status::kAbsent;
  };
  if (has_bad_dump) {
    row.reason = "a bad dump";
  } else if (row.difference && row.difference->differing() > 0) {
    row.verdict = CaseVerdict::kFailed;
    row.reason = fmt::format("the dumps differ in {} of {} elements", row.difference->differing(),
                             row.difference->elements);
  } else if (const auto absent = std::ranges::find_if(row.dumps, is_absent);
             absent != row.dumps.end()) {
    row.reason = absent->detail;
  } else if (!row.dumps.empty()) {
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

// Returns whether the two runs had different inputs, so that nothing can be learned from comparing
// them.
bool InputsDiffer(const Model& model, const std::vector<Dump>& dumps, Report& report) {
  bool differ = false;
  for (const ModelTensor& input : model.inputs) {
    const std::optional<TensorComparison> comparison = CompareTensor(dumps[0], dumps[1], input);
    if (!comparison) continue;
    std::ranges::copy(comparison->faults, std::back_inserter(report.bad_dumps));
    if (comparison->differences.differing() == 0) continue;
    differ = true;
    report.bad_dumps.push_back(fmt::format(
        "The runs had different inputs: {} differs in {} of {} elements", Quoted(input.name),
        comparison->differences.differing(), comparison->differences.elements));
  }
  return differ;
}

}  // namespace

Report JudgeDumps(const Model& model, const std::vector<Dump>& dumps, const Plan& plan) {
  Report report;
  const bool compares = dumps.size() == 2 && !InputsDiffer(model, dumps, report);
  // Two dumps are held to each other, and a single operator has no runtime of its own.
  const bool must_follow_profile =
      plan.has_chosen_profiles || (dumps.size() == 1 && !model.profile.empty());
  std::vector<LayerRow> rows(model.layers.size());
  std::vector<Extras> extras(rows.size());
  ParallelFor(rows.size(), plan.jobs, [&](size_t i) {
    const Layer& layer = model.layers[i];
    rows[i] = RowOf(layer, plan);
    if (Interrupted()) return;
    if (plan.Takes(layer)) JudgeSides(model, layer, dumps, plan, rows[i], extras[i]);
    if (compares) CompareSides(layer, dumps, rows[i], extras[i]);
    SetVerdict(must_follow_profile, !extras[i].bad_dumps.empty(), rows[i]);
  });
  for (size_t i = 0; i < rows.size(); ++i)
    Count(model, model.layers[i], rows[i], extras[i], report);
  AddBounds(model, plan, rows);

  report.model = {.path = model.path, .layers = std::move(rows)};
  for (const Dump& dump : dumps) {
    report.model->dumps.push_back(dump.name);
    if (dump.unmatched.empty()) continue;
    report.notes.push_back(
        fmt::format("Arrays of {} that match no computed tensor: {}, such as {}.", dump.name,
                    dump.unmatched.size(), dump.unmatched.front()));
  }
  ExplainFirstDivergence(model, dumps, plan, report);
  report.interrupted = Interrupted();
  return report;
}

}  // namespace qverify::model
