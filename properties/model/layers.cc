#include "properties/model/layers.h"

#include <algorithm>

#include "core/operator.h"
#include "core/support/text.h"
#include "properties/generators/layer_data.h"
#include "properties/model/forms.h"

namespace qverify::model {

bool ModelPlan::Takes(const Layer& layer) const {
  return layer.is_covered() && (ops.empty() || std::ranges::count(ops, layer.op) > 0);
}

ProfilesByOp OwnProfiles(const Model& model) {
  ProfilesByOp profiles = UsualProfiles();
  if (model.profile.empty()) return profiles;
  const ProfilePtr own = BuiltinProfile(model.profile);
  for (auto& [op, profile] : profiles) {
    const bool is_left =
        !own->fallback.empty() && !BuiltinProfile(own->fallback)->RulesFor(op).empty();
    if (is_left || !own->RulesFor(op).empty()) profile = own;
  }
  return profiles;
}

std::vector<Trial> TrialsOf(const Model& model, const Layer& layer, const ModelPlan& plan) {
  constexpr int kQuiet = 3;
  const auto [rewrite, usual, profile] =
      StoredForm(layer, layer.UsualCase().data(), plan.ProfileOf(layer));
  const std::string where = model.PlaceOf(layer);
  if (layer.inputs.empty()) return {{usual, profile, where}};
  Dice dice(plan.seed, layer.node);
  std::vector<Trial> trials = {{WithDrawnData(usual, kQuiet, dice), profile, where}};
  if (usual.op().Has(Role::kWeights))
    trials.push_back({WithDrawnData(usual, 0, dice), profile, where});
  return trials;
}

LayerRow RowOf(const Layer& layer, const ModelPlan& plan) {
  LayerRow row = {
      .name = layer.name, .node = layer.node, .kind = layer.kind, .not_covered = layer.not_covered};
  for (const std::string_view name : NamesOf(layer.inputs)) row.inputs.emplace_back(name);
  for (const std::string_view name : NamesOf(layer.outputs)) row.outputs.emplace_back(name);
  row.reason = layer.not_covered;
  row.is_part = !layer.part_of.empty();
  if (!layer.is_covered()) return row;
  row.profile = plan.profiles.at(layer.op)->name;
  row.reason = plan.Takes(layer) ? "it was not reached" : "--op leaves it out";
  Describe(layer.UsualCase(), row);
  return row;
}

void Describe(const Case& input, LayerRow& row) {
  row.parameters = input.data();
  if (const auto data = row.parameters.inputs.extract(std::string(input.op().data_name())))
    row.input_shape = data.mapped().shape();
  if (const auto weights =
          row.parameters.inputs.extract(std::string(input.op().NameOf(Role::kWeights))))
    row.kernel_shape = weights.mapped().shape();
  // The second operand of a sum may be as large as the first.
  std::erase_if(row.parameters.inputs,
                [&](const auto& entry) { return input.op().InputNamed(entry.first).is_data(); });
  row.output_shape = input.outputs().front().shape;
}

void CountNotCovered(const std::vector<LayerRow>& rows, Report& report) {
  for (const LayerRow& row : rows) {
    if (row.not_covered.empty()) continue;
    ++report.Row("not covered", "").cases.skipped;
    ++report.skips["not covered: " + row.kind];
  }
}

}  // namespace qverify::model
