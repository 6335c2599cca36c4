#include "properties/identify/field.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "properties/identify/variants.h"

namespace qverify::identify {

Field::Field(const Operator& op, const Format& format) : op_(op), format_(format) {
  std::vector<std::vector<Rule>> seen;
  for (const ProfilePtr& profile : BuiltinProfiles()) {
    if (profile->RulesFor(op.name, format).empty()) continue;
    named_.push_back({profile});
    seen.push_back(OwnRules(op, format, *profile));
    first_alike_.push_back(std::ranges::find(seen, seen.back()) - seen.begin());
  }
}

std::vector<ProfilePtr> Field::Named() {
  std::vector<ProfilePtr> profiles;
  for (size_t i = 0; i < named_.size(); ++i) {
    if (first_alike_[i] == i && evidence_.Admits(named_[i])) profiles.push_back(named_[i].profile);
  }
  return profiles;
}

std::vector<Identification::Match> Field::Matches() {
  std::vector<Identification::Match> matches;
  for (size_t i = 0; i < named_.size(); ++i) {
    Candidate& alike = named_[first_alike_[i]];
    if (evidence_.Admits(alike) && alike.checked > 0)
      matches.push_back({named_[i].profile->name, alike.checked});
  }
  return matches;
}

Space& Field::SpaceOf(const Region& region) {
  std::string key = ConditionText(region.when);
  if (region.body) {
    key += fmt::format("{} {} {}", static_cast<int>(region.body->unit), region.body->multiple,
                       region.in_body);
  }
  return spaces_.try_emplace(key, op_, format_, region).first->second;
}

// A rule for each value that the fact was seen to have. The latest sample comes first, since it is
// the likeliest to fit nothing.
ProfilePtr Field::SplitBy(std::string_view fact) {
  std::vector<Guard> guards;
  for (auto sample = evidence_.samples().rbegin(); sample != evidence_.samples().rend(); ++sample) {
    const Fact& value = sample->input.facts().at(fact);
    if (!std::holds_alternative<std::string_view>(value)) return nullptr;
    if (std::ranges::count(guards, Guard::Equal(fact, value)) == 0)
      guards.push_back(Guard::Equal(fact, value));
  }
  if (guards.size() < 2) return nullptr;
  std::vector<Rule> rules;
  for (const Guard& guard : guards) {
    const std::optional<Arithmetic> best = SpaceOf({{guard}}).Best(evidence_);
    if (!best) return nullptr;
    rules.push_back({std::string(op_.name), {guard}, {*best}});
  }
  return ProfileOf(std::move(rules));
}

ProfilePtr Field::WithBody(Body body) {
  const std::optional<Arithmetic> inside = SpaceOf({{}, body, true}).Best(evidence_);
  if (!inside) return nullptr;
  const std::optional<Arithmetic> tail = SpaceOf({{}, body, false}).Best(evidence_);
  if (!tail) return nullptr;
  body.arithmetic = *inside;
  return ProfileOf(op_, {*tail, body});
}

ProfilePtr Field::Synthesize() {
  if (const std::optional<Arithmetic> best = SpaceOf({}).Best(evidence_))
    return ProfileOf(op_, {*best});
  if (!near_named_) {
    near_named_.emplace();
    for (const Candidate& named : named_) {
      for (const Variant& variant : VariantsOf(op_, format_, *named.profile))
        near_named_->push_back({variant.profile});
    }
  }
  // One that leaves most of the evidence undefined would only hide from it.
  for (Candidate& near : *near_named_) {
    if (evidence_.Admits(near) && 4 * near.checked > 3 * evidence_.elements()) return near.profile;
  }
  for (const FactSpec& fact : op_.facts) {
    if (ProfilePtr split = SplitBy(fact.name)) return split;
  }
  for (const std::string_view unit : op_.body_units) {
    for (const int64_t multiple : {8, 16, 4, 32, 64}) {
      const Body body = {unit == "channels" ? Body::Unit::kChannels : Body::Unit::kElements,
                         multiple};
      if (ProfilePtr found = WithBody(body)) return found;
    }
  }
  return nullptr;
}

ProfilePtr Field::Unnamed() {
  // A split has no rule for a value that had not been seen when it was made.
  const auto lacks_rule = [&](const Sample& sample) {
    return !unnamed_.profile->Choose(sample.input);
  };
  if (unnamed_.profile && evidence_.Admits(unnamed_) &&
      std::ranges::none_of(evidence_.samples(), lacks_rule))
    return unnamed_.profile;
  unnamed_ = {Synthesize()};
  if (unnamed_.profile && !evidence_.Admits(unnamed_)) unnamed_ = {};
  return unnamed_.profile;
}

ProfilePtr Field::UnnamedWithDefaultLimits() {
  if (!Unnamed()) return nullptr;
  std::vector<Rule> rules = unnamed_.profile->rules;
  for (size_t i = 0; i < rules.size(); ++i) {
    for (const KnobChange& change : DefaultLimits(format_)) {
      std::vector<Rule> changed = rules;
      Choice& choice = changed[i].choice;
      if (choice.defect || !Apply({change}, choice.arithmetic)) continue;
      if (choice.body && !Apply({change}, choice.body->arithmetic)) continue;
      Candidate limited = {ProfileOf(changed)};
      if (evidence_.Admits(limited) && limited.checked == unnamed_.checked) rules = changed;
    }
  }
  return ProfileOf(std::move(rules));
}

}  // namespace qverify::identify
