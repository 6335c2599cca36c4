#pragma once

#include <memory>

#include "reference/evaluator.h"
#include "reference/operators/contraction.h"

namespace qverify::reference {

// An operator with weights: its contraction, and then the output stage. It refers to the operation.
std::unique_ptr<Evaluator> MakeWeightedEvaluator(const WeightedOp& op,
                                                 const WeightedArithmetic& arithmetic,
                                                 std::unique_ptr<Contraction> contraction);

}  // namespace qverify::reference
