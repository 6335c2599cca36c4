#ifndef QVERIFY_PROPERTIES_THROUGHPUT_H_
#define QVERIFY_PROPERTIES_THROUGHPUT_H_

#include <optional>

#include "core/case.h"
#include "core/comparison.h"
#include "core/implementation.h"
#include "core/profile.h"

namespace qverify {

// The rate of the fastest of a few runs. Absent if the implementation gives no outputs.
std::optional<Throughput> MeasureThroughput(const Implementation& implementation, const Case& input,
                                            const Profile& profile);

}  // namespace qverify

#endif  // QVERIFY_PROPERTIES_THROUGHPUT_H_
