#include "properties/model/fit_profile.h"

#include <algorithm>
#include <functional>
#include <map>
#include <utility>

#include "core/support/interrupt.h"
#include "properties/identify/identify.h"
#include "properties/identify/variants.h"
#include "properties/model/dumped_layer.h"
#include "properties/model/origins.h"

namespace qverify::model {
namespace {

using identify::Sample;

class Fitting {
 public:
  Fitting(const DumpedRun& run, const std::vector<size_t>& places)
      : model_(run.model), places_(places) {
    for (const size_t place : places) tensors_.emplace(place, LoadLayer(run, place).value());
    // A small layer refutes most profiles as well as a large one does.
    std::ranges::stable_sort(
        places_, {}, [&](size_t place) { return tensors_.at(place).outputs.front().size(); });
  }

  // Layer by layer, which for all of them is the same as for the whole run.
  bool Gives(const ProfilePtr& profile, size_t place, bool is_exact = true) const {
    const Form form = FormsUnder(model_.layers[place], Stored(place), profile).front();
    identify::Evidence evidence;
    evidence.Add(
        {form.input, Reply::Outputs(form.CaseOutputs(tensors_.at(place).outputs)), "", is_exact});
    identify::Candidate candidate = {form.profile};
    return evidence.Admits(candidate) && candidate.checked > 0;
  }

  ProfilePtr BuiltinThatGivesAll(bool is_exact) const {
    std::vector<ProfilePtr> profiles(BuiltinProfiles().begin(), BuiltinProfiles().end());
    std::ranges::stable_sort(profiles, std::greater(),
                             [](const ProfilePtr& profile) { return FameOf(profile->name); });
    for (const ProfilePtr& profile : profiles) {
      if (std::ranges::all_of(places_,
                              [&](size_t place) { return Gives(profile, place, is_exact); }))
        return profile;
    }
    return nullptr;
  }

  // The largest layers say the most, so they come first. Each that the rules so far do not give
  // joins the evidence, unless no rules then fit.
  std::vector<Rule> RulesFor(const std::string& op) const {
    std::vector<size_t> left = places_;
    std::erase_if(left, [&](size_t place) { return model_.layers[place].op != op; });
    std::ranges::reverse(left);
    std::vector<Sample> evidence;
    std::vector<Rule> rules;
    while (!Interrupted()) {
      const ProfilePtr profile = identify::ProfileOf(rules);
      const auto next =
          std::ranges::find_if(left, [&](size_t place) { return !Gives(profile, place); });
      if (next == left.end()) break;
      std::vector<Sample> more = evidence;
      more.insert(more.begin(), SampleAt(*next));
      left.erase(next);
      if (std::vector<Rule> fitting = identify::RulesThatGive(more); !fitting.empty()) {
        rules = std::move(fitting);
        evidence = std::move(more);
      }
    }
    return rules;
  }

 private:
  CaseData Stored(size_t place) const {
    return model_.layers[place].bind(tensors_.at(place).inputs);
  }

  // A chip's compiler rounds a float bias, as a run does for an arithmetic that needs an integer.
  Sample SampleAt(size_t place) const {
    const std::vector<Form> forms = AllForms(model_.layers[place], Stored(place), nullptr);
    const auto rounded = std::ranges::find_if(forms, [](const Form& form) {
      return !form.rewrite.inputs.empty() && !form.rewrite.is_unsigned;
    });
    const Form& form = rounded == forms.end() ? forms.front() : *rounded;
    return {form.input, Reply::Outputs(form.CaseOutputs(tensors_.at(place).outputs))};
  }

  const Model& model_;
  std::vector<size_t> places_;
  std::map<size_t, LayerTensors> tensors_;
};

}  // namespace

FittedProfile FitProfile(const DumpedRun& run, const std::vector<size_t>& places,
                         const ModelPlan& plan) {
  const Fitting fitting(run, places);
  FittedProfile fitted = {fitting.BuiltinThatGivesAll(/*is_exact=*/true)};
  if (fitted.builtin) return fitted;
  // An ONNX runtime may sum floats, in an order that no rule states.
  if (run.model.format == "onnx") fitted.builtin = fitting.BuiltinThatGivesAll(/*is_exact=*/false);
  for (const auto& entry : plan.profiles) {
    if (!fitted.builtin)
      std::ranges::move(fitting.RulesFor(entry.first), std::back_inserter(fitted.rules));
  }
  const ProfilePtr profile = fitted.builtin ? fitted.builtin : identify::ProfileOf(fitted.rules);
  for (const size_t place : places) {
    if (fitting.Gives(profile, place)) continue;
    if (fitting.Gives(profile, place, /*is_exact=*/false)) {
      fitted.unsure.push_back(place);
      continue;
    }
    const bool has_name =
        Examine(run, place, plan.ProfileOf(run.model.layers[place])).value().named.fits();
    (has_name ? fitted.foreign : fitted.misfits).push_back(place);
  }
  return fitted;
}

}  // namespace qverify::model
