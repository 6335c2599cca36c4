// logistic and tanh.

#include <algorithm>

#include "reference/functions.h"
#include "reference/operators/activation.h"
#include "reference/operators/integer_functions.h"

namespace qverify::reference {
namespace {

using Form = SigmoidArithmetic::Form;

class Sigmoid : public Activation {
 public:
  Sigmoid(const CodesOp& op, const SigmoidArithmetic& arithmetic, bool is_tanh)
      : Activation(op), arithmetic_(arithmetic), is_tanh_(is_tanh) {}

  std::string_view Refusal() const override {
    const CodesOp& op = codes();
    const bool fits =
        Bits(op.output.dtype) == 8 && UnitRange(op.output.dtype, is_tanh_).IsOutputOf(op);
    if (arithmetic_.form != Form::kFixedPoint || fits) return {};
    return "this arithmetic needs an 8-bit output whose codes just cover the function's range";
  }

  Tensors DerivedInputs() const override {
    if (arithmetic_.form != Form::kFixedPoint) return {};
    return FixedPointInputs({FixedPoint::Nearest(si().Scaled(27))});
  }

 private:
  Real RealStepsOf(const Real& a) override {
    return (is_tanh_ ? Tanh(a * si()) : 1 / (1 + Exp(-a * si()))) / so();
  }

  ElementValue CodeOf(const Real& a, Steps& steps) override {
    if (arithmetic_.form == Form::kFixedPoint) return InFixedPoint(a, steps);
    if (arithmetic_.form == Form::kPolynomial) return ByPolynomial(a, steps);
    if (arithmetic_.form != Form::kExact) return InFloats(a, steps);
    const Real t =
        steps.Note("t", RealStepsOf(a), "{}(a * si) / so", is_tanh_ ? "tanh" : "logistic");
    return RoundedCode(t, arithmetic_.rounding, steps);
  }

  // The function is at most 1, and its argument's rounding moves it by less than one more rounding.
  std::optional<Real> Bound() override {
    if (arithmetic_.form == Form::kFixedPoint) return Activation::Bound();
    const int roundings = arithmetic_.form == Form::kExact ? 0 : 16;
    const Real share = arithmetic_.input == Dequantizing::kFused ? Abs(zi()) * si() : 0;
    return RoundingError(arithmetic_.rounding) + Gamma(roundings) * ((1 + share) / so() + Abs(z()));
  }

  // v, from what the library gave.
  Real NoteValue(const Real& given, Steps& steps) const {
    const bool is_float32 = arithmetic_.form != Form::kFloat64;
    if (is_tanh_) return steps.Note("v", F32(given), is_float32 ? "tanhf(u)" : "f32(tanh(u))");
    if (arithmetic_.form == Form::kFloat32Exp)
      return steps.Note("v", F32(F64(1 / F64(1 + AtLeast(given, 0)))),
                        "f32(f64(1 / f64(1 + expf(-u))))");
    if (is_float32)
      return steps.Note("v", F32(1 / F32(1 + AtLeast(given, 0))), "f32(1 / f32(1 + expf(-u)))");
    steps.Require(given.is_finite(), "exp(u) is finite");
    return steps.Note("v", F32(F64(given / F64(1 + given))),
                      "f32(f64(E / f64(1 + E))), with E = exp(u)");
  }

  ElementValue InFloats(const Real& a, Steps& steps) const {
    const bool is_float32 = arithmetic_.form != Form::kFloat64;
    const Real u = NoteDequantized("u", a, zi(), si(), arithmetic_.input, steps);
    LibraryValue given(is_float32 ? kFloat32 : kFloat64,
                       is_tanh_ ? Tanh(u) : Exp(is_float32 ? -u : u), u);
    if (is_tanh_ && is_float32) {
      // glibc's tanhf, which LiteRT calls, is off by up to two ulps.
      given.low = LibraryValue(kFloat32, given.low, u).low;
      given.high = LibraryValue(kFloat32, given.high, u).high;
    }
    const auto code = [&](const Real& of, Steps& own) {
      const Real v = is_tanh_ ? Clamp(NoteValue(of, own), -1, 1) : NoteValue(of, own);
      return QuantizedCode(v, arithmetic_.scaling, arithmetic_.zero_point, arithmetic_.rounding,
                           own);
    };
    return Enclosed(
        code(given.value, steps), [&](Steps& own) { return code(given.low, own); },
        [&](Steps& own) { return code(given.high, own); }, steps);
  }

