// Products of matrices. Each output is the sum over a row of x and a column of weights.

#pragma once

#include "core/operators/weighted.h"

namespace qverify {

struct DenseOp : WeightedOp {
  int64_t rows = 1;  // Of one matrix of x.
  // The axes before the matrices: of x, of w, and of the output.
  Shape x_batch;
  Shape w_batch;
  Shape batch;
  size_t weights_channel_axis = 0;  // The axis of w that counts the output channels.
};

// x is [..., K] and w is [O, K].
struct FullyConnectedOp : DenseOp {
  static Operator Record();
};

// x is [..., M, K] and w is [..., K, N]. The leading axes are broadcast.
struct MatMulOp : DenseOp {
  static Operator Record();
};

}  // namespace qverify
