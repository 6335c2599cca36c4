// Vouches for a workload's outputs, so that no wrong kernel is timed.
#pragma once

#include "bench/suite.h"
#include "core/profile.h"
#include "core/tensor.h"
#include "properties/judge/judge.h"

namespace qverify::bench::internal {

// Needs the repeated rows of each output to be the same, and judges the rest by the reference. A
// sum must be that of one stretch, times their number.
Judgement CheckOutputs(const Workload& workload, const Profile& profile, const Tensors& outputs);

}  // namespace qverify::bench::internal
