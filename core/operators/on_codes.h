// The family of operators that take one tensor of codes to another, each with one scale and one
// zero point.

#pragma once

#include <vector>

#include "core/layer_arithmetic.h"
#include "core/operators/parts.h"

namespace qverify {

class Validator;
struct Knob;

Knob KnobOf(ZeroPointStep& member);

Knob KnobOf(Dequantizing& member);

Knob KnobOf(Quantizing& member);

struct CodesOp {
  Members members();
  // Whether the input and the output have one type, one scale and one zero point.
  bool has_same_parameters() const;

  Tensor x;
  Tensor input_scale;
  Tensor input_zero_point;
  Tensor output_scale;
  Tensor output_zero_point;
  Codes output;
};

// Reads all of the above, and adds the family's facts but for "elements".
void ReadCodes(Validator& in, CodesOp& op);

void AddCodesOutput(Validator& in, const CodesOp& op, const Shape& shape);

// The parameters with which codes of a type cover the reals from 0 to 1, or from -1 to 1.
struct UnitRange {
  UnitRange(DType dtype, bool has_negatives);
  bool IsOutputOf(const CodesOp& op) const;

  double scale;
  int64_t zero_point;
};

// Each ratio is m * 2^shift, with 1/2 <= |m| < 1. Runtimes choose a kernel by the shifts. This adds
// the largest to either side, as the facts "left_shift" and "right_shift".
void AddShiftFacts(Validator& in, const std::vector<float>& ratios);

}  // namespace qverify
