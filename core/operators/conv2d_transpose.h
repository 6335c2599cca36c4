// The transposed convolution, in which each input pixel adds a copy of the kernel to the output.
#pragma once

#include <string>

#include "core/operators/weighted.h"

namespace qverify {

// The height or the width of a transposed convolution.
struct ConvExtent {
  int64_t input = 1;
  int64_t kernel = 1;
  int64_t output = 1;
  int64_t stride = 1;
  int64_t dilation = 1;
  int64_t pad_begin = 0;
  int64_t pad_end = 0;
  int64_t output_padding = 0;
};

struct TransposedConvOp : WeightedOp {
  static Operator Record();

  int64_t batch = 1;
  int64_t input_channels = 1;  // Of all groups.
  int64_t groups = 1;
  ConvExtent height;
  ConvExtent width;
  std::string data_layout;    // "NCHW" or "NHWC".
  std::string out_layout;     // "NCHW" or "NHWC".
  std::string kernel_layout;  // An order of the letters "IOHW".
};

}  // namespace qverify
