// quantize to small floats.
#include <array>

#include "core/knobs.h"
#include "reference/evaluator.h"
#include "reference/operators/small_floats.h"
#include "reference/parameters.h"

namespace qverify::reference {
namespace {

// What the two formats share.
class ToFloats : public Evaluator {
 public:
  explicit ToFloats(const ToSmallFloats& op) : op_(op), map_(op.x.shape(), op.placement) {}

  // The steps of a float grow with its magnitude. Those at the real-number result count.
  std::optional<Real> ErrorOf(size_t index, const Real& y) override {
    const FloatFormat& format = FormatOf(op_.output);
    const Real max = LargestFinite(format);
    const Real min = IsSigned(op_.output) ? -max : Decode(format, 0);
    const Real exact = Clamp(ValueAt(op_.x, index) / Scale(index) + ZeroPoint(index), min, max);
    if (exact.is_nan()) return std::nullopt;
    return Abs(y - exact) / StepAt(op_.output, exact);
  }

 protected:
  const ToSmallFloats& op() const { return op_; }
  Real Scale(size_t index) const { return Parameter(op_.scale, map_.EntryOf(index)); }
  Real ZeroPoint(size_t index) const {
    return op_.zero_point ? Parameter(*op_.zero_point, map_.EntryOf(index)) : 0;
  }

 private:
  const ToSmallFloats& op_;
  ParameterMap map_;
};

class ToSignedFloats : public ToFloats {
 public:
  using A = FloatQuantizeArithmetic;

  ToSignedFloats(const FloatQuantizeOp& op, const A& arithmetic)
      : ToFloats(op), arithmetic_(arithmetic), format_(FormatOf(op.output)) {}

  ElementValue Element(size_t /*output*/, size_t index, Steps& steps) override {
    const Real x = steps.Note("x", ValueAt(op().x, index));
    const Real s = steps.Note("s", Scale(index));
    const Real q = WithZeroPoint(Quotient(x, s, steps), index, steps);
    NoteRange(op().output, q, steps);
    if (q.is_nan() && !format_.has_nan) return ForNan(index, steps);
    Real y = steps.Note("y", NearestCode(op().output, q, arithmetic_.rounding, op().saturates),
                        "{}(q), as a value of the output type", Name(arithmetic_.rounding));
    y = WithOverflowDefect(q, y, steps);
    if (arithmetic_.subnormals == A::Subnormals::kKeep) return y;
    const bool is_subnormal = Abs(y) < Real::PowerOfTwo(format_.min_exponent());
    return steps.Note("y", is_subnormal ? RoundTo(format_, y * 0) : y, "y, or 0 for a subnormal");
  }

 private:
  // The type P.
  DType Precision() const {
    if (arithmetic_.precision == A::Precision::kInput) return op().x.dtype();
    const bool follows_scale =
        arithmetic_.precision == A::Precision::kScale && IsReal(op().scale.dtype());
    return follows_scale ? op().scale.dtype() : DType::kFloat32;
  }

  Real Quotient(Real x, const Real& s, Steps& steps) const {
    if (arithmetic_.precision == A::Precision::kExact) return steps.Note("q", x / s, "x / s");
    if (arithmetic_.precision == A::Precision::kScale)
      x = steps.Note("x", Narrowed(Precision(), x), "x, rounded to the type of s");
    Real q = arithmetic_.scaling == A::Scaling::kDivide
                 ? steps.Note("q", F32(x / s), "f32(x / s)")
                 : steps.Note("q", F32(x * F32(1 / s)), "f32(x * f32(1 / s))");
    if (arithmetic_.precision == A::Precision::kFloat32) return q;
    return steps.Note("q", Narrowed(Precision(), q), "q, rounded to the type of {}",
                      arithmetic_.precision == A::Precision::kInput ? "x" : "s");
  }

  Real WithZeroPoint(Real q, size_t index, Steps& steps) const {
    if (arithmetic_.zero_point == A::ZeroPoint::kZero)
      steps.Require(ZeroPoint(index) == 0, "z is 0");
    if (arithmetic_.zero_point < A::ZeroPoint::kAdded) return q;
    if (op().zero_point) q = q + steps.Note("z", ZeroPoint(index));
    if (arithmetic_.precision == A::Precision::kExact)
      return steps.Note("q", q, "q + z, if there is a z");
    q = steps.Note("q", F32(q), "f32(q + z), if there is a z");
    if (arithmetic_.zero_point == A::ZeroPoint::kAdded) return q;
    return steps.Note("q", Narrowed(Precision(), q), "q, rounded as the quotient was");
  }

