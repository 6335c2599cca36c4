// The kernels are fastest with the channels last, so a network of NCHW layers is run that way.
#pragma once

#include <optional>

#include "core/case.h"
#include "core/profile.h"

namespace qverify::bench {

// The case with an NHWC output, and with NHWC data if `has_such_data`. Nothing if that gains
// nothing, or if the profile would then choose another arithmetic.
std::optional<Case> ChannelsLast(const Case& input, const Profile& profile, bool has_such_data);

}  // namespace qverify::bench
