// The quantized transposed convolution. For each input channel i of the group of output channel o,
//   y[n, o, h * stride + kh * dilation - pad_begin, ...] +=
//       (x[n, i, h, w] - input_zero_point) * (weights[i, o, kh, kw] - kernel_zero_point[o]),
// starting from the bias.
#pragma once

#include "optimized/kernels/conv_layer.h"

namespace qverify::kernels {

class Conv2dTranspose : public ConvLayer {
 public:
  static Result<Conv2dTranspose> Prepare(const ConvParams& params, Target target = Target::Best());
};

}  // namespace qverify::kernels
