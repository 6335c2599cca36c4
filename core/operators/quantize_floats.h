// The formats of quantize and dequantize whose codes are small floats.
#pragma once

#include <optional>

#include "core/operators/parts.h"
#include "core/small_float_arithmetic.h"

namespace qverify {

class Validator;

// y = x / scale, rounded to a small float.
struct ToSmallFloats {
  explicit ToSmallFloats(Validator& in);
  Members members();

  Tensor x;
  Tensor scale;
  DType output;
  std::optional<Tensor> zero_point;
  Placement placement;
  bool saturates;  // Always, if the type has no NaN.
};

struct FloatQuantizeOp : ToSmallFloats {
  using Arithmetic = FloatQuantizeArithmetic;
};

// To float8_e8m0fnu. It has no zero point.
struct PowerQuantizeOp : ToSmallFloats {
  using Arithmetic = PowerQuantizeArithmetic;
};

// y = x * scale * tensor_scale.
struct FloatDequantizeOp {
  using Arithmetic = FloatDequantizeArithmetic;
  Members members();

  Tensor x;
  Tensor scale;
  std::optional<Tensor> zero_point;
  std::optional<Tensor> tensor_scale;
  Placement placement;
  DType output = DType::kFloat32;
};

KnobTable TableOf(FloatQuantizeArithmetic& a);
KnobTable TableOf(PowerQuantizeArithmetic& a);
KnobTable TableOf(FloatDequantizeArithmetic& a);

}  // namespace qverify
