#pragma once

#include <optional>

#include "core/case.h"
#include "core/expectation.h"

namespace qverify {

// The case, with the data and parameters behind each undefined output replaced by those of a
// defined one. The result is often wholly defined, but need not be. Absent if nothing is defined.
std::optional<Case> Mended(const Case& input, const Expectation& expectation);

}  // namespace qverify
