#include "properties/identify/variants.h"

#include <fmt/format.h>

#include <algorithm>
#include <memory>
#include <utility>

#include "core/knobs.h"
#include "core/support/text.h"
#include "properties/identify/space.h"
#include "properties/judge/knob_change.h"

namespace qverify::identify {
namespace {

struct ChangedChoice {
  Choice choice;
  std::string text;
  Variant::Kind kind = Variant::Kind::kOther;
};

using Changed = std::vector<ChangedChoice>;

Variant::Kind KindOf(const KnobChange& change, Arithmetic before) {
  const std::vector<Knob> knobs = KnobsOf(before);
  const Knob& knob = *std::ranges::find(knobs, change.knob, &Knob::name);
  if (knob.setting().limit == 0) return Variant::Kind::kOther;
  return std::ranges::find(knob.settings, change.value, &Setting::name)->limit > 0
             ? Variant::Kind::kMovesLimit
             : Variant::Kind::kLiftsLimit;
}

std::vector<KnobChange> ChangesTo(Arithmetic arithmetic) {
  std::vector<KnobChange> changes;
  for (const Knob& knob : KnobsOf(arithmetic)) {
    for (const std::string_view value : NamesOf(knob.settings)) {
      const KnobChange change = {std::string(knob.name), std::string(value)};
      Arithmetic changed = arithmetic;
      if (Apply({change}, changed) && WithoutIdleKnobs(changed) != WithoutIdleKnobs(arithmetic))
        changes.push_back(change);
    }
  }
  return changes;
}

void AddChangesToTail(const Choice& choice, Changed& all) {
  for (const KnobChange& change : ChangesTo(choice.arithmetic)) {
    Choice changed = choice;
    Apply({change}, changed.arithmetic);
    if (changed.defect && !Apply({change}, changed.defect->arithmetic)) continue;
    all.push_back({changed, fmt::format("{} = {}", change.knob, change.value),
                   KindOf(change, choice.arithmetic)});
  }
}

void AddChangesToBody(Choice choice, Changed& all) {
  choice.defect.reset();
  for (const KnobChange& change : ChangesTo(choice.body->arithmetic)) {
    Choice changed = choice;
    Apply({change}, changed.body->arithmetic);
    all.push_back({changed, fmt::format("{} = {} in the body", change.knob, change.value),
                   KindOf(change, choice.body->arithmetic)});
  }
  for (const int64_t multiple : {choice.body->multiple / 2, 2 * choice.body->multiple}) {
    Choice changed = choice;
    changed.body->multiple = multiple;
    if (multiple > 0) all.push_back({changed, fmt::format("a body of {}", multiple)});
  }
}

}  // namespace

std::vector<Rule> OwnRules(const Operator& op, const Format& format, const Profile& profile) {
  const std::vector<const Rule*> found = profile.RulesFor(op.name, format);
  std::vector<Rule> rules;
  rules.reserve(found.size());
  for (const Rule* rule : found) rules.push_back(*rule);
  return rules;
}

ProfilePtr ProfileOf(std::vector<Rule> rules) {
  return std::make_shared<Profile>(Profile{.name = "identified", .rules = std::move(rules)});
}

std::vector<Variant> VariantsOf(const Operator& op, const Format& format, const Profile& profile) {
  const std::vector<Rule> rules = OwnRules(op, format, profile);
  std::vector<Variant> variants;
  for (size_t i = 0; i < rules.size(); ++i) {
    Changed choices;
    AddChangesToTail(rules[i].choice, choices);
    if (rules[i].choice.body) AddChangesToBody(rules[i].choice, choices);
    const std::string place = rules.size() == 1 ? "" : fmt::format(" (rule {})", i + 1);
    for (const auto& [choice, text, kind] : choices) {
      std::vector<Rule> changed = rules;
      changed[i].choice = choice;
      variants.push_back({ProfileOf(std::move(changed)), text + place, kind});
    }
  }
  return variants;
}

}  // namespace qverify::identify
