// The second half of every operator with weights: from a sum, by way of the bias, the rescaling,
// the zero point and the clamp, to an output's code.

#pragma once

#include <optional>
#include <string_view>

#include "core/operations.h"
#include "reference/error_terms.h"
#include "reference/operators/rescaler.h"
#include "reference/steps.h"

namespace qverify::reference {

bool HasRealBias(const WeightedOp& op);
Real Bias(const WeightedOp& op, size_t channel);

// `a` is an exact sum, without the bias. It refers to the operation, which must have a rescaling.
class OutputStage {
 public:
  OutputStage(const WeightedOp& op, const WeightedArithmetic& arithmetic);

  std::string_view Refusal() const;

  // For any pipeline but kFloat.
  Real Code(const Real& a, size_t channel, Steps& steps);

  // For kFloat, whose `sum` is in real units.
  void NoteScales(size_t channel, Steps& steps) const;
  Real RealBias(size_t channel, Steps& steps) const;
  Real QuantizedSum(const Real& sum, const Real& b, Steps& steps) const;

  // The real-number level of a sum of 0.
  Real RealOffset(size_t channel) const { return BiasInSteps(channel) + ZeroPoint(); }
  // In steps, and clamped.
  Real RealResult(const Real& a, size_t channel) const;

  // `largest_sum` bounds |a|, or under kFloat the sum of its terms' magnitudes.
  std::optional<ErrorSources> ErrorBound(size_t channel, const Real& largest_sum);

 private:
  Real ZeroPoint() const { return ValueAt(rescaling_.output_zero_point, 0); }
  Real InputScale() const { return ValueAt(scales_->input, 0); }
  Real KernelScale(size_t channel) const;
  Real OutputScale() const { return ValueAt(scales_->output, 0); }
  Real Product(size_t channel) const { return F32(InputScale() * KernelScale(channel)); }
  Real BiasInSteps(size_t channel) const;

  const Rescaler& RescalerOf(size_t channel, Steps& steps);
  Real RequantizedLevel(const Real& a, size_t channel, Steps& steps);
  Real IntegerBias(size_t channel, Steps& steps) const;
  Real RealSum(const Real& a, size_t channel, Steps& steps) const;
  Real DequantizedSumLevel(const Real& a, size_t channel, Steps& steps) const;

  const WeightedOp& op_;
  WeightedArithmetic arithmetic_;
  const Rescaling& rescaling_;
  const ScaleRatio* scales_;  // Null for a multiplier and shift.
  RatioCheck ratio_check_;
  std::vector<size_t> alike_channels_;
  PerEntry<Rescaler> rescalers_;
};

}  // namespace qverify::reference
