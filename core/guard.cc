#include "core/guard.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <numeric>

namespace qverify {
namespace {

using Texts = std::vector<std::string>;

template <class Items, class Print>
std::string Joined(const Items& items, const Print& print, std::string_view separator) {
  Texts texts(items.size());
  std::ranges::transform(items, texts.begin(), print);
  return fmt::format("{}", fmt::join(texts, separator));
}

std::string SetText(const IntSet& set) {
  if (set.min == set.max) return std::to_string(set.min);
  Texts parts;
  if (set.max != IntSet::kUnbounded) {
    parts.push_back(set.min == 0 ? fmt::format("at most {}", set.max)
                                 : fmt::format("{} to {}", set.min, set.max));
  } else if (set.min > 0) {
    parts.push_back(fmt::format("{} or more", set.min));
  }
  if (set.multiple_of == 2) parts.emplace_back("even");
  if (set.multiple_of > 2) parts.push_back(fmt::format("a multiple of {}", set.multiple_of));
  if (set.not_multiple_of == 2) parts.emplace_back("odd");
  if (set.not_multiple_of > 2) {
    parts.push_back(fmt::format("not a multiple of {}", set.not_multiple_of));
  }
  return parts.empty() ? "anything" : fmt::format("{}", fmt::join(parts, " and "));
}

std::string SetToml(const IntSet& set) {
  if (set.min == set.max) return std::to_string(set.min);
  Texts keys;
  if (set.min > 0) keys.push_back(fmt::format("min = {}", set.min));
  if (set.max != IntSet::kUnbounded) keys.push_back(fmt::format("max = {}", set.max));
  if (set.multiple_of > 1) keys.push_back(fmt::format("multiple_of = {}", set.multiple_of));
  if (set.not_multiple_of > 0) {
    keys.push_back(fmt::format("not_multiple_of = {}", set.not_multiple_of));
  }
  return fmt::format("{{ {} }}", fmt::join(keys, ", "));
}

std::string WordToml(const std::string& word) {
  return word == "true" || word == "false" ? word : '"' + word + '"';
}

std::string GuardToml(const Guard& guard) {
  const auto* words = std::get_if<Guard::Words>(&guard.allowed);
  const std::string values = words != nullptr
                                 ? Joined(*words, WordToml, ", ")
                                 : Joined(std::get<Guard::Numbers>(guard.allowed), SetToml, ", ");
  const bool several = std::visit([](const auto& list) { return list.size() > 1; }, guard.allowed);
  return fmt::format("{} = {}", guard.fact, several ? '[' + values + ']' : values);
}

IntSet Overlap(const IntSet& a, const IntSet& b) {
  // What is no multiple of 2 is no multiple of 4 either.
  const bool b_excludes_more = b.not_multiple_of > 0 && a.not_multiple_of % b.not_multiple_of == 0;
  return {std::max(a.min, b.min), std::min(a.max, b.max), std::lcm(a.multiple_of, b.multiple_of),
          b_excludes_more ? b.not_multiple_of : a.not_multiple_of};
}

void Narrow(Guard& guard, const Guard& by) {
  if (auto* words = std::get_if<Guard::Words>(&guard.allowed)) {
    std::erase_if(*words, [&](std::string_view word) { return !by.Allows(word); });
    return;
  }
  Guard::Numbers overlaps;
  for (const IntSet& own : std::get<Guard::Numbers>(guard.allowed)) {
    for (const IntSet& other : std::get<Guard::Numbers>(by.allowed)) {
      if (const IntSet both = Overlap(own, other); both.min <= both.max) overlaps.push_back(both);
    }
  }
  guard.allowed = overlaps;
}

}  // namespace

bool IntSet::Contains(int64_t value) const {
  return min <= value && value <= max && value % multiple_of == 0 &&
         (not_multiple_of == 0 || value % not_multiple_of != 0);
}

Guard Guard::Equal(std::string_view fact, const Fact& value) {
  if (const auto* number = std::get_if<int64_t>(&value)) {
    return {std::string(fact), Numbers{{*number, *number}}};
  }
  return {std::string(fact), Words{std::string(std::get<std::string_view>(value))}};
}

bool Guard::Allows(const Fact& value) const {
  if (const auto* words = std::get_if<Words>(&allowed)) {
    return std::ranges::find(*words, std::get<std::string_view>(value)) != words->end();
  }
  return std::ranges::any_of(std::get<Numbers>(allowed), [&](const IntSet& set) {
    return set.Contains(std::get<int64_t>(value));
  });
}

bool Holds(const Condition& condition, const Facts& facts) {
  return std::ranges::all_of(condition, [&](const Guard& guard) { return guard.Holds(facts); });
}

Condition OneGuardPerFact(const Condition& condition) {
  Condition merged;
  for (const Guard& guard : condition) {
    const auto earlier = std::ranges::find(merged, guard.fact, &Guard::fact);
    if (earlier == merged.end()) {
      merged.push_back(guard);
    } else {
      Narrow(*earlier, guard);
    }
  }
  return merged;
}

bool Subset::MayMeet(const Condition& of_words) const {
  return std::ranges::all_of(of_words, [&](const Guard& wanted) {
    return std::ranges::any_of(std::get<Guard::Words>(wanted.allowed), [&](std::string_view word) {
      const auto lacks = [&](const Guard& own) {
        return own.fact == wanted.fact && !own.Allows(word);
      };
      const auto forbids = [&](const Condition& own) {
        return own.size() == 1 && own[0].fact == wanted.fact && own[0].Allows(word);
      };
      return std::ranges::none_of(required, lacks) && std::ranges::none_of(forbidden, forbids);
    });
  });
}

bool Subset::Contains(const Facts& facts) const {
  return Holds(required, facts) && !AnyHolds(forbidden, facts);
}

std::string AllowedText(const Guard& guard) {
  if (const auto* words = std::get_if<Guard::Words>(&guard.allowed)) {
    return fmt::format("{}", fmt::join(*words, " or "));
  }
  return Joined(std::get<Guard::Numbers>(guard.allowed), SetText, " or ");
}

std::string ConditionText(const Condition& condition) {
  const auto clause = [](const Guard& guard) { return guard.fact + " is " + AllowedText(guard); };
  return Joined(condition, clause, " and ");
}

std::string ConditionToml(const Condition& condition) {
  return condition.empty() ? "{}"
                           : "{ " + Joined(OneGuardPerFact(condition), GuardToml, ", ") + " }";
}

bool AnyHolds(const Alternatives& alternatives, const Facts& facts) {
  return std::ranges::any_of(alternatives, [&](const Condition& one) { return Holds(one, facts); });
}

Alternatives Trigger::Expanded() const {
  if (alternatives.empty()) return {common};
  Alternatives expanded = alternatives;
  for (Condition& one : expanded) one.insert(one.begin(), common.begin(), common.end());
  return expanded;
}

std::string Trigger::Text() const {
  if (alternatives.empty()) return ConditionText(common);
  return fmt::format("{}{}either ({})", ConditionText(common), common.empty() ? "" : " and ",
                     Joined(alternatives, ConditionText, ") or ("));
}

}  // namespace qverify
