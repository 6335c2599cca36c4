#include "reference/breakpoints/pointwise.h"

#include "core/operator.h"
#include "reference/breakpoints/bisection.h"

namespace qverify::reference {

int64_t MostSteps(const Case& input) {
  constexpr int64_t kMostInputs = int64_t{1} << 32;
  if (input.op().Has(Role::kGradients)) return 2;  // It passes or not.
  const IntRange levels = input.levels();
  return Real(levels.max) - levels.min < kMostInputs ? levels.max - levels.min + 1 : kMostInputs;
}

Pointwise::Pointwise(const ScalarFunction& function, const Arithmetic& arithmetic)
    : domain_(function.domain()) {
  const Case input = function.CaseOf(1, 0);
  output_ = input.outputs().front().dtype;
  operation_ = input.operation();
  x_ = MembersOf(operation_).Find(input.op().data_name());
  most_steps_ = MostSteps(input);
  evaluator_ = Visit(operation_, arithmetic,
                     [](const auto& op, const auto& typed) { return MakeEvaluator(op, typed); });
  if (evaluator_->Refusal().empty()) evaluator_->Element(0, 0, working_);
}

Reading Pointwise::At(int64_t position) {
  *x_ = domain_.Filled({}, position);
  Steps steps;
  const ElementValue outcome = evaluator_->Element(0, 0, steps);
  return ReadingOf(BitsOf(output_, outcome.value), steps);
}

}  // namespace qverify::reference
