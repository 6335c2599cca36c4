// Bounds over all inputs, for a case's parameters and weights. docs/bounds.md derives each.

#pragma once

#include <cstdint>
#include <optional>

#include "core/profile.h"
#include "core/report/bounds.h"

namespace qverify::reference {

// With `other`, also the largest difference between the two profiles.
LayerBounds BoundsOf(const Case& input, const Profile& profile, const Profile* other = nullptr);

// The same case, with witnesses of its bounds in x. `pick` chooses among them. Absent where there
// are none, or finding them would be slow.
std::optional<Case> WithWitnesses(const Case& input, const Profile& profile, uint64_t pick);

}  // namespace qverify::reference
