// The convolution of dequantized operands in float32, as runtimes without an integer kernel do it.

#ifndef QVERIFY_REFERENCE_OPERATORS_CONV_FLOAT_H_
#define QVERIFY_REFERENCE_OPERATORS_CONV_FLOAT_H_

#include <cstddef>
#include <vector>

#include "core/operations.h"
#include "reference/evaluator.h"
#include "reference/float_sum.h"
#include "reference/operators/conv_band.h"

namespace qverify::reference {

// The channels of one chain of fused multiply-adds, under Order::kTapsOfFusedRuns.
inline constexpr size_t kFusedRun = 128;

// It refers to the operation and its scales.
class FloatConvolution {
 public:
  FloatConvolution(const ConvOp& op, const ScaleRatio& scales, ConvArithmetic::Order order);

  // Without the bias.
  Outcome Sum(size_t index, Steps& steps);

 private:
  std::vector<Real> OrderedSums(const Band& band) const;
  std::vector<FloatSum> UnorderedSums(const Band& band) const;

  const ConvOp& op_;
  const ScaleRatio& scales_;
  ConvArithmetic::Order order_;
  Banded<Real> ordered_;
  Banded<FloatSum> unordered_;
};

}  // namespace qverify::reference

#endif  // QVERIFY_REFERENCE_OPERATORS_CONV_FLOAT_H_
