#include "properties/identify/variants.h"

#include <fmt/format.h>

#include <algorithm>
#include <memory>
#include <utility>

#include "core/axes.h"
#include "properties/axis_change.h"
#include "properties/identify/space.h"

namespace qverify::identify {
namespace {

struct ChangedChoice {
  Choice choice;
  std::string text;
  Variant::Kind kind = Variant::Kind::kOther;
};
using Changed = std::vector<ChangedChoice>;

Variant::Kind KindOf(const AxisChange& change, Arithmetic before) {
  const std::vector<Axis> axes = AxesOf(before);
  const Axis& axis = *std::ranges::find(axes, change.axis, &Axis::name);
  if (!IsLimit(axis.name, axis.value())) return Variant::Kind::kOther;
  return IsLimit(axis.name, change.value) ? Variant::Kind::kMovesLimit : Variant::Kind::kLiftsLimit;
}

std::vector<AxisChange> ChangesTo(Arithmetic arithmetic) {
  std::vector<AxisChange> changes;
  for (const Axis& axis : AxesOf(arithmetic)) {
    for (const std::string_view value : axis.choices) {
      const AxisChange change = {std::string(axis.name), std::string(value)};
      Arithmetic changed = arithmetic;
      if (Apply({change}, changed) && WithoutIdleAxes(changed) != WithoutIdleAxes(arithmetic))
        changes.push_back(change);
    }
  }
  return changes;
}

void AddChangesToTail(const Choice& choice, Changed& all) {
  for (const AxisChange& change : ChangesTo(choice.arithmetic)) {
    Choice changed = choice;
    Apply({change}, changed.arithmetic);
    if (changed.defect && !Apply({change}, changed.defect->arithmetic)) continue;
    all.push_back({changed, fmt::format("{} = {}", change.axis, change.value),
                   KindOf(change, choice.arithmetic)});
  }
}

void AddChangesToBody(Choice choice, Changed& all) {
  choice.defect.reset();
  for (const AxisChange& change : ChangesTo(choice.body->arithmetic)) {
    Choice changed = choice;
    Apply({change}, changed.body->arithmetic);
    all.push_back({changed, fmt::format("{} = {} in the body", change.axis, change.value),
                   KindOf(change, choice.body->arithmetic)});
  }
  for (const int64_t multiple : {choice.body->multiple / 2, 2 * choice.body->multiple}) {
    Choice changed = choice;
    changed.body->multiple = multiple;
    if (multiple > 0) all.push_back({changed, fmt::format("a body of {}", multiple)});
  }
}

}  // namespace

std::vector<Rule> OwnRules(const Operator& op, const Profile& profile) {
  const std::vector<const Rule*> found = profile.RulesFor(op.name);
  std::vector<Rule> rules;
  rules.reserve(found.size());
  for (const Rule* rule : found) rules.push_back(*rule);
  return rules;
}

ProfilePtr ProfileOf(std::vector<Rule> rules) {
  return std::make_shared<Profile>(Profile{.name = "identified", .rules = std::move(rules)});
}

std::vector<Variant> VariantsOf(const Operator& op, const Profile& profile) {
  const std::vector<Rule> rules = OwnRules(op, profile);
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
