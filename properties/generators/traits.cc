#include "properties/generators/traits.h"

#include <algorithm>
#include <string>

#include "properties/operator_properties.h"

namespace qverify {
namespace {

// Each of these is the first number of a range. Sizes such as 16 end one, as limits do.
std::vector<int64_t> StartsWithin(std::initializer_list<int64_t> starts, IntRange span) {
  std::vector<int64_t> within = {span.min};
  for (const int64_t start : starts) {
    if (span.min < start && start <= span.max) within.push_back(start);
  }
  return within;
}

Guard Within(const Trait& trait, IntSet set) {
  return {std::string(trait.name), Guard::Numbers{set}};
}

std::vector<Guard> EachWord(const Trait& trait) {
  std::vector<Guard> guards;
  guards.reserve(trait.words.size());
  for (const std::string_view word : trait.words) guards.push_back(Guard::Equal(trait.name, word));
  return guards;
}

}  // namespace

const std::vector<Trait>& TraitsOf(const Operator& op) { return PropertiesOf(op).traits; }

const Trait& TraitNamed(const Operator& op, std::string_view name) {
  return *std::ranges::find(TraitsOf(op), name, &Trait::name);
}

Facts Describe(const Case& input) {
  Facts traits;
  for (const Trait& trait : TraitsOf(input.op())) traits.emplace(trait.name, trait.of(input));
  return traits;
}

std::vector<Guard> Buckets(const Trait& trait) {
  if (!trait.is_number()) return EachWord(trait);
  std::vector<int64_t> starts = StartsWithin({1, 2, 5, 17, 65, 257, 1025}, trait.span);
  if (trait.span.max <= 16) starts = StartsWithin({1, 2, 3, 4, 5, 9}, trait.span);
  if (trait.span.max > 4096) starts = StartsWithin({257, 1025, 4097}, trait.span);
  std::vector<Guard> buckets;
  for (size_t i = 0; i < starts.size(); ++i) {
    const int64_t last = i + 1 < starts.size() ? starts[i + 1] - 1 : IntSet::kUnbounded;
    buckets.push_back(Within(trait, {starts[i], last}));
  }
  return buckets;
}

std::vector<Guard> Statements(const Trait& trait) {
  if (!trait.is_number()) return EachWord(trait);
  const std::vector<int64_t> starts =
      StartsWithin({1,  2,  3,  4,  5,   6,   7,   8,   9,   13,   16,   17,   25,   32,
                    33, 49, 64, 65, 101, 129, 201, 257, 513, 1025, 2049, 4097, 8193, 16385},
                   trait.span);
  std::vector<Guard> statements;
  for (size_t i = 1; i < starts.size(); ++i) {
    statements.push_back(Within(trait, {.min = starts[i]}));
    statements.push_back(Within(trait, {i == 1 ? starts[0] : 0, starts[i] - 1}));
    if (starts[i] <= 8) statements.push_back(Within(trait, {starts[i], starts[i]}));
  }
  for (int64_t unit = 2; unit <= std::min<int64_t>(trait.span.max / 2, 64); unit *= 2) {
    statements.push_back(Within(trait, {.multiple_of = unit}));
    statements.push_back(Within(trait, {.not_multiple_of = unit}));
  }
  return statements;
}

Condition Resembling(const Operator& op, const Facts& traits) {
  Condition wishes;
  for (const Trait& trait : TraitsOf(op)) {
    const bool can_be_held = trait.kind == Trait::Kind::kDrawn ||
                             (trait.kind == Trait::Kind::kValues && !trait.is_number());
    if (can_be_held) wishes.push_back(Guard::Equal(trait.name, traits.at(trait.name)));
  }
  return wishes;
}

}  // namespace qverify
