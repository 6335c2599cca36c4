#pragma once

#include <cstddef>
#include <cstdint>

#include "core/arithmetic.h"
#include "core/dtype.h"
#include "optimized/kernels/internal/wide_stages.h"

namespace qverify::kernels::internal {

// The code of one lane under Steps::kSingle, given that it is among `candidates`. This is for the
// lanes that lie too near a rounding boundary for doubles to tell. Needs finite parameters.
int64_t ExactCode(Rounding rounding, const RequantizeLanes& lanes, size_t lane, int64_t x,
                  IntRange candidates);

}  // namespace qverify::kernels::internal
