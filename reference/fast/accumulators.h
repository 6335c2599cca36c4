#pragma once

#include <cstdint>
#include <vector>

#include "core/operations.h"

namespace qverify::reference {

// The exact sums of a convolution, without bias, in the order of its output.
std::vector<int64_t> Accumulators(const TransposedConvOp& op);

// The same for any operator with weights.
std::vector<int64_t> Accumulators(const Operation& weighted);

}  // namespace qverify::reference