  ElementValue ByPolynomial(const Real& a, Steps& steps) const {
    const Real u = NoteDequantized("u", a, zi(), si(), arithmetic_.input, steps);
    const Real exact = is_tanh_ ? Tanh(u) : 1 / (1 + Exp(-u));
    const auto code = [&](const Real& v, Steps& own) {
      return QuantizedCode(v, arithmetic_.scaling, arithmetic_.zero_point, arithmetic_.rounding,
                           own);
    };
    const Real slack = Real::PowerOfTwo(-21);
    const Real v =
        steps.Note("v", F32(exact), "{}(u), give or take 2^-21", is_tanh_ ? "tanh" : "logistic");
    return Enclosed(
        code(v, steps), [&](Steps& own) { return code(F32(exact - slack), own); },
        [&](Steps& own) { return code(F32(exact + slack), own); }, steps);
  }

  // The function times 2^31, of r with 27 fraction bits.
  int64_t FixedValue(int64_t r) const {
    if (is_tanh_) {
      const int64_t magnitude = std::min<int64_t>(
          4 * (FixedHalfInverse(FixedExp(-std::abs(r), 26)) - (1 << 29)), INT32_MAX);
      if (r == 0) return 0;
      return r < 0 ? -magnitude : magnitude;
    }
    const int64_t of_positive = FixedInverse(FixedExp(-std::abs(r), 27));
    if (r == 0) return 1 << 30;
    return r < 0 ? INT32_MAX - of_positive : of_positive;
  }

  Real InFixedPoint(const Real& a, Steps& steps) const {
    const FixedPoint by = NoteFixedPoint(si().Scaled(27), "si * 2^27", steps);
    steps.Require(si() >= Real::PowerOfTwo(-28) && by.e <= 62, "0 <= e <= 62");
    const Real radius =
        steps.Note("R", Floor(Real(15).Scaled(27 - by.e)), "floor(15 * 2^(27 - e))");
    if (Abs(a) >= radius) {
      const IntRange type = RangeOf(codes().output.dtype);
      return Clamped(steps.Note("level", a <= -radius ? type.min : type.max,
                                "the lowest code if a <= -R, and the highest if a >= R"),
                     steps);
    }
    const Real r =
        steps.Note("r", Round((a * by.m).Scaled(by.e - 31), Mode::kUp), "up(a * m * 2^(e - 31))");
    const Real v = steps.Note("v", FixedValue(ToInt(Clamp(r, -INT32_MAX, INT32_MAX))),
                              "gemmlowp's function of r / 2^27, times 2^31");
    return RoundedCode(steps.Note("t", v.Scaled(-31) / so(), "v / 2^31 / so"), arithmetic_.rounding,
                       steps);
  }

  SigmoidArithmetic arithmetic_;
  bool is_tanh_;
};

}  // namespace

template <>
std::unique_ptr<Evaluator> MakeEvaluator(const LogisticOp& op,
                                         const SigmoidArithmetic& arithmetic) {
  return std::make_unique<Sigmoid>(op, arithmetic, /*is_tanh=*/false);
}

template <>
std::unique_ptr<Evaluator> MakeEvaluator(const TanhOp& op, const SigmoidArithmetic& arithmetic) {
  return std::make_unique<Sigmoid>(op, arithmetic, /*is_tanh=*/true);
}

}  // namespace qverify::reference
