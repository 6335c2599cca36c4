#include "core/profile.h"

#include <algorithm>

#include "core/operator.h"

namespace qverify {

bool Guard::Holds(const Facts& facts) const {
  const Fact& value = facts.at(fact);
  if (const auto* words = std::get_if<std::vector<std::string>>(&allowed)) {
    return std::ranges::find(*words, std::get<std::string_view>(value)) != words->end();
  }
  return std::ranges::any_of(std::get<std::vector<IntRange>>(allowed), [&](IntRange range) {
    return range.Contains(std::get<int64_t>(value));
  });
}

const Choice* Profile::Choose(const Case& input) const {
  const auto holds = [&](const Guard& guard) { return guard.Holds(input.facts()); };
  for (const Rule* rule : RulesFor(input.op().name)) {
    if (std::ranges::all_of(rule->guards, holds)) return &rule->choice;
  }
  return nullptr;
}

std::vector<const Rule*> Profile::RulesFor(std::string_view op) const {
  std::vector<const Rule*> found;
  for (const Profile* profile = this; profile != nullptr; profile = profile->parent.get()) {
    for (const Rule& rule : profile->rules) {
      if (rule.op != op) continue;
      found.push_back(&rule);
      if (rule.guards.empty()) return found;  // Nothing after it is ever tried.
    }
  }
  return found;
}

}  // namespace qverify
