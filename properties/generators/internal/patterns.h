#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "core/case.h"
#include "properties/generators/dice.h"

namespace qverify::generators {

// The places that a pattern blanks, or none most of the time. Kernels have short cuts for zeros,
// for constant data and for equal parameters, which independent draws never take. `groups` gives
// each place its channel.
std::vector<bool> DrawBlanks(Dice& dice, std::span<const size_t> groups);

// Now and then makes some of the values equal to the first: all, all but one, or only the last.
template <class T>
void RepeatAtTimes(Dice& dice, std::vector<T>& values) {
  if (values.size() < 2 || !dice.Chance(1, 12)) return;
  const size_t odd_one = dice.Chance(1, 2) ? dice.Index(values.size()) : 0;
  const size_t begin = dice.Chance(1, 4) ? values.size() - 1 : 1;
  for (size_t i = begin; i < values.size(); ++i) {
    if (i != odd_one) values[i] = values.front();
  }
}

// A large elementwise case is there for its size. This scatters about a thousand of its elements,
// with their parameters, over all its places, so that the reference has only those to work out.
// The order is random, so an index that wraps around still finds another value.
CaseData WithFewDistinctElements(Dice& dice, const Case& outline, CaseData data);

}  // namespace qverify::generators
