// The family of operators with weights.
#pragma once

#include <optional>

#include "core/arithmetic.h"
#include "core/operators/parts.h"

namespace qverify {

// What the operators with weights share. Each output is a sum of (x - zx) * (w - zw) and a bias,
// which is then rescaled and clamped. They differ only in which terms an output has.
struct WeightedOp {
  using Arithmetic = ConvArithmetic;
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
};

KnobTable TableOf(ConvArithmetic& a);

}  // namespace qverify
