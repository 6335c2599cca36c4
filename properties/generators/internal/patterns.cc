#include "properties/generators/internal/patterns.h"
#include <algorithm>
#include "core/operator.h"
#include "properties/generators/internal/outline.h"
#include "properties/generators/internal/tensor_edits.h"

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

CaseData WithFewDistinctElements(Dice& dice, const Case& outline, CaseData data) {
  constexpr size_t kFewestElements = 10000;
  constexpr size_t kEntriesKept = 64;
  constexpr size_t kElementsKept = 1024;
  const Shape& shape = outline.outputs().front().shape;
  if (!outline.is_elementwise() || ElementCount(shape) < kFewestElements) return data;
  const std::vector<size_t> entries = ParameterEntries(shape, outline.placement());
  const size_t entry_count = std::ranges::max(entries) + 1;
  std::vector<std::vector<size_t>> pools(std::min(entry_count, kEntriesKept));
  for (size_t i = 0; i < entries.size(); ++i) {
    if (entries[i] < pools.size() && pools[entries[i]].size() < kElementsKept / pools.size())
      pools[entries[i]].push_back(i);
  }
  Dice places = dice.Fork();
  std::vector<size_t> entry_donors(entry_count);
  for (size_t entry = 0; entry < entry_count; ++entry)
    entry_donors[entry] = entry < pools.size() ? entry : places.Index(pools.size());
  std::vector<size_t> donors(entries.size());
  for (size_t i = 0; i < donors.size(); ++i) {
    const std::vector<size_t>& pool = pools[entry_donors[entries[i]]];
    donors[i] = pool[places.Index(pool.size())];
  }
  // Gradients are drawn to give exact sums, so they stay unless each sum has one term.
  for (auto& [name, tensor] : data.inputs) {
    const InputSpec& spec = outline.op().InputNamed(name);
    if (spec.is_data() || (spec.lies_along_data() && entry_count == entries.size()))
      tensor = Taken(tensor, donors);
    if (!spec.lies_along_data() && tensor.rank() > 0) tensor = Taken(tensor, entry_donors);
  }
  return data;
}

}  // namespace qverify::generators
