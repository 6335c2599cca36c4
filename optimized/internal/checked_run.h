#pragma once

#include "core/implementation.h"
#include "optimized/kernels/status.h"
#include "optimized/prepared_call.h"

namespace qverify::optimized::internal {

// For a status that is not ok.
Reply ReplyOf(kernels::Status failure);

// Runs the call once in FencedMemory, laid out by a hash of its inputs. It is an error for the
// kernel to write anywhere but to its outputs and its scratch, or for any of its other
// strategies, or a run of a large case on several threads, to give other outputs.
Reply CheckedRun(const PreparedCall& call, bool with_other_strategies = true);

}  // namespace qverify::optimized::internal
