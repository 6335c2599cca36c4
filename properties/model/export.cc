#include "properties/model/export.h"

#include <algorithm>
#include <set>
#include <utility>

#include "core/operator.h"
#include "properties/gate/gate.h"
#include "properties/generators/layer_data.h"
#include "properties/generators/shrink.h"
#include "properties/generators/traits.h"

namespace qverify::model {
namespace {

constexpr size_t kTwins = 12;
constexpr int kQuietest = 6;

Case TwinOf(const Case& layer, int quietness, Dice& dice) {
  return WithDrawnData(WithDrawnWeights(layer, dice), quietness, dice);
}

// Whether each scale and zero point is still one of the layer's own.
bool KeepsParameters(const CaseData& small, const CaseData& layer) {
  return std::ranges::all_of(layer.inputs, [&](const auto& input) {
    const auto& [name, own] = input;
    const auto kept = small.inputs.find(name);
    if (kept == small.inputs.end() || kept->second.dtype() != own.dtype() ||
        kept->second.rank() != own.rank())
      return false;
    if (OperatorNamed(layer.op).InputNamed(name).of.empty()) return true;
    const std::vector<double> values = own.Floats();
    const std::set<double> allowed(values.begin(), values.end());
    return std::ranges::all_of(kept->second.Floats(),
                               [&](double value) { return allowed.contains(value); });
  });
}

// A single element would show next to nothing.
bool KeepsForm(const Case& small, const Facts& layer) {
  constexpr int64_t kFewestElements = 16;
  const Facts traits = qverify::Describe(small);
  const auto elements = [](const Facts& of) { return std::get<int64_t>(of.at("elements")); };
  return elements(traits) >= std::min(kFewestElements, elements(layer)) &&
         std::ranges::all_of(layer, [&](const auto& trait) {
           const bool is_kernel_size = trait.first == "kernel_h" || trait.first == "kernel_w";
           return !is_kernel_size || traits.at(trait.first) == trait.second;
         });
}

}  // namespace

Report CheckTwins(const Model& model, const Layer& layer, const Subject& subject,
                  const ModelPlan& plan) {
  const Case usual = layer.UsualCase();
  Gate gate(subject, {.jobs = plan.jobs, .investigation = plan.investigation});
  for (size_t index = 0; index < kTwins; ++index) {
    Dice dice(plan.seed, index);
    Trial twin = {TwinOf(usual, static_cast<int>(index) % kQuietest, dice),
                  plan.profiles.at(layer.op), "a twin of " + model.PlaceOf(layer)};
    if (gate.Run(1, [&](size_t) { return twin; }).front().verdict == CaseVerdict::kFailed) break;
  }
  return std::move(gate).Finish();
}

Case SmallTwin(const Layer& layer, const ModelPlan& plan) {
  const Case usual = layer.UsualCase();
  const Facts traits = qverify::Describe(usual);
  const auto is_alike = [&](const Case& small) {
    return small.data().attrs == usual.data().attrs &&
           KeepsParameters(small.data(), usual.data()) && KeepsForm(small, traits);
  };
  Dice dice(plan.seed, 0);
  CaseData small = Shrink(usual, is_alike, plan.investigation.calls).data();
  // The shrinker has set the bias to 0, which would give the twin's no size to follow.
  if (const auto bias = small.inputs.find(usual.op().NameOf(Role::kBias));
      bias != small.inputs.end()) {
    const Tensor& own = *usual.Find(bias->first);
    bias->second = Tensor::OfBits(own.dtype(), bias->second.shape(),
                                  std::vector(bias->second.size(), own.BitsAt(0)));
  }
  return TwinOf(Case(std::move(small)), 0, dice);
}

}  // namespace qverify::model
