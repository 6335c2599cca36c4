#include "reference/breakpoints/pointwise.h"

#include "reference/breakpoints/bisection.h"

namespace qverify::reference {
namespace {

template <class Op>
void SetX(Op& op, const Tensor& x) {
  if constexpr (requires { op.forward; }) {
    op.forward.x = x;
  } else if constexpr (requires { op.x; }) {
    op.x = x;
  }
}

}  // namespace

Pointwise::Pointwise(const ScalarFunction& function, const Arithmetic& arithmetic)
    : domain_(function.domain()) {
  const Case input = function.CaseOf(1, 0);
  output_ = input.outputs().front().dtype;
  operation_ = input.operation();
  evaluator_ = Visit(operation_, arithmetic,
                     [](const auto& op, const auto& typed) { return MakeEvaluator(op, typed); });
  if (evaluator_->Refusal().empty()) evaluator_->Element(0, 0, working_);
}

Reading Pointwise::At(int64_t position) {
  const Tensor x = domain_.Filled({}, position);
  std::visit([&](auto& op) { SetX(op, x); }, operation_);
  Steps steps;
  const ElementValue outcome = evaluator_->Element(0, 0, steps);
  return ReadingOf(BitsOf(output_, outcome.value), steps);
}

}  // namespace qverify::reference
