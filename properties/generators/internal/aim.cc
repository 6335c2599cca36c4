#include "properties/generators/internal/aim.h"

#include <algorithm>

#include "core/operator.h"

namespace qverify::generators {
namespace {

// A boundary beyond this would make cases too slow to check by the thousand.
constexpr int64_t kFarthestBoundary = 1 << 16;
// Ordinary lengths fall on both sides of the end of any shorter body.
constexpr int64_t kLongBody = 64;

void AddGuardBoundaries(const Guard& guard, std::vector<int64_t>& boundaries) {
  const auto* ranges = std::get_if<std::vector<IntRange>>(&guard.allowed);
  if (ranges == nullptr) return;
  for (const IntRange& range : *ranges) {
    if (range.min > 1) boundaries.insert(boundaries.end(), {range.min - 1, range.min});
    if (range.max < INT64_MAX) boundaries.insert(boundaries.end(), {range.max, range.max + 1});
  }
}

}  // namespace

bool Aim::Allows(std::string_view fact, const Fact& value) const {
  if (target_ == nullptr) return true;
  return std::ranges::all_of(target_->guards, [&](const Guard& guard) {
    return guard.fact != fact || guard.Holds({{fact, value}});
  });
}

std::string_view Aim::Word(Choices& choices, std::string_view fact, Words options) const {
  std::vector<Weighted<std::string_view>> allowed;
  for (const auto& option : options) {
    if (option.weight > 0 && Allows(fact, option.value)) allowed.push_back(option);
  }
  return allowed.empty() ? choices.Pick(options) : choices.Pick<std::string_view>(allowed);
}

DType Aim::Type(Choices& choices, std::string_view fact, Words options) const {
  return ParseDType(Word(choices, fact, options));
}

bool Aim::Flag(Choices& choices, std::string_view fact, int percent_true) const {
  return Word(choices, fact, {{100 - percent_true, "false"}, {percent_true, "true"}}) == "true";
}

std::vector<int64_t> Aim::Boundaries(std::string_view fact) const {
  std::vector<int64_t> boundaries;
  for (const Rule* rule : rules_) {
    for (const Guard& guard : rule->guards) {
      if (guard.fact == fact) AddGuardBoundaries(guard, boundaries);
    }
    const std::optional<Body>& body = rule->choice.body;
    if (!body || body->multiple <= kLongBody || body->multiple > kFarthestBoundary) continue;
    if (fact != (body->unit == Body::Unit::kElements ? "elements" : "channels")) continue;
    boundaries.insert(boundaries.end(), {body->multiple - 1, body->multiple, body->multiple + 1});
  }
  std::erase_if(boundaries, [&](int64_t value) {
    return value < 1 || value > kFarthestBoundary || !Allows(fact, value);
  });
  return boundaries;
}

std::optional<int64_t> Aim::Boundary(Choices& choices, std::string_view fact) const {
  const std::vector<int64_t> boundaries = Boundaries(fact);
  if (boundaries.empty()) return std::nullopt;
  // Chance alone may never satisfy a guard that excludes small values.
  const bool needed = !Allows(fact, int64_t{1}) && !Allows(fact, int64_t{2});
  if (!choices.Chance(needed ? 12 : 1, 16)) return std::nullopt;
  return boundaries[choices.Index(boundaries.size())];
}

}  // namespace qverify::generators
