#include "properties/generators/generate.h"

#include <algorithm>
#include <utility>

#include "core/input_error.h"
#include "properties/generators/activation.h"
#include "properties/generators/internal/patterns.h"
#include "properties/operator_properties.h"

namespace qverify {
namespace {

// After this many outlines that the profile cannot take, the last one has to do.
constexpr int kMostUnsuited = 24;

constexpr int kFillsOfAnOutline = 6;

// A third of the cases go to the rules in equal shares, so that a rare one is not starved.
const Rule* DrawTarget(Dice& dice, const std::vector<const Rule*>& rules, int unsuited) {
  if (rules.empty() || (unsuited == 0 && !dice.Chance(1, 3))) return nullptr;
  return rules[dice.Index(rules.size())];
}

// The arithmetic of the vector body or of the tail.
const Arithmetic& DrawArithmetic(Dice& dice, const Choice& choice) {
  return choice.body && dice.Chance(1, 2) ? choice.body->arithmetic : choice.arithmetic;
}

// Preferences may contradict the subset, so ever more of them are let go.
Condition Thinned(Dice& dice, Condition preferred, int attempt) {
  constexpr int kFaithfulAttempts = 4;
  const int percent = std::clamp(2 * (attempt - kFaithfulAttempts), 0, 90);
  if (percent > 0)
    std::erase_if(preferred, [&](const Guard&) { return dice.Chance(percent, 100); });
  return preferred;
}

// Answers questions about some traits of one case, and works out only those.
class Examination {
 public:
  // Of an outline, whose values only hold places, nothing is asked about those.
  Examination(const Case& input, bool is_outline) : input_(input), is_outline_(is_outline) {}

  bool MayBeIn(const Subset& subset) const {
    const auto is_met = [&](const Condition& forbidden) {
      return std::ranges::all_of(forbidden,
                                 [&](const Guard& guard) { return Test(guard) == true; });
    };
    const auto fails = [&](const Guard& guard) { return Test(guard) == false; };
    return std::ranges::none_of(subset.required, fails) &&
           std::ranges::none_of(subset.forbidden, is_met);
  }

  bool HasValues(const Condition& preferred) const {
    return std::ranges::all_of(preferred, [&](const Guard& guard) {
      return TraitOf(guard).kind != Trait::Kind::kValues || Test(guard) == true;
    });
  }

 private:
  const Trait& TraitOf(const Guard& guard) const { return TraitNamed(input_.op(), guard.fact); }

  std::optional<bool> Test(const Guard& guard) const {
    const Trait& trait = TraitOf(guard);
    if (is_outline_ && trait.kind == Trait::Kind::kValues) return std::nullopt;
    return guard.Allows(trait.of(input_));
  }

  const Case& input_;
  bool is_outline_;
};

// Preferences that were drawn apart can add up to a huge case, which is not worth its time.
bool IsNeedlesslyLarge(const Case& outline, const Condition& preferred, int attempt) {
  constexpr int64_t kMostBytes = 1 << 14;
  constexpr int kThriftyAttempts = 40;
  if (preferred.empty() || attempt >= kThriftyAttempts) return false;
  const Subset small = {{{"bytes", Guard::Numbers{{.max = kMostBytes}}}}};
  return !Examination(outline, /*is_outline=*/true).MayBeIn(small);
}

std::optional<Case> Fill(Dice& dice, const Case& outline, const Arithmetic& arithmetic,
                         const Wishes& wishes) {
  std::optional<Case> filled;
  for (int attempt = 0; attempt < kFillsOfAnOutline; ++attempt) {
    CaseData data = PropertiesOf(outline.op()).fill(dice, outline, arithmetic);
    Case candidate(generators::WithFewDistinctElements(dice, outline, std::move(data)));
    if (std::ranges::count(wishes.subset.required, generators::kActivationTrait, &Guard::fact) > 0)
      candidate = generators::WithFusedActivation(candidate, dice);
    const Examination examination(candidate, /*is_outline=*/false);
    if (!examination.MayBeIn(wishes.subset)) continue;
    const bool is_ideal = examination.HasValues(wishes.preferred);
    filled = std::move(candidate);
    if (is_ideal) break;
  }
  return filled;
}

// Wishes that were drawn apart may add up to a shape past the limits, and are then in vain.
std::optional<Case> Outline(const OperatorProperties& properties, Dice& dice,
                            const generators::Aim& aim) {
  try {
    return Case(properties.outline(dice, aim));
  } catch (const InputError&) {
    return std::nullopt;
  }
}

}  // namespace

std::optional<Case> Generate(const Operator& op, const Profile& profile, const Wishes& wishes,
                             Dice& dice) {
  const OperatorProperties& properties = PropertiesOf(op);
  std::vector<const Rule*> rules = profile.RulesFor(op.name);
  const bool has_rules = !rules.empty();
  std::erase_if(rules, [&](const Rule* rule) {
    return !wishes.subset.MayMeet(op.FormatOf(rule->choice.arithmetic).cases);
  });
  int unsuited = 0;
  int unfilled = 0;
  for (int attempt = 0; attempt < wishes.attempts; attempt += 1 + unfilled) {
    const Condition preferred = Thinned(dice, wishes.preferred, attempt);
    const generators::Aim aim(op, rules, DrawTarget(dice, rules, unsuited), wishes.subset,
                              preferred, wishes.size);
    const std::optional<Case> outline = Outline(properties, dice, aim);
    if (!outline || !Examination(*outline, /*is_outline=*/true).MayBeIn(wishes.subset)) continue;
    if (wishes.size.trait.empty() && IsNeedlesslyLarge(*outline, preferred, attempt)) continue;
    const Choice* choice = profile.Choose(*outline);
    const Arithmetic& arithmetic =
        choice != nullptr ? DrawArithmetic(dice, *choice) : outline->format().default_arithmetic;
    const bool has_rule = choice != nullptr || !has_rules;
    const bool suits = properties.suits == nullptr || properties.suits(*outline, arithmetic);
    if (!(has_rule && suits) && ++unsuited < kMostUnsuited) continue;
    if (std::optional<Case> filled = Fill(dice, *outline, arithmetic, wishes)) return filled;
    ++unfilled;  // Values cost far more than outlines, so the attempts now run out sooner.
  }
  return std::nullopt;
}

Case Generate(const Operator& op, const Profile& profile, Dice& dice) {
  return Generate(op, profile, Wishes{}, dice).value();
}

Case Generate(const Operator& op, const Profile& profile, uint64_t seed, uint64_t index) {
  Dice dice(seed, index);
  return Generate(op, profile, dice);
}

}  // namespace qverify
