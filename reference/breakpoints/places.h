// A profile's arithmetic may depend on the length of a tensor, and on the place within it.

#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "core/numbers/scalar_function.h"
#include "core/profile.h"

namespace qverify::reference {

// Tensor lengths, in ascending order, such that each rule of these profiles applies at one of them,
// and each vector body and each tail occurs.
std::vector<int64_t> TellingLengths(const ScalarFunction& function,
                                    std::span<const Profile* const> profiles);

}  // namespace qverify::reference
