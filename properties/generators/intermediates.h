// Aims the steps inside an arithmetic, and not only its inputs and results, at the ends of the
// types in which a kernel may hold them.

#pragma once

#include <optional>

#include "core/case.h"
#include "core/profile.h"
#include "properties/generators/dice.h"

namespace qverify {

// The same case, but for some elements of its data or its bias, and perhaps the scale of its data.
// For each of those elements, one step of the reference's working lies next to an end of an 8-bit,
// 16-bit or 32-bit type, or to 2^24. Absent if the case has no such input, or the profile no rule.
std::optional<Case> WithStepsAtEdges(const Case& input, const Profile& profile, Dice& dice);

}  // namespace qverify
