// The quantized convolution. For each input channel i of the group of output channel o,
//   y[n, o, h, w] += (x[n, i, h * stride + kh * dilation - pad_begin, ...] - input_zero_point) *
//                    (weights[o, i, kh, kw] - kernel_zero_point[o]),
// starting from the bias. A depthwise layer has a group for each input channel. A dense layer has
// an image of one pixel for each row of x, and the kernel layout "OHWI", or "IHWO" for x * weights.
#pragma once

#include "optimized/kernels/conv_layer.h"

namespace qverify::kernels {

class Conv2d : public ConvLayer {
 public:
  // It takes no output_padding.
  static Result<Conv2d> Prepare(const ConvParams& params, Target target = Target::Best());
};

}  // namespace qverify::kernels
