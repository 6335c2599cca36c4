#ifndef QVERIFY_OPTIMIZED_KERNELS_CONV_VALIDATE_H_
#define QVERIFY_OPTIMIZED_KERNELS_CONV_VALIDATE_H_

#include "optimized/kernels/conv2d_transpose.h"
#include "optimized/kernels/status.h"

namespace qverify::kernels::internal::conv {

// If this passes, no index or sum of the layer can overflow int64.
Status Validate(const ConvParams& params);

}  // namespace qverify::kernels::internal::conv

#endif  // QVERIFY_OPTIMIZED_KERNELS_CONV_VALIDATE_H_
