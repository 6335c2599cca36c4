// What the operators from one tensor of codes to another share.

#pragma once

#include <functional>

#include "core/knobs.h"
#include "reference/error_terms.h"
#include "reference/evaluator.h"
#include "reference/rounding.h"

namespace qverify::reference {

// Notes "t" and "level" for the float32 product of v and m, which `product` spells.
Real NoteFloatLevel(const Real& v, const Real& m, std::string_view product, const Real& z,
                    ZeroPointStep step, Rounding rounding, Steps& steps);

// The same for a real number v, which is brought to the steps of `so`.
Real NoteQuantizedLevel(const Real& v, const Real& so, Quantizing scaling, const Real& z,
                        ZeroPointStep step, Rounding rounding, Steps& steps);

// Notes the float32 real number of a code that lies `a` steps above its zero point.
Real NoteDequantized(std::string_view name, const Real& a, const Real& zero_point,
                     const Real& scale, Dequantizing input, Steps& steps);

// It refers to the operation.
class OnCodes : public Evaluator {
 public:
  ElementValue Element(size_t output, size_t index, Steps& steps) final;
  std::optional<Real> ErrorOf(size_t index, const Real& y) final;
  std::optional<Real> ErrorBound() final;
  bool IsTypical() const final { return Bits(op_.x.dtype()) <= 8 && Bits(op_.output.dtype) <= 8; }

 protected:
  explicit OnCodes(const CodesOp& op);

  // These three may take both scales to be positive. The first gives an output element.
  virtual ElementValue Code(size_t index, Steps& steps) = 0;
  // Its real-number result over so.
  virtual Real RealSteps(size_t index) = 0;
  // As ErrorBound(), for scales that are ordinary too.
  virtual std::optional<Real> Bound() = 0;

  Real Difference(size_t index) const { return ValueAt(op_.x, index) - zi(); }
  Real Clamped(const Real& level, Steps& steps) const {
    return steps.NoteClamp("y", level, op_.output.range);
  }
  // clamp(round(t) + z).
  Real RoundedCode(const Real& t, Rounding rounding, Steps& steps) const;
  // The code for the real number v.
  Real QuantizedCode(const Real& v, Quantizing scaling, ZeroPointStep step, Rounding rounding,
                     Steps& steps) const;
  // The code for a result `c` that was worked out on the stored codes.
  Real CodeOfCodes(const Real& c, CodesResult result, Rounding rounding, Steps& steps) const;
  std::string_view RefusalOf(CodesResult result) const;
  // `y`, or any code between those that its formula gives for the two ends of a library's value.
  static ElementValue Enclosed(const Real& y, const std::function<Real(Steps&)>& low,
                               const std::function<Real(Steps&)>& high, Steps& steps);
  Real Distance(const Real& y, const Real& real_steps) const {
    return Abs(y - Clamp(real_steps + z(), op_.output.range));
  }

  const CodesOp& codes() const { return op_; }
  const Real& si() const { return si_; }
  const Real& so() const { return so_; }
  const Real& zi() const { return zi_; }
  const Real& z() const { return z_; }
  bool has_positive_scales() const { return si_ > 0 && so_ > 0; }

 private:
  const CodesOp& op_;
  Real si_;
  Real so_;
  Real zi_;
  Real z_;
};

}  // namespace qverify::reference
