#include "core/profile.h"
#include "core/operator.h"

namespace qverify {

const Choice* Profile::Choose(const Case& input) const {
  for (const Rule* rule : RulesFor(input.op().name)) {
    if (Holds(rule->guards, input.facts())) return &rule->choice;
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
