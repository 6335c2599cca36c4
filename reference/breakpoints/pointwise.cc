#include "reference/breakpoints/pointwise.h"

#include <cmath>

#include "core/numbers/float_bits.h"
#include "core/operator.h"
#include "reference/breakpoints/bisection.h"

namespace qverify::reference {

int64_t MostSteps(const Case& input) {
  constexpr int64_t kMostInputs = int64_t{1} << 32;
  if (input.op().Has(Role::kGradients)) return 2;  // It passes or not.
  if (input.scales_blocks()) return int64_t{1} << Bits(input.outputs()[1].dtype);
  for (const DType codes : {input.outputs().front().dtype, DataOf(input.data()).dtype()}) {
    if (IsSmallFloat(codes)) return int64_t{1} << Bits(codes);
  }
  const IntRange levels = input.levels();
  return Real(levels.max) - levels.min < kMostInputs ? levels.max - levels.min + 1 : kMostInputs;
}

Pointwise::Pointwise(const ScalarFunction& function, const Arithmetic& arithmetic)
    : function_(function), arithmetic_(arithmetic) {
  const Case input = function.CaseOf(1, 0);
  output_ = function.OutputOf(input).dtype;
  operation_ = input.operation();
  x_ = MembersOf(operation_).Find(input.op().data_name());
  most_steps_ = MostSteps(input);
  Evaluate();
  if (evaluator_->Refusal().empty()) evaluator_->Element(0, 0, working_);
}

void Pointwise::Evaluate() {
  evaluator_ = Visit(operation_, arithmetic_,
                     [](const auto& op, const auto& typed) { return MakeEvaluator(op, typed); });
}

Reading Pointwise::At(int64_t position) {
  using enum ScalarFunction::Varied;
  *x_ = function_.domain().Filled({}, position);
  Steps steps;
  if (function_.varied() != kElement) {
    // The zeros of a block change nothing, so it is cut short before them.
    std::vector<uint64_t> block = {x_->BitsAt(0)};
    if (function_.varied() == kUnderPeak) {
      steps.Require(std::fabs(x_->FloatAt(0)) <= function_.fixed_peak(),
                    "x is not beyond the peak");
      block.insert(block.begin(), EncodeFloat(x_->dtype(), function_.fixed_peak()));
    }
    *x_ = Tensor::OfBits(x_->dtype(), {1, std::ssize(block)}, block);
    Evaluate();  // The last one remembers the scale of its block.
    if (!steps.broken_condition().empty()) return ReadingOf(0, steps);
  }
  const ElementValue outcome =
      evaluator_->Element(function_.output(), function_.OutputIndex(0), steps);
  return ReadingOf(BitsOf(output_, outcome.value), steps);
}

}  // namespace qverify::reference
