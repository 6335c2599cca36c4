#include "core/profile_file/conditions.h"

#include <fmt/format.h>

#include "core/support/text.h"

namespace qverify {
namespace {

int64_t IntAtLeast(const TomlField& field, int64_t least) {
  if (field.Int() < least) field.Fail(fmt::format("must be {} or more", least));
  return field.Int();
}

IntSet ReadSet(const TomlField& field) {
  if (field.node().is_integer()) return {IntAtLeast(field, 0), field.Int()};
  if (!field.node().is_table()) field.Fail("must be an integer, or { min = A, max = B }");
  field.AllowKeys({"min", "max", "multiple_of", "not_multiple_of"});
  IntSet set;
  if (const auto min = field.Find("min")) set.min = IntAtLeast(*min, 0);
  if (const auto max = field.Find("max")) set.max = IntAtLeast(*max, 0);
  if (const auto unit = field.Find("multiple_of")) set.multiple_of = IntAtLeast(*unit, 1);
  if (const auto unit = field.Find("not_multiple_of")) set.not_multiple_of = IntAtLeast(*unit, 2);
  if (set.min > set.max) field.Fail("is an empty range");
  return set;
}

}  // namespace

Guard ReadGuard(std::string_view fact, const std::vector<std::string_view>& words,
                const TomlField& field) {
  if (words.empty()) {
    Guard::Numbers sets;
    for (const TomlField& item : field.Items()) sets.push_back(ReadSet(item));
    return {std::string(fact), sets};
  }
  Guard::Words allowed;
  for (const TomlField& item : field.Items()) allowed.emplace_back(words[item.OneOf(words)]);
  return {std::string(fact), allowed};
}

}  // namespace qverify
