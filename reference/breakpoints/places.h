// A profile's arithmetic may depend on the length of a tensor, and on the place within it.

#ifndef QVERIFY_REFERENCE_BREAKPOINTS_PLACES_H_
#define QVERIFY_REFERENCE_BREAKPOINTS_PLACES_H_

#include <cstdint>
#include <span>
#include <vector>

#include "core/profile.h"
#include "core/scalar_function.h"

namespace qverify::reference {

// Ascending lengths that between them meet each rule of these profiles, and each body and its tail.
std::vector<int64_t> TellingLengths(const ScalarFunction& function,
                                    std::span<const Profile* const> profiles);

}  // namespace qverify::reference

#endif  // QVERIFY_REFERENCE_BREAKPOINTS_PLACES_H_
