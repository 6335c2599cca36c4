// Cases aimed at where kernels break. docs/generators.md lists the aims.
#pragma once

#include <cstdint>
#include <optional>

#include "core/case.h"
#include "core/guard.h"
#include "core/operator.h"
#include "core/profile.h"
#include "properties/generators/dice.h"

namespace qverify {

// One dimension of a case, whose others are then kept small.
struct PlannedSize {
  std::string_view trait;  // Empty for none.
  int64_t value = 0;
};

// Conditions on the traits of a case.
struct Wishes {
  Subset subset;        // It must lie in this.
  Condition preferred;  // It should meet as much of this as it can. Each guard names one value.
  int attempts = 4000;  // How many outlines may be drawn in vain.
  PlannedSize size;
};

// Absent if no case in the subset was found.
std::optional<Case> Generate(const Operator& op, const Profile& profile, const Wishes& wishes,
                             Dice& dice);

// Always valid. If the profile has rules for the operator, then nearly always one of them applies
// and leaves most of the outputs defined.
Case Generate(const Operator& op, const Profile& profile, Dice& dice);

// Case number `index` of a seed: the same on every machine, in whatever order cases are asked for.
Case Generate(const Operator& op, const Profile& profile, uint64_t seed, uint64_t index);

}  // namespace qverify
