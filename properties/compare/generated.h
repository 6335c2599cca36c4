#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "core/operator.h"
#include "properties/compare/comparer.h"

namespace qverify::compare {

inline constexpr size_t kDefaultCases = 1000;

// Gives the comparer cases that every side takes and defines, aimed at each side's arithmetic in
// turn. `common` is the profile of the sides that have none of their own.
void RunGenerated(const Operator& op, const std::vector<Subject>& sides, const ProfilePtr& common,
                  uint64_t seed, size_t cases, Comparer& comparer);

}  // namespace qverify::compare
