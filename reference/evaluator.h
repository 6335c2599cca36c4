#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <string_view>
#include <utility>

#include "core/operations.h"
#include "reference/real.h"
#include "reference/rounding.h"
#include "reference/steps.h"

namespace qverify::reference {

struct Interval {
  Real low;
  Real high;
};

// What is allowed for one output element, where its Steps leave it defined.
struct ElementValue {
  ElementValue(Real only_value) : value(std::move(only_value)) {}  // Implicit: the usual case.
  ElementValue(Real one_value, Interval ends)
      : value(std::move(one_value)), enclosure(std::move(ends)) {}

  Real value;
  std::optional<Interval> enclosure;
};

// One operation under one arithmetic. It refers to the operation, which must outlive it.
class Evaluator {
 public:
  virtual ~Evaluator() = default;

  // Why the arithmetic cannot take these inputs. Empty if it can.
  virtual std::string_view Refusal() const { return {}; }

  // `output` counts in the order of Case::outputs().
  virtual ElementValue Element(size_t output, size_t index, Steps& steps) = 0;

  // How far `y`, as element `index` of the first output, is from the real-number result, in steps
  // of the quantization grid. Absent where that has no meaning.
  virtual std::optional<Real> ErrorOf(size_t /*index*/, const Real& /*y*/) { return std::nullopt; }

  // The size of a step at that element, if the first output is real and lies on a grid.
  virtual std::optional<Real> StepOf(size_t /*index*/) { return std::nullopt; }

  // A bound on ErrorOf() for every input that these parameters leave defined. Absent where
  // overflow or underflow of the parameters rules one out.
  virtual std::optional<Real> ErrorBound() { return std::nullopt; }

  // Whether codes have at most 8 bits and real data is float32, as reports summarize.
  virtual bool IsTypical() const { return false; }

  // What a kernel is given besides the case's inputs. See reference::DerivedInputs().
  virtual Tensors DerivedInputs() const { return {}; }
};

// The definition of an operator. Its file in reference/operators/ specializes this.
template <class Op>
std::unique_ptr<Evaluator> MakeEvaluator(const Op& op, const typename Op::Arithmetic& arithmetic);

}  // namespace qverify::reference
