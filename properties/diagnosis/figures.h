// The data behind the drawings of a counterexample.
#pragma once

#include <functional>
#include <optional>
#include <utility>
#include <vector>

#include "core/report/report.h"
#include "properties/judge/observation.h"

namespace qverify::diagnosis {

// Absent unless the first output has wrong elements.
std::optional<MismatchMap> MapOf(const Observation& failure);

// The expected and the actual outputs of a case. Absent if either is unknown.
using AskBoth = std::function<std::optional<std::pair<Tensors, Tensors>>(const Case&)>;

inline constexpr int64_t kStairsToEachSide = 8;

// Both outputs as the first wrong element's input moves through its neighbours. Empty unless the
// operator is elementwise.
std::vector<NearbyInput> StairsOf(const Counterexample& found, const AskBoth& ask);

}  // namespace qverify::diagnosis
