// The sizes that every check has, whatever its seed: past each threshold at which a kernel changes
// course or an index overflows, and those of real models.

#pragma once

#include <vector>

#include "core/guard.h"
#include "core/operator.h"
#include "properties/generators/dice.h"
#include "properties/generators/generate.h"

namespace qverify {

// What is asked of one case.
struct SizeToCover {
  Wishes WishesWithin(Subset subset, Dice& dice) const;

  std::string_view trait;
  IntRange sizes;
  Condition preferred;
};

// From the dimensions among the operator's traits.
const std::vector<SizeToCover>& SizePlanOf(const Operator& op);

}  // namespace qverify
