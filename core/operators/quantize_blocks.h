// From reals to codes and a scale for each block, which comes from the block's largest magnitude:
// x is about y * scale * tensor_scale. The type of the scales tells the three formats apart.
#pragma once

#include <optional>
#include <vector>

#include "core/operators/parts.h"
#include "core/small_float_arithmetic.h"

namespace qverify {

struct BlocksOp {
  Members members();

  Tensor x;
  std::optional<Tensor> tensor_scale;  // Only in NVFP4.
  Placement placement;
  DType output = DType::kFloat4E2M1Fn;
  // Only a misreading has these: what a faulty kernel takes for the peak of each block.
  std::vector<double> peaks;
};

// Small floats under float8_e8m0fnu.
struct MxOp : BlocksOp {
  using Arithmetic = MxArithmetic;
  static Operator Record();
};

// Small floats under float8_e4m3fn.
struct Nvfp4Op : BlocksOp {
  using Arithmetic = Nvfp4Arithmetic;
};

// int8 or int4 under float16.
struct IntegerBlocksOp : BlocksOp {
  using Arithmetic = IntegerBlocksArithmetic;
};

KnobTable TableOf(MxArithmetic& a);
KnobTable TableOf(Nvfp4Arithmetic& a);
KnobTable TableOf(IntegerBlocksArithmetic& a);

}  // namespace qverify
