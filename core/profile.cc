#include "core/profile.h"

#include <algorithm>

#include "core/operator.h"

namespace qverify {

std::string Defect::NameWhere(const std::function<bool(const Arithmetic&)>& shows) const {
  if (parts.size() < 2) return name;
  std::string names;
  for (const Part& part : parts) {
    if (shows(part.alone)) names += (names.empty() ? "" : std::string(kBetweenDefects)) + part.name;
  }
  return names.empty() ? name : names;
}

const Choice* Profile::Choose(const Case& input) const {
  for (const Rule* rule : RulesFor(input.op().name, input.format())) {
    if (Holds(rule->guards, input.facts())) return &rule->choice;
  }
  return nullptr;
}

std::vector<const Rule*> Profile::RulesFor(std::string_view op, const Format& format) const {
  std::vector<const Rule*> found = RulesFor(op);
  std::erase_if(found, [&](const Rule* rule) { return !format.Has(rule->choice.arithmetic); });
  return found;
}

std::vector<const Rule*> Profile::RulesFor(std::string_view op) const {
  std::vector<const Rule*> found;
  for (const Profile* profile = this; profile != nullptr; profile = profile->parent.get()) {
    for (const Rule& rule : profile->rules) {
      const auto hides_it = [&](const Rule* earlier) { return earlier->Hides(rule); };
      if (rule.op == op && std::ranges::none_of(found, hides_it)) found.push_back(&rule);
    }
  }
  return found;
}

}  // namespace qverify
