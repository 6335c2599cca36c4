// From reals to codes: y = clamp(round(x / scale) + zero_point).
#pragma once

#include "core/arithmetic.h"
#include "core/operators/parts.h"

namespace qverify {

struct QuantizeOp {
  using Arithmetic = QuantizeArithmetic;
  static Operator Record();
  Members members();

  Tensor x;
  Tensor scale;
  Tensor zero_point;
  Placement placement;
  Codes output;
};

KnobTable TableOf(QuantizeArithmetic& a);

}  // namespace qverify
