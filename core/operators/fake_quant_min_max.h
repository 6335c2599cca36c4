// Rounds reals to a grid that is given by its two ends; and the gradient of that.
#pragma once

#include "core/arithmetic.h"
#include "core/operators/parts.h"

namespace qverify {

struct MinMaxOp {
  using Arithmetic = MinMaxArithmetic;
  static Operator Record();
  Members members();

  Tensor x;
  Tensor min;
  Tensor max;
  Placement placement;
  IntRange levels;
  bool vars = false;  // The bounds are variables, which have gradients.
};

struct MinMaxGradOp {
  using Arithmetic = MinMaxGradArithmetic;
  static Operator Record();
  Members members();

  MinMaxOp forward;
  Tensor gradients;
};

KnobTable TableOf(MinMaxArithmetic& a);
KnobTable TableOf(MinMaxGradArithmetic& a);

}  // namespace qverify
