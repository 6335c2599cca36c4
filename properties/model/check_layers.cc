#include "properties/model/check_layers.h"

#include <fmt/format.h>

#include <utility>

#include "core/operator.h"
#include "core/support/interrupt.h"
#include "properties/gate/draw_trial.h"
#include "properties/gate/gate.h"
#include "properties/gate/judged_share.h"
#include "properties/gate/parallel.h"
#include "properties/gate/throughput.h"
#include "properties/model/forms.h"
#include "properties/model/share.h"
#include "reference/bounds/bounds.h"

namespace qverify::model {
namespace {

// Layers run together until they have this many input elements, so that every thread has work.
constexpr size_t kElementsInABatch = size_t{1} << 22;

bool IsDeclined(std::string_view reason) { return reason.starts_with("declined"); }

// The bounds of a network's usual layers would take longer than judging them.
bool IsBoundedBesideDumps(const Case& input) {
  return !input.op().is_tabular &&
         !std::holds_alternative<WeightedArithmetic>(input.format().default_arithmetic);
}

class LayerCheck {
 public:
  LayerCheck(const Model& model, const Subject& subject, const ModelPlan& plan)
      : model_(model),
        subject_(subject),
        plan_(plan),
        gate_(subject, {.jobs = plan.jobs, .investigation = plan.investigation}) {}

  void Add(const Layer& layer) {
    LayerRow& row = rows_.emplace_back(RowOf(layer, plan_));
    if (!plan_.Takes(layer)) return;
    std::vector<Trial> trials = TrialsOf(model_, layer, plan_);
    if (!subject_.Declares(trials.front().input)) {
      row.reason = subject_.is_outside() ? kUndeclared : "qverify has no kernel of its own for it";
      gate_.Count(layer.op, row.profile, CaseVerdict::kSkipped, trials.front().where, row.reason);
      return;
    }
    const ProfilePtr profile = ProfileThatIsOffered(trials.front());
    row.profile = profile->name;
    for (Trial& trial : trials) {
      trial.profile = profile;
      elements_ += DataOf(trial.input.data()).size();
      batch_.push_back({rows_.size() - 1, trial});
    }
    if (!layer.inputs.empty())
      batch_.push_back({rows_.size() - 1, trials.front(), /*at_its_bounds=*/true});
    if (elements_ >= kElementsInABatch) RunBatch();
  }

  Report Finish() && {
    RunBatch();
    AddBounds(model_, plan_, /*beside_dumps=*/false, rows_);
    Report report = std::move(gate_).Finish();
    CountNotCovered(rows_, report);
    AddShareOfRows(report);
    if (has_stand_in_) {
      report.scope.emplace_back("float32 convolutions were judged under `exact` instead");
      report.notes.emplace_back(
          "The kernels do not convolve in float32, as the model's runtime does. So those layers "
          "were checked and timed under `exact`; their bounds are still the runtime's.");
    }
    report.part = ModelFindings{.path = model_.path, .layers = std::move(rows_)};
    return report;
  }

 private:
  struct Entry {
    size_t row;
    Trial trial;
    bool at_its_bounds = false;
  };

  void AddShareOfRows(Report& report) const {
    LayersDone share = {.ops = plan_.ops};
    for (const LayerRow& row : rows_) share.is_done.push_back(row.verdict != CaseVerdict::kSkipped);
    std::string name;
    for (const auto& implementation : subject_.implementations)
      name += (name.empty() ? "" : ", ") + implementation->name();
    share.whose =
        subject_.is_outside()
            ? "on " + name
            : fmt::format("on qverify's own kernels ({}), not on the model's runtime", name);
    AddShare(model_, share, report);
  }

  ProfilePtr ProfileThatIsOffered(const Trial& trial) {
    if (plan_.has_chosen_profiles || subject_.is_outside()) return trial.profile;
    const Choice* choice = trial.profile->Choose(trial.input);
    const auto* conv =
        choice == nullptr ? nullptr : std::get_if<ConvArithmetic>(&choice->arithmetic);
    if (conv == nullptr || conv->pipeline != ConvArithmetic::Pipeline::kFloat) return trial.profile;
    const Reply reply = Ask(*subject_.implementations.front(), trial.input, *trial.profile);
    if (reply.kind != Reply::Kind::kUnsupported) return trial.profile;
    has_stand_in_ = true;
    return BuiltinProfile("exact");
  }

  void RunBatch() {
    const std::vector<Judgement> verdicts = gate_.Run(batch_.size(), [&](size_t i) {
      const auto& [row, trial, at_its_bounds] = batch_[i];
      if (!at_its_bounds) return trial;
      Dice dice(plan_.seed, rows_[row].node);
      Trial extreme = AtItsBounds(trial, {}, subject_.is_outside(), dice);
      extreme.where = trial.where;
      return extreme;
    });
    for (size_t i = 0; i < batch_.size() && !Interrupted(); ++i) Record(batch_[i], verdicts[i]);
    batch_.clear();
    elements_ = 0;
  }

  // A layer fails if any of its cases does. Else it passes if one does, and none was declined.
  void Record(const Entry& entry, const Judgement& judgement) {
    LayerRow& row = rows_[entry.row];
    if (row.verdict == CaseVerdict::kFailed) return;
    const bool overrules =
        judgement.verdict == CaseVerdict::kFailed || IsDeclined(judgement.reason);
    if (!overrules && (row.verdict == CaseVerdict::kPassed || IsDeclined(row.reason))) return;
    row.verdict = judgement.verdict;
    row.reason = judgement.reason;
    if (row.verdict != CaseVerdict::kPassed) return;
    row.throughput = MeasureThroughput(*subject_.implementations.front(), entry.trial.input,
                                       *entry.trial.profile);
  }

  const Model& model_;
  const Subject& subject_;
  const ModelPlan& plan_;
  Gate gate_;
  std::vector<LayerRow> rows_;
  std::vector<Entry> batch_;
  size_t elements_ = 0;
  bool has_stand_in_ = false;
};

}  // namespace

Report CheckLayers(const Model& model, const Subject& subject, const ModelPlan& plan,
                   const std::function<void(const Layer&)>& progress) {
  LayerCheck check(model, subject, plan);
  for (const Layer& layer : model.layers) {
    if (progress && plan.Takes(layer)) progress(layer);
    check.Add(layer);
  }
  return std::move(check).Finish();
}

void AddBounds(const Model& model, const ModelPlan& plan, bool beside_dumps,
               std::vector<LayerRow>& rows) {
  ParallelFor(rows.size(), plan.jobs, [&](size_t i) {
    const Layer& layer = model.layers[i];
    if (!plan.Takes(layer) || layer.has_computed_parameters || Interrupted()) return;
    const Case usual = layer.UsualCase();
    if (beside_dumps && !IsBoundedBesideDumps(usual)) return;
    const Form form = StoredForm(layer, usual.data(), plan.ProfileOf(layer));
    LayerBounds bounds = reference::BoundsOf(form.input, *form.profile);
    bounds.where = model.PlaceOf(layer);
    // `bounds` saves the witnesses, and lists the channels.
    bounds.witnesses.clear();
    bounds.channels.clear();
    for (Bound& bound : bounds.bounds) bound.witness.clear();
    rows[i].bounds = std::move(bounds);
  });
}

}  // namespace qverify::model
