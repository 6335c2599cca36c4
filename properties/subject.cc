#include "properties/subject.h"

#include <algorithm>

#include "properties/generators/traits.h"

namespace qverify {

ProfilesByOp ForEveryOperator(const ProfilePtr& profile) {
  ProfilesByOp profiles;
  for (const Operator& op : AllOperators()) profiles.emplace(op.name, profile);
  return profiles;
}

void Subject::Declare(const std::optional<Supports>& more) {
  if (!supports || !more) {
    if (more) supports = more;
    return;
  }
  std::erase_if(*supports, [&](const auto& entry) { return !more->contains(entry.first); });
  for (auto& [op, condition] : *supports) {
    condition.insert(condition.end(), more->at(op).begin(), more->at(op).end());
  }
}

Subset Subject::SubsetOf(const Operator& op) const {
  Subset subset;
  if (supports && Offers(op.name)) subset.required = supports->find(op.name)->second;
  if (!is_outside()) return subset;
  for (const Trait& trait : TraitsOf(op)) {
    if (std::ranges::count(subset.required, trait.name, &Guard::fact) > 0) continue;
    if (!trait.on_request.empty())
      subset.forbidden.push_back({Guard::Equal(trait.name, trait.on_request)});
  }
  return subset;
}

}  // namespace qverify
