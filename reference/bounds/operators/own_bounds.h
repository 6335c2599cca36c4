// The bounds of the operators that have sums.

#pragma once

#include <cstdint>
#include <optional>

#include "core/case.h"
#include "core/profile.h"
#include "core/report/bounds.h"

namespace qverify::reference {

// Throws NoBounds.
void AddWeightedBounds(const Case& input, const Profile& profile, const Profile* other,
                       LayerBounds& layer);

// The case with data that reaches one of its accumulators' bounds, which `pick` chooses.
Case WithExtremeSum(const Case& input, uint64_t pick);

// The range of the sum of stored codes behind a mean. Nothing for another operator.
void AddSumBounds(const Case& input, const Profile& profile, LayerBounds& layer);

}  // namespace qverify::reference
