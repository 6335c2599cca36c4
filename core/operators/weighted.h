// The family of operators with weights.
#pragma once

#include <optional>

#include "core/layer_arithmetic.h"
#include "core/operators/parts.h"

namespace qverify {

class Validator;

std::string_view Conflict(const WeightedArithmetic& a);
KnobTable TableOf(WeightedArithmetic& a);

// What the operators with weights share. Each output is a sum of (x - zx) * (w - zw) and a bias,
// which is then rescaled and clamped. They differ only in which terms an output has.
struct WeightedOp {
  using Arithmetic = WeightedArithmetic;
  Members members();
  Tensor x;
  Tensor w;
  Tensor input_zero_point;
  Tensor kernel_zero_point;
  std::optional<Tensor> bias;
  std::optional<Rescaling> rescaling;  // Absent for raw accumulators.
  Codes output;
  int64_t output_channels = 1;  // Of all groups.
  int64_t terms = 1;            // The most that one output has.
  // A diagnosis may put these in the place of the sums of x and w, one for each output.
  std::vector<int64_t> misread_sums;
};

KnobTable TableOf(ConvArithmetic& a);

// Reads the parameters, and adds the output and the family's facts. It needs x, w and the counts.
void FinishWeighted(Validator& in, const Shape& output, size_t channel_axis, WeightedOp& op);

inline bool SaturatesPairs(const WeightedOp& op, const WeightedArithmetic& arithmetic) {
  return arithmetic.pairs == WeightedArithmetic::Pairs::kSaturated &&
         op.x.dtype() == DType::kUInt8 && op.w.dtype() == DType::kInt8;
}

}  // namespace qverify
