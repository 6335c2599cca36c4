// The family of operators with weights.
#pragma once

#include <optional>

#include "core/arithmetic.h"
#include "core/operators/parts.h"

namespace qverify {

class Validator;

// The choices of every operator with weights but the transposed convolution.
struct WeightedArithmetic : ConvArithmetic {
  // x86 without VNNI multiplies uint8 by int8 codes as they are stored, and saturates the sum of
  // each two products to int16. Padding counts as the zero point. Other types are not affected.
  enum class Pairs : uint8_t { kExact, kSaturated };
  // Of v * multiplier, before the last step rounds it.
  enum class Precision : uint8_t { kExact, kFloat64 };

  // How the pipelines with a float bias b bring it to the unit p of the sums.
  enum class Bias : uint8_t { kReciprocal, kDivided };  // By f(1 / p), or f(b / p).

  Pairs pairs{};
  Precision precision{};
  Bias bias{};

  bool operator==(const WeightedArithmetic&) const = default;
};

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
