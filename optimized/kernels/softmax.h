// The layers that weigh the codes of each row against one another.
#pragma once

#include <cstddef>

#include "optimized/kernels/codes_layer.h"

namespace qverify::kernels {

// Declines the forms kExact, kUInt16, kPolynomial, kRaisedFloat64 and kShifts, and kRaised with a
// beta other than 1.
Result<CodesLayer> PrepareSoftmax(const CodesParams& params, size_t rows, size_t length, float beta,
                                  const SoftmaxArithmetic& arithmetic,
                                  Target target = Target::Best());

// The place of the first greatest code in each row, as int32 or int64.
Result<CodesLayer> PrepareArgMax(DType input, DType output, size_t rows, size_t length,
                                 Target target = Target::Best());

}  // namespace qverify::kernels
