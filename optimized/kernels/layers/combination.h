// The constants of a sum or a product, from its scales and its arithmetic.
#pragma once

#include "optimized/kernels/binary.h"
#include "optimized/kernels/layers/stages.h"

namespace qverify::kernels::internal {

// Both need valid parameters. `sign` is that of the second term. The fused form rounds the term of
// the operand `last` last, and takes that as its first operand.
Result<Combination> SumOf(const BinaryParams& params, const AddArithmetic& arithmetic, int sign,
                          size_t last);
Result<Combination> ProductOf(const BinaryParams& params, const MulArithmetic& arithmetic);

}  // namespace qverify::kernels::internal
