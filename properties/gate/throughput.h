#pragma once

#include <optional>

#include "core/case.h"
#include "core/implementation.h"
#include "core/profile.h"
#include "core/report/comparison.h"

namespace qverify {

// The rate of the fastest of a few runs. Absent if the implementation gives no outputs.
std::optional<Throughput> MeasureThroughput(const Implementation& implementation, const Case& input,
                                            const Profile& profile);

}  // namespace qverify
