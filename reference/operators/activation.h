// An operator whose output is a function of one code.

#pragma once

#include "reference/operators/on_codes.h"

namespace qverify::reference {

class Activation : public OnCodes {
 protected:
  using OnCodes::OnCodes;

  // Both take a = x - zi.
  virtual ElementValue CodeOf(const Real& a, Steps& steps) = 0;
  virtual Real RealStepsOf(const Real& a) = 0;

  ElementValue Code(size_t index, Steps& steps) final {
    return CodeOf(steps.Note("a", Difference(index), "x - zi"), steps);
  }

  Real RealSteps(size_t index) final {
    const Real a = Difference(index);
    Steps unused;
    return real_steps_.Get(BitsOf(DType::kInt64, a), unused,
                           [&](Steps&) { return RealStepsOf(a); });
  }

  // The worst over all codes, if they have at most 8 bits.
  std::optional<Real> Bound() override {
    if (Bits(codes().x.dtype()) > 8) return std::nullopt;
    const IntRange all = RangeOf(codes().x.dtype());
    Real worst;
    for (int64_t x = all.min; x <= all.max; ++x) {
      Steps steps;
      const Real y = CodeOf(x - zi(), steps).value;
      if (steps.broken_condition().empty())
        worst = AtLeast(worst, Distance(y, RealStepsOf(x - zi())));
    }
    return worst;
  }

 private:
  PerEntry<Real> real_steps_;
};

}  // namespace qverify::reference
