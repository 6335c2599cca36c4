// The sum, the difference and the product of two tensors of codes, which are broadcast as in NumPy.

#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include "core/layer_arithmetic.h"
#include "core/operators/on_codes.h"
#include "core/operators/parts.h"

namespace qverify {

std::string_view Conflict(const AddArithmetic& a);
KnobTable TableOf(AddArithmetic& a);

std::string_view Conflict(const MulArithmetic& a);
KnobTable TableOf(MulArithmetic& a);

struct BinaryOp {
  Members members();

  // The parameters are scalars.
  struct Operand {
    Tensor codes;
    Tensor scale;
    Tensor zero_point;
  };

  // The element of an operand that goes into element `index` of the output.
  size_t IndexIn(const Operand& operand, size_t index) const {
    return BroadcastSource(operand.codes.shape(), shape, index);
  }

  std::array<Operand, 2> operands;
  Tensor output_scale;
  Tensor output_zero_point;
  Codes output;
  Shape shape;  // Of the output.
};

struct AddOp : BinaryOp {
  using Arithmetic = AddArithmetic;
  static Operator Record();
};

struct SubOp : BinaryOp {
  using Arithmetic = AddArithmetic;
  static Operator Record();
};

struct MulOp : BinaryOp {
  using Arithmetic = MulArithmetic;
  static Operator Record();
};

}  // namespace qverify
