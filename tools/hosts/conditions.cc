#include "tools/hosts/conditions.h"

#include <algorithm>

#include "core/profile_file/conditions.h"
#include "core/support/text.h"
#include "properties/generators/traits.h"
#include "tools/hosts/supports.h"

namespace qverify::hosts {

Condition ReadCondition(const Operator& op, const TomlField& table) {
  std::vector<std::string_view> keys;
  for (const Trait& trait : TraitsOf(op)) {
    if (!trait.family.empty() && std::ranges::count(keys, trait.family) == 0)
      keys.push_back(trait.family);
    keys.push_back(trait.name);
  }
  table.AllowKeys(keys);
  Condition condition;
  for (const Trait& trait : TraitsOf(op)) {
    for (const std::string_view key : {trait.family, trait.name}) {
      const std::optional<TomlField> field = key.empty() ? std::nullopt : table.Find(key);
      if (field) condition.push_back(ReadGuard(trait.name, trait.words, *field));
    }
  }
  return condition;
}

const Operator& ReadOperator(const TomlField& field) {
  return AllOperators()[field.OneOf(NamesOf(AllOperators()))];
}

Supports ReadSupports(const TomlField& field) {
  Supports supports;
  if (!field.node().is_table()) {
    for (const TomlField& item : field.Items())
      supports.emplace(ReadOperator(item).name, Condition());
    return supports;
  }
  field.AllowKeys(NamesOf(AllOperators()));
  for (const Operator& op : AllOperators()) {
    if (const auto table = field.Find(op.name))
      supports.emplace(op.name, ReadCondition(op, *table));
  }
  return supports;
}

Supports ParseSupports(std::string_view toml, const std::string& origin) {
  const toml::table document = ParseToml(toml, origin);
  return ReadSupports(*TomlField(document, "").Find("supports"));
}

Alternatives ReadAlternatives(const Operator& op, const TomlField& field) {
  if (!field.node().is_array()) return {ReadCondition(op, field)};
  Alternatives alternatives;
  for (const TomlField& item : field.Items()) alternatives.push_back(ReadCondition(op, item));

  return alternatives;
}

}  // namespace qverify::hosts
