// Loops that do only what bounds a kernel's speed.
#pragma once

#include <cstdint>

#include "core/support/timing.h"
#include "optimized/kernels/target.h"
#include "optimized/prepared_call.h"

namespace qverify::bench::internal {

// This many multiply-adds of bytes, on registers alone, with the target's fastest exact
// instructions.
Contender DotProductPeak(int64_t products, kernels::Target target);

// Reads the inputs of an elementwise kernel and writes its first output, past the cache where the
// kernel does. Needs a multiple of 256 elements, and aligned buffers.
Contender MemoryBound(const optimized::Buffers& buffers, kernels::Target target);

}  // namespace qverify::bench::internal
