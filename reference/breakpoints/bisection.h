// Finds where a function of one integer changes, without visiting what lies between.
//
// That is sound only if two equal Readings imply the same Reading everywhere between them.
// docs/proofs.md shows why they do, between the cuts that the callers make.

#pragma once

#include <cstdint>
#include <functional>
#include <string_view>
#include <vector>

#include "core/numbers/domain.h"
#include "reference/breakpoints/reading.h"

namespace qverify::reference {

class Steps;

// `bits` are those of the output that these steps gave.
Reading ReadingOf(uint64_t bits, const Steps& steps);

using Reader = std::function<Reading(int64_t position)>;

// The runs of equal readings, in order. None spans one of `cuts`, which must ascend from the first
// position to one past the last.
std::vector<Stair> Bisect(const std::vector<int64_t>& cuts, const Reader& read);

// For a function with too many steps to list. Wherever only the bits change, it finds the first run
// and the last, and makes all between them one stair that is `dense`.
std::vector<Stair> BisectCoarsely(const std::vector<int64_t>& cuts, const Reader& read);

}  // namespace qverify::reference
