// The convolution of dequantized operands in float32, as runtimes without an integer kernel do it.
#ifndef QVERIFY_REFERENCE_OPERATORS_CONV_FLOAT_H_
#define QVERIFY_REFERENCE_OPERATORS_CONV_FLOAT_H_

#include <cstddef>
#include <vector>

#include "core/operations.h"
#include "reference/evaluator.h"
#include "reference/float_sum.h"

namespace qverify::reference {

class FloatConvolution {
 public:
  FloatConvolution(const ConvOp& op, const ScaleRatio& scales, ConvArithmetic::Order order);

  // Without the bias.
  Outcome Sum(size_t index, Steps& steps) const;

 private:
  // One of these is filled, by the order.
  std::vector<FloatSum> unordered_;
  std::vector<Real> ordered_;
};

}  // namespace qverify::reference

#endif  // QVERIFY_REFERENCE_OPERATORS_CONV_FLOAT_H_
