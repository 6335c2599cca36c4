#include "properties/model/judge_dumps.h"

#include <fmt/format.h>

#include <algorithm>
#include <mutex>
#include <utility>

#include "core/support/interrupt.h"
#include "properties/gate/parallel.h"
#include "properties/model/check_layers.h"
#include "properties/model/dumped_layer.h"
#include "properties/model/origins.h"
#include "properties/model/share.h"
#include "properties/model/two_dumps.h"

namespace qverify::model {
namespace {

using Status = DumpFinding::Status;

// Unless a side `must_follow_profile`, any built-in arithmetic will do, and it is enough that the
// layer adds no difference.
void SetVerdict(bool must_follow_profile, JudgedLayer& judged) {
  LayerRow& row = judged.row;
  for (const DumpFinding& finding : row.dumps) {
    if (finding.status == Status::kDiverges &&
        (must_follow_profile || finding.arithmetic.matches.empty())) {
      row.verdict = CaseVerdict::kFailed;
      row.reason = finding.detail;
      return;
    }
  }
  const auto absent = std::ranges::find(row.dumps, Status::kAbsent, &DumpFinding::status);
  const bool agree = judged.was_compared && row.difference && row.difference->differing() == 0;
  if (!judged.bad_dumps.empty()) {
    row.reason = "a bad dump";
  } else if (row.origin == Origin::kNew) {
    row.verdict = CaseVerdict::kFailed;
    row.reason = fmt::format("the dumps differ in {} of {} elements", row.difference->differing(),
                             row.difference->elements.elements);
  } else if (absent != row.dumps.end() &&
             ((must_follow_profile && row.not_covered.empty()) || !agree)) {
    row.reason = absent->detail;
  } else if (!row.dumps.empty() || agree) {
    row.verdict = CaseVerdict::kPassed;
    row.reason.clear();
  }
}

// In a bad dump, a layer that moves data may only show the same fault again.
void ExcuseMoves(const Model& model, std::vector<JudgedLayer>& layers) {
  if (std::ranges::all_of(layers,
                          [](const JudgedLayer& judged) { return judged.bad_dumps.empty(); }))
    return;
  for (size_t place = 0; place < layers.size(); ++place) {
    for (DumpFinding& finding : layers[place].row.dumps) {
      if (model.layers[place].move && finding.status == Status::kDiverges)
        finding = {.detail = "a bad dump"};
    }
  }
}

void Count(const Model& model, const Layer& layer, const JudgedLayer& judged, Report& report) {
  const LayerRow& row = judged.row;
  const std::string op = layer.is_covered() ? layer.op : "not covered";
  report.Row(op, row.profile).cases.Add(row.verdict);
  report.elements += judged.elements;
  report.AddDefects(judged.defect);
  if (row.verdict == CaseVerdict::kSkipped) {
    const std::string reason = row.is_part ? "it is judged as part of a group" : row.reason;
    ++report.skips[layer.is_covered() ? reason : "not covered: " + layer.kind];
  }
  if (row.verdict == CaseVerdict::kFailed)
    report.failures.push_back({model.PlaceOf(layer), op, row.profile, {}, row.reason});
  for (const std::string& fault : judged.bad_dumps) {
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
    share.is_done.push_back(rows[place].verdict != CaseVerdict::kSkipped ||
                            rows[place].origin != Origin::kNone);
  AddShare(asked, share, report);
  if (!are_two || !plan.has_chosen_profiles) return;
  const auto held = std::ranges::count_if(rows, [](const LayerRow& row) {
    return row.not_covered.empty() && !row.dumps.empty() && row.verdict != CaseVerdict::kSkipped;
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

Model MostCovered(const std::vector<DumpedRun>& runs) {
  Model model = runs.front().model;
  for (size_t place = 0; place < model.layers.size(); ++place) {
    if (!model.layers[place].is_covered()) model.layers[place] = runs.back().model.layers[place];
  }
  return model;
}

bool MustFollowProfile(const std::vector<DumpedRun>& runs, const ModelPlan& plan) {
  return plan.has_chosen_profiles || (runs.size() == 1 && !runs.front().model.profile.empty());
}

Report JudgeDumps(const std::vector<DumpedRun>& runs, const ModelPlan& plan,
                  const std::function<void(size_t)>& progress) {
  Report report;
  const Model model = MostCovered(runs);
  const bool compares = runs.size() == 2 && !InputsDiffer(runs[0], runs[1], report);
  std::vector<JudgedLayer> layers(model.layers.size());
  std::mutex mutex;
  size_t done = 0;
  ParallelFor(layers.size(), plan.jobs, [&](size_t i) {
    layers[i] = Interrupted() ? JudgedLayer{.row = RowOf(model.layers[i], plan)}
                              : JudgeLayer(model.layers[i], i, runs, plan, compares);
    const std::scoped_lock lock(mutex);
    if (progress) progress(++done);
  });
  ExcuseMoves(model, layers);
  for (size_t side = 0; side < runs.size(); ++side)
    NameArithmetics(side, /*is_told=*/plan.has_chosen_profiles || runs[side].profile, layers);
  if (compares) TraceOrigins(model, runs, plan.jobs, layers);

  ModelFindings findings = {.path = model.path};
  for (size_t i = 0; i < layers.size(); ++i) {
    SetVerdict(MustFollowProfile(runs, plan), layers[i]);
    Count(model, model.layers[i], layers[i], report);
    findings.layers.push_back(layers[i].row);
  }
  AddBounds(model, plan, /*beside_dumps=*/true, findings.layers);
  if (!model.path.empty()) AddShareOfDumps(model, runs, plan, findings.layers, report);
  if (runs.size() == 1 && !MustFollowProfile(runs, plan))
    report.scope.emplace_back("any built-in arithmetic was allowed");
  if (runs.size() == 2) findings.outputs = CompareOutputs(runs[0], runs[1], report);
  for (size_t side = 0; side < runs.size(); ++side) {
    findings.dumps.push_back({runs[side].dump.name, runs[side].version});
    const auto is_rounded = [&](const JudgedLayer& of) {
      return !of.rewrites.at(side).inputs.empty();
    };
    AddNotes(runs[side].dump, std::ranges::count_if(layers, is_rounded), report);
  }
  report.part = std::move(findings);
  report.interrupted = Interrupted();
  return report;
}

}  // namespace qverify::model
