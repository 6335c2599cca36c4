// Faster forms of the definitions in reference/operators/, for layers of real size. They too use no
// hardware floats, and share nothing with the kernels. The law FastEqualsPlain holds the two equal.
#pragma once

#include <memory>

#include "reference/evaluator.h"

namespace qverify::reference {

std::unique_ptr<Evaluator> MakeFastEvaluator(const TransposedConvOp&, const ConvArithmetic&);
std::unique_ptr<Evaluator> MakeFastEvaluator(const PlainConvOp&, const WeightedArithmetic&);
std::unique_ptr<Evaluator> MakeFastEvaluator(const DepthwiseConvOp&, const WeightedArithmetic&);
std::unique_ptr<Evaluator> MakeFastEvaluator(const FullyConnectedOp&, const WeightedArithmetic&);
std::unique_ptr<Evaluator> MakeFastEvaluator(const MatMulOp&, const WeightedArithmetic&);

// The definition of any other operator is fast enough.
template <class Op>
std::unique_ptr<Evaluator> MakeFastEvaluator(const Op& op,
                                             const typename Op::Arithmetic& arithmetic) {
  return MakeEvaluator(op, arithmetic);
}

}  // namespace qverify::reference