  Real ForNan(size_t index, Steps& steps) const {
    const bool is_given = ValueAt(op().x, index).is_nan();
    steps.Require(is_given && arithmetic_.nan != A::Nan::kUndefined,
                  "q is no NaN, which the output type lacks");
    if (arithmetic_.nan == A::Nan::kHighest)
      return steps.Note("y", LargestFinite(format_), "the largest value, for a NaN");
    const bool has_sign = (op().x.BitsAt(index) & FormatOf(op().x.dtype()).sign_bit()) != 0;
    return steps.Note("y", Real(!has_sign, 0, 0), "the zero of the other sign, for a NaN");
  }

  Real WithOverflowDefect(const Real& q, const Real& y, Steps& steps) const {
    if (arithmetic_.overflow == A::Overflow::kByType || op().saturates || !q.is_finite()) return y;
    const Real max = LargestFinite(format_);
    if (arithmetic_.overflow == A::Overflow::kCarryIsNan) {
      const bool carries = !y.is_finite() && q.Log2() == format_.max_exponent();
      return steps.Note("y", carries ? Real::Nan() : y,
                        "y, or NaN if only rounding made it overflow");
    }
    const Real past = (Abs(q) - max) / StepAt(op().output, max);
    steps.NoteWrap(past >= 1);  // The same outputs come a second time from here on.
    return steps.Note("y", past >= 1 && 2 * past < 3 ? Clamp(q, -max, max) : y,
                      "y, or the largest value if q is from 1 to 1.5 steps past that");
  }

  A arithmetic_;
  const FloatFormat& format_;
};

class ToPowers : public ToFloats {
 public:
  using A = PowerQuantizeArithmetic;

  ToPowers(const PowerQuantizeOp& op, const A& arithmetic)
      : ToFloats(op), arithmetic_(arithmetic) {}

  ElementValue Element(size_t /*output*/, size_t index, Steps& steps) override {
    const Real x = steps.Note("x", ValueAt(op().x, index));
    const Real s = steps.Note("s", Scale(index));
    const Real q = WithoutSign(steps.Note("q", F32(x / s), "f32(x / s)"), steps);
    steps.NotePlace(q, lowest_, highest_);
    const Real power = Power(q, steps);
    if (op().saturates) {
      const bool is_nan = q.is_infinite() && arithmetic_.infinity == A::Infinity::kNan;
      return steps.Note("y", is_nan ? Real::Nan() : Clamp(power, lowest_, highest_),
                        "clamp(power, 2^-127, 2^127){}",
                        arithmetic_.infinity == A::Infinity::kNan ? ", but NaN for infinity" : "");
    }
    const bool is_rounded = arithmetic_.overflow == A::Overflow::kRounded;
    const bool is_held = arithmetic_.underflow == A::Underflow::kLowest;
    const bool is_nan = (is_rounded ? power : q) > highest_ || (q < lowest_ && !is_held);
    return steps.Note("y", is_nan ? Real::Nan() : AtLeast(power, lowest_),
                      "power; NaN if {} > 2^127; {} if q < 2^-127", is_rounded ? "power" : "q",
                      is_held ? "2^-127" : "NaN");
  }

 private:
  Real WithoutSign(const Real& q, Steps& steps) const {
    const bool is_negative = q.sign_bit() && !q.is_nan();
    if (arithmetic_.negative == A::Negative::kZero)
      return steps.Note("q", is_negative ? 0 : q, "q, or 0 if it is negative");
    if (arithmetic_.negative == A::Negative::kUndefined)
      steps.Require(!is_negative, "q is not negative, nor -0");
    return steps.Note("q", Abs(q), "|q|");
  }

  Real Power(const Real& q, Steps& steps) const {
    const bool is_subnormal = lowest_ < q && q < 2 * lowest_;
    const A::Direction direction = is_subnormal && arithmetic_.subnormals == A::Subnormals::kUp
                                       ? A::Direction::kUp
                                       : arithmetic_.rounding;
    constexpr std::array kModes = {Mode::kCeiling, Mode::kAway, Mode::kFloor};
    constexpr std::array kWords = {"up", "to nearest, with 1.5 going to 2,", "down"};
    const auto way = static_cast<size_t>(direction);
    const bool is_number = q.is_finite() && !q.is_zero();
    return steps.Note("power",
                      is_number ? Round(q.Scaled(-q.Log2()), kModes[way]).Scaled(q.Log2()) : q,
                      "q, rounded {} to a power of two", kWords[way]);
  }

  A arithmetic_;
  Real lowest_ = Real::PowerOfTwo(-127);
  Real highest_ = Real::PowerOfTwo(127);
};

}  // namespace

template <>
std::unique_ptr<Evaluator> MakeEvaluator(const FloatQuantizeOp& op,
                                         const FloatQuantizeArithmetic& arithmetic) {
  return std::make_unique<ToSignedFloats>(op, arithmetic);
}

template <>
std::unique_ptr<Evaluator> MakeEvaluator(const PowerQuantizeOp& op,
                                         const PowerQuantizeArithmetic& arithmetic) {
  return std::make_unique<ToPowers>(op, arithmetic);
}

}  // namespace qverify::reference
