// Rounds reals to a grid that is given by a scale and a zero point; and the gradient of that.
#pragma once

#include "core/arithmetic.h"
#include "core/operators/parts.h"

namespace qverify {

struct FakeQuantOp {
  using Arithmetic = FakeQuantArithmetic;
  static Operator Record();
  Members members();

  Tensor x;
  Tensor scale;
  Tensor zero_point;
  Placement placement;
  IntRange levels;
  bool learnable = false;
};

struct FakeQuantGradOp {
  using Arithmetic = FakeQuantArithmetic;
  static Operator Record();
  Members members();

  FakeQuantOp forward;
  Tensor gradients;
  Tensor grad_factor;
};

KnobTable TableOf(FakeQuantArithmetic& a);

}  // namespace qverify
