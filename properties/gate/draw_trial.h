#pragma once

#include <optional>

#include "core/operator.h"
#include "core/profile.h"
#include "properties/generators/generate.h"
#include "properties/judge/trial.h"

namespace qverify {

// A generated case that meets the wishes. For an outside implementation, its every output is
// defined. Absent if none was found.
std::optional<Trial> DrawTrial(const Operator& op, const ProfilePtr& profile, const Wishes& wishes,
                               bool for_outside, Dice& dice);

// A trial of a case that was made from another. Absent if it lies outside the subset, or if for an
// outside implementation, some of its outputs are undefined and `may_mend` does not cure that.
std::optional<Trial> TrialOf(std::optional<Case> input, const ProfilePtr& profile,
                             const Subset& subset, bool for_outside, bool may_mend = true);

// The same trial, with the witnesses of its bounds in x. It stays as it is if that would leave the
// subset, or leave an outside implementation's outputs undefined.
Trial AtItsBounds(const Trial& trial, const Subset& subset, bool for_outside, Dice& dice);

}  // namespace qverify
