#pragma once

#include <memory>
#include <utility>
#include <variant>

#include "core/dtype.h"
#include "core/small_float_arithmetic.h"
#include "optimized/kernels/layout.h"
#include "optimized/kernels/status.h"
#include "optimized/kernels/target.h"
#include "optimized/kernels/threads.h"
#include "optimized/kernels/view.h"

namespace qverify::kernels {

struct BlockQuantizeSpec {
  Layout layout;  // Per block.
  DType input = DType::kFloat32;
  DType output = DType::kFloat4E2M1Fn;
  float tensor_scale = 1;  // Only NVFP4 has one.
  // Its type gives that of the scales: float8_e8m0fnu, float8_e4m3fn or float16.
  std::variant<MxArithmetic, Nvfp4Arithmetic, IntegerBlocksArithmetic> arithmetic;
};

// A scale for each block, from its largest magnitude, and a code in a byte of its own for each
// element. It is fastest on whole blocks of 16, 32, ... 512 along the last axis.
class BlockQuantizer {
 public:
  static Result<BlockQuantizer> Create(const BlockQuantizeSpec& spec,
                                       Target target = Target::Best());

  // Allocates nothing, and may be called from several threads at once. No two arrays may overlap.
  Status Run(ConstView x, MutableView y, MutableView scales, Threads* threads = nullptr) const;

 private:
  struct Plan;
  explicit BlockQuantizer(std::shared_ptr<const Plan> plan) : plan_(std::move(plan)) {}

  std::shared_ptr<const Plan> plan_;
};

}  // namespace qverify::kernels
