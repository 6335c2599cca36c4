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

// The same trial, with the witnesses of its bounds in x. It stays as it is if that would leave the
// subset, or leave an outside implementation's outputs undefined.
Trial AtItsBounds(Trial trial, const Subset& subset, bool for_outside, Dice& dice);

}  // namespace qverify
