// Conditions on what a case is like. Profiles choose their rules by them, and users declare what
// their implementation takes.

#pragma once

#include <cstdint>
#include <limits>
#include <map>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace qverify {

// Something about a case, such as its granularity or its number of elements. Numbers are never
// negative.
using Fact = std::variant<int64_t, std::string_view>;
using Facts = std::map<std::string_view, Fact>;

struct IntSet {
  static constexpr int64_t kUnbounded = std::numeric_limits<int64_t>::max();

  int64_t min = 0;
  int64_t max = kUnbounded;
  int64_t multiple_of = 1;
  int64_t not_multiple_of = 0;  // 0 excludes nothing.

  bool Contains(int64_t value) const;
  bool operator==(const IntSet&) const = default;
};

// Holds if a fact of the case is one of some words, or lies in one of some sets.
struct Guard {
  using Words = std::vector<std::string>;
  using Numbers = std::vector<IntSet>;

  static Guard Equal(std::string_view fact, const Fact& value);

  bool Allows(const Fact& value) const;
  bool Holds(const Facts& facts) const { return Allows(facts.at(fact)); }
  bool operator==(const Guard&) const = default;

  std::string fact;
  std::variant<Words, Numbers> allowed;
};

// Holds if all its guards do.
using Condition = std::vector<Guard>;

bool Holds(const Condition& condition, const Facts& facts);

// Holds if any of its conditions does.
using Alternatives = std::vector<Condition>;

bool AnyHolds(const Alternatives& alternatives, const Facts& facts);

// The same condition, in the form of a TOML table. Of two `not_multiple_of` that do not divide each
// other, it keeps only the first.
Condition OneGuardPerFact(const Condition& condition);

// Some of an operator's cases.
struct Subset {
  Condition required;
  Alternatives forbidden;

  bool Contains(const Facts& facts) const;
  // False if it rules out, by what it says of that fact alone, every word of one of the guards.
  bool MayMeet(const Condition& of_words) const;
};

// For example "2 or more", or "int8 or uint8".
std::string AllowedText(const Guard& guard);

// For example "stride_h is 2 or more and padding_top is odd".
std::string ConditionText(const Condition& condition);

// The inline table that a `when` key takes, such as "{ stride_h = { min = 2 } }".
std::string ConditionToml(const Condition& condition);

// A condition with a part that always holds, and perhaps several of which one must.
struct Trigger {
  bool empty() const { return common.empty() && alternatives.empty(); }
  // Each alternative with the common part, or that part alone.
  Alternatives Expanded() const;
  // For example "input is int8 and either (stride_h is 3) or (groups is 2 or more)".
  std::string Text() const;
  bool operator==(const Trigger&) const = default;

  Condition common;
  Alternatives alternatives;
};

}  // namespace qverify
