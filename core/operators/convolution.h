// The convolutions. In an ordinary one each output gathers a window of the input. In the transposed
// one each input pixel adds a copy of the kernel to the output.

#pragma once

#include <string>

#include "core/operators/weighted.h"
#include "core/operators/window.h"

namespace qverify {

struct ConvOp : WeightedOp, Windows {
  bool is_forward() const { return height.is_forward; }
  int64_t group_inputs() const { return input_channels / groups; }
  int64_t group_outputs() const { return output_channels / groups; }

  int64_t groups = 1;
  // An order of the letters "OIHW". I counts within a group and O across them all, or for a
  // transposed convolution the reverse.
  std::string kernel_layout;
};

struct TransposedConvOp : ConvOp {
  using Arithmetic = ConvArithmetic;
  static Operator Record();
};

struct PlainConvOp : ConvOp {
  static Operator Record();
};

// Each input channel is a group.
struct DepthwiseConvOp : ConvOp {
  static Operator Record();
};

}  // namespace qverify
