#pragma once

#include <memory>

#include "core/implementation.h"

namespace qverify::proof {

// The implementation's own Repeater, or else one that sends it a whole case each time. It refers to
// the implementation and the profile.
std::unique_ptr<Repeater> RepeaterOf(const Implementation& implementation, const Case& input,
                                     const Profile& profile);

}  // namespace qverify::proof
