#include "properties/generators/internal/patterns.h"

namespace qverify::generators {

std::vector<bool> DrawBlanks(Dice& dice, std::span<const size_t> groups) {
  enum class Pattern : uint8_t { kNone, kSparse, kOneGroup, kRun, kAll };
  using enum Pattern;
  const auto pattern =
      dice.Pick<Pattern>({{84, kNone}, {6, kSparse}, {5, kOneGroup}, {4, kRun}, {1, kAll}});
  std::vector<bool> blanks(groups.size(), pattern == kAll);
  if (groups.empty() || pattern == kNone || pattern == kAll) return blanks;
  Dice places = dice.Fork();
  const size_t chosen = places.Index(groups.size());
  const size_t end = chosen + places.Index(groups.size() - chosen) + 1;
  for (size_t i = 0; i < groups.size(); ++i) {
    if (pattern == kSparse) blanks[i] = places.Chance(5, 6);
    if (pattern == kOneGroup) blanks[i] = groups[i] == groups[chosen];
    if (pattern == kRun) blanks[i] = chosen <= i && i < end;
  }
  return blanks;
}

}  // namespace qverify::generators
