// From codes to codes: y = clamp(round((x - zx) * input_scale / output_scale) + zy).
#pragma once

#include "core/arithmetic.h"
#include "core/operators/parts.h"

namespace qverify {

struct RequantizeOp {
  using Arithmetic = RequantizeArithmetic;
  static Operator Record();
  Members members();

  Tensor x;
  Tensor input_zero_point;
  Rescaling rescaling;
  Placement placement;
  Codes output;
};

KnobTable TableOf(RequantizeArithmetic& a);

}  // namespace qverify
