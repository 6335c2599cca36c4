// From codes to reals: y = (x - zero_point) * scale.
#pragma once

#include "core/arithmetic.h"
#include "core/operators/parts.h"

namespace qverify {

struct DequantizeOp {
  using Arithmetic = DequantizeArithmetic;
  static Operator Record();
  Members members();

  Tensor x;
  Tensor scale;
  Tensor zero_point;
  Placement placement;
  DType output = DType::kFloat32;
};

KnobTable TableOf(DequantizeArithmetic& a);

}  // namespace qverify
