// What an outside implementation is given for a case.

#pragma once

#include <cstdint>
#include <vector>

#include "core/case.h"
#include "core/formats/wire.h"
#include "core/profile.h"

namespace qverify::hosts {

// Without its id. A zero point that the case leaves out is spelled out, unless the profile would
// then choose another rule.
Question Pose(const Case& input, const Profile& profile);

// The same for an invalid case, as far as can be, so that nothing marks it as one.
Question PoseInvalid(const CaseData& invalid, const Profile& profile);

// The inputs that qverify.h promises.
Tensors PluginInputs(const Case& input, const Tensors& derived);

// The `ints` and `real` of a qv_attr.
std::vector<int64_t> PluginInts(const Attr& attr);
double PluginReal(const Attr& attr);

}  // namespace qverify::hosts
