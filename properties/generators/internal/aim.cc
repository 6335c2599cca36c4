#include "properties/generators/internal/aim.h"

#include <algorithm>
#include <iterator>

#include "core/operator.h"

namespace qverify::generators {
namespace {

// A boundary beyond this would make cases too slow to check by the thousand.
constexpr int64_t kFarthestBoundary = 1 << 16;

// Ordinary lengths fall on both sides of the end of any shorter body.
constexpr int64_t kLongBody = 64;

// How far Fit() looks for the next aligned number, and how far out it tries a declared limit.
constexpr int64_t kLongestSearch = 1024;

bool Allows(const Condition& condition, std::string_view fact, const Fact& value) {
  return std::ranges::all_of(
      condition, [&](const Guard& guard) { return guard.fact != fact || guard.Allows(value); });
}

// The sets of numbers that a condition gives for a fact.
Guard::Numbers SetsOf(const Condition& condition, std::string_view fact) {
  Guard::Numbers sets;
  for (const Guard& guard : condition) {
    const auto* own = guard.fact == fact ? std::get_if<Guard::Numbers>(&guard.allowed) : nullptr;
    if (own != nullptr) sets.insert(sets.end(), own->begin(), own->end());
  }
  return sets;
}

// Drops the options that fail `keep`, unless that would drop them all.
template <class Keep>
void Narrow(std::vector<Odds<std::string_view>>& options, const Keep& keep) {
  const auto fails = [&](const auto& option) { return !keep(option.value); };
  if (!std::ranges::all_of(options, fails)) std::erase_if(options, fails);
}

}  // namespace

bool Aim::Bounds::Allow(const Fact& value) const {
  const auto allows = [&](const Guard* guard) { return guard->Allows(value); };
  return std::ranges::all_of(required, allows) && std::ranges::none_of(forbidden, allows);
}

Aim::Bounds Aim::BoundsOf(std::string_view trait) const {
  Bounds bounds;
  for (const Guard& guard : subset_.required) {
    if (guard.fact == trait) bounds.required.push_back(&guard);
  }
  for (const Condition& condition : subset_.forbidden) {
    if (condition.size() == 1 && condition[0].fact == trait)
      bounds.forbidden.push_back(condition.data());
  }
  return bounds;
}

bool Aim::InTarget(std::string_view fact, const Fact& value) const {
  return target_ == nullptr ||
         (Allows(target_->guards, fact, value) &&
          Allows(op_.FormatOf(target_->choice.arithmetic).cases, fact, value));
}

bool Aim::InFormatWithRules(std::string_view fact, const Fact& value) const {
  if (rules_.empty()) return Allows(op_.formats.front().cases, fact, value);
  return std::ranges::any_of(rules_, [&](const Rule* rule) {
    return Allows(op_.FormatOf(rule->choice.arithmetic).cases, fact, value);
  });
}

bool Aim::has_several_formats() const {
  return std::ranges::any_of(rules_, [&](const Rule* rule) {
    return rule->choice.arithmetic.index() != rules_.front()->choice.arithmetic.index();
  });
}

bool Aim::Wants(std::string_view trait, const Fact& value) const {
  return InSubset(trait, value) && Allows(preferred_, trait, value);
}

std::string_view Aim::Word(Dice& dice, std::string_view trait,
                           std::span<const Odds<std::string_view>> options) const {
  std::vector<Odds<std::string_view>> left;
  std::ranges::copy_if(options, std::back_inserter(left),
                       [](const auto& option) { return option.weight > 0; });
  const Bounds bounds = BoundsOf(trait);
  Narrow(left, [&](std::string_view word) { return bounds.Allow(word); });
  Narrow(left, [&](std::string_view word) { return InFormatWithRules(trait, word); });
  Narrow(left, [&](std::string_view word) { return Allows(preferred_, trait, word); });
  Narrow(left, [&](std::string_view word) { return InTarget(trait, word); });
  return dice.Pick<std::string_view>(left);
}

DType Aim::Type(Dice& dice, std::string_view trait, Words options) const {
  return ParseDType(Word(dice, trait, options));
}

bool Aim::Flag(Dice& dice, std::string_view trait, int percent_true) const {
  return Word(dice, trait, {{100 - percent_true, "false"}, {percent_true, "true"}}) == "true";
}

std::optional<int64_t> Aim::Preferred(std::string_view trait) const {
  const Guard::Numbers sets = SetsOf(preferred_, trait);
  if (sets.empty() || !InSubset(trait, sets.front().min)) return std::nullopt;
  return sets.front().min;
}

// The numbers at the ends of what was declared, where a kernel's own limits lie.
std::vector<int64_t> Aim::DeclaredEnds(std::string_view trait) const {
  std::vector<int64_t> ends;
  for (const IntSet& set : SetsOf(subset_.required, trait)) {
    ends.push_back(set.min);
    if (set.max != IntSet::kUnbounded) ends.push_back(set.max - set.max % set.multiple_of);
  }
  std::erase_if(ends,
                [&](int64_t end) { return end > kFarthestBoundary || !InSubset(trait, end); });
  return ends;
}

int64_t Aim::Fit(Dice& dice, std::string_view trait, int64_t drawn, int64_t least) const {
  if (trait == planned_.trait) return planned_.value;
  if (const auto preferred = Preferred(trait); preferred >= least) return *preferred;
  const std::vector<int64_t> ends = DeclaredEnds(trait);
  const auto draw_end = [&] { return std::max(ends[dice.Index(ends.size())], least); };
  if (!ends.empty() && !is_planned() && dice.Chance(1, 32)) {
    if (const int64_t end = draw_end(); end <= kLongestSearch) return end;
  }
  const Bounds bounds = BoundsOf(trait);
  for (int64_t above = drawn; above <= drawn + kLongestSearch; ++above) {
    if (bounds.Allow(above)) return above;
  }
  std::vector<int64_t> below;
  for (int64_t value = least; value < drawn; ++value) {
    if (bounds.Allow(value)) below.push_back(value);
  }
  if (below.empty()) return ends.empty() ? drawn : draw_end();
  return dice.Chance(1, 4) ? below.back() : below[dice.Index(below.size())];
}

std::vector<int64_t> Aim::Boundaries(std::string_view fact) const {
  std::vector<int64_t> boundaries;
  if (fact == "elements") boundaries = DeclaredEnds(fact);
  for (const Rule* rule : rules_) {
    for (const IntSet& set : SetsOf(rule->guards, fact)) {
      if (set.min > 1) boundaries.insert(boundaries.end(), {set.min - 1, set.min});
      if (set.max != IntSet::kUnbounded)
        boundaries.insert(boundaries.end(), {set.max, set.max + 1});
    }
    const std::optional<Body>& body = rule->choice.body;
    if (!body || body->multiple <= kLongBody || body->multiple > kFarthestBoundary) continue;
    if (fact != (body->unit == Body::Unit::kElements ? "elements" : "channels")) continue;
    boundaries.insert(boundaries.end(), {body->multiple - 1, body->multiple, body->multiple + 1});
  }
  std::erase_if(boundaries, [&](int64_t value) {
    return value < 1 || value > kFarthestBoundary || !InTarget(fact, value) || !Wants(fact, value);
  });
  return boundaries;
}

std::optional<int64_t> Aim::Boundary(Dice& dice, std::string_view fact) const {
  const std::vector<int64_t> boundaries = Boundaries(fact);
  if (boundaries.empty() || is_planned()) return std::nullopt;
  // Chance alone may never satisfy a guard that excludes small values.
  const bool needed = !InTarget(fact, int64_t{1}) && !InTarget(fact, int64_t{2});
  if (!dice.Chance(needed ? 12 : 1, 16)) return std::nullopt;
  return boundaries[dice.Index(boundaries.size())];
}

}  // namespace qverify::generators
