// From a real number to its level: the code before clamping. Shared by quantize and fake_quant.
#pragma once

#include <optional>

#include "core/arithmetic.h"
#include "core/dtype.h"
#include "reference/real.h"
#include "reference/steps.h"

namespace qverify::reference {

class LevelRule {
 public:
  // `input` is the type of the data.
  LevelRule(const QuantizeArithmetic& arithmetic, DType input, const Real& scale, Real zero_point,
            Steps& steps);

  const Real& scale() const { return scale_; }
  const Real& zero_point() const { return zero_point_; }

  // An integer (unless the zero point is not), or an infinity.
  Real Level(const Real& x, Steps& steps) const;

  // A bound on |clamp(Level(x)) - clamp(x / s + z)|.
  std::optional<Real> ErrorBound(IntRange range) const;

 private:
  Real InPrecision(const Real& exact) const;
  Real Scaled(const Real& x, Steps& steps) const;
  Real WithoutNan(const Real& t, Steps& steps) const;
  Real X86Level(const Real& t, Steps& steps) const;
  Real RoundedLevel(const Real& t, Steps& steps) const;

  QuantizeArithmetic arithmetic_;
  DType input_;
  Real scale_;
  Real zero_point_;
  Real factor_;  // The divisor, or its reciprocal.
};

}  // namespace qverify::reference
