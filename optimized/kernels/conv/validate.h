#pragma once

#include "optimized/kernels/conv/axis.h"
#include "optimized/kernels/status.h"

namespace qverify::kernels::internal::conv {

// If this passes, no index or sum of the layer can overflow int64.
Status Validate(const ConvParams& params, Direction direction);

}  // namespace qverify::kernels::internal::conv
