// The reference as a function of x alone.

#pragma once

#include <memory>

#include "core/numbers/scalar_function.h"
#include "reference/breakpoints/reading.h"
#include "reference/evaluator.h"
#include "reference/rounding.h"

namespace qverify::reference {

// How many different outputs an elementwise case can have, up to 2^32.
int64_t MostSteps(const Case& input);

class Pointwise {
 public:
  Pointwise(const ScalarFunction& function, const Arithmetic& arithmetic);
  Pointwise(const Pointwise&) = delete;
  Pointwise& operator=(const Pointwise&) = delete;

  const Operation& operation() const { return operation_; }
  int64_t most_steps() const { return most_steps_; }
  Evaluator& evaluator() { return *evaluator_; }

  Reading At(int64_t position);

  // A value that the formulas derive from the parameters, by the name that `explain` shows. Absent
  // if they have no such step.
  std::optional<Real> Derived(std::string_view name) const { return working_.ValueOf(name); }

 private:
  void Evaluate();

  ScalarFunction function_;
  Arithmetic arithmetic_;
  DType output_;
  Operation operation_;
  Tensor* x_;  // Points into the operation.
  int64_t most_steps_;
  std::unique_ptr<Evaluator> evaluator_;
  Steps working_{/*recording=*/true};
};

}  // namespace qverify::reference
