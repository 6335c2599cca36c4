#pragma once

#include "optimized/kernels/conv2d_transpose.h"
#include "optimized/kernels/status.h"

namespace qverify::kernels::internal::conv {

// If this passes, no index or sum of the layer can overflow int64.
Status Validate(const ConvParams& params);

}  // namespace qverify::kernels::internal::conv
