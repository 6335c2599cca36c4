// The sum, the difference and the product of two tensors of codes, broadcast as in NumPy.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <utility>

#include "optimized/kernels/codes_layer.h"

namespace qverify::kernels {

struct BinaryParams {
  struct Operand {
    Quantization codes;
    std::span<const int64_t> shape;
  };

  IntRange range() const { return output_range.value_or(RangeOf(output.dtype)); }

  std::array<Operand, 2> operands;
  Quantization output;
  std::optional<IntRange> output_range;  // Clamps to part of the type.
};

class BinaryLayer {
 public:
  // These decline the exact form, a sum's kSeparate, and loops whose results depend on an element's
  // position.
  static Result<BinaryLayer> PrepareAdd(const BinaryParams& params, const AddArithmetic& arithmetic,
                                        Target target = Target::Best());
  static Result<BinaryLayer> PrepareSub(const BinaryParams& params, const AddArithmetic& arithmetic,
                                        Target target = Target::Best());
  static Result<BinaryLayer> PrepareMul(const BinaryParams& params, const MulArithmetic& arithmetic,
                                        Target target = Target::Best());

  struct Plan;
  explicit BinaryLayer(std::shared_ptr<const Plan> plan) : plan_(std::move(plan)) {}

  // Allocates nothing, and may be called from several threads at once. The buffers may have any
  // alignment. y must not overlap the others.
  Status Run(ConstView a, ConstView b, MutableView y, Threads* threads = nullptr) const;

 private:
  std::shared_ptr<const Plan> plan_;
};

}  // namespace qverify::kernels
