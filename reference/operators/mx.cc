// Blocks whose scale is a power of two.
#include "reference/functions.h"
#include "reference/operators/blocks.h"

namespace qverify::reference {
namespace {

class Mx : public FloatBlocks {
 public:
  using A = MxArithmetic;

  Mx(const MxOp& op, const A& arithmetic)
      : FloatBlocks(op, arithmetic.elements), arithmetic_(arithmetic) {}

 private:
  static constexpr int kLowest = -127;
  static constexpr int kHighest = 127;

  BlockScale ScaleOf(const Peak& peak, Steps& steps) const override {
    Real a = Abs(peak.value);
    if (arithmetic_.infinity == A::Infinity::kUndefined)
      steps.Require(a.is_finite(), "a is finite");
    const bool is_infinite = a.is_infinite();
    if (is_infinite) a = steps.Note("a", Real::PowerOfTwo(128), "2^128, for infinity");
    const Real d = Argument(a, steps);
    const bool overflows = is_infinite || d == Real::PowerOfTwo(128);
    if (SpreadsNan(peak, steps) || (overflows && arithmetic_.infinity == A::Infinity::kNan))
      return {steps.Note("scale", Real::Nan(), "NaN, for a block that is not finite"), Real::Nan()};
    if (d.is_zero()) return OfZeros(steps);
    const bool is_highest = is_infinite && arithmetic_.infinity == A::Infinity::kHighest;
    const Real e = is_highest ? steps.Note("e", kHighest, "127, for infinity") : Exponent(d, steps);
    if (arithmetic_.tiny == A::Tiny::kUndefined) steps.Require(e >= kLowest, "e is at least -127");
    return WithDivisor(
        steps.Note("scale", PowerOf(Clamp(e, kLowest, kHighest)), "2^clamp(e, -127, 127)"), steps);
  }

  static Real PowerOf(const Real& whole) {
    return Real::PowerOfTwo(static_cast<int>(ToInt(whole)));
  }

  // The number whose logarithm is taken.
  Real Argument(const Real& a, Steps& steps) const {
    if (arithmetic_.exponent == A::Exponent::kEven) {
      const int last_bit = a.is_zero() ? 0 : a.Log2() - FormatOf(op().output).mantissa_bits;
      return steps.Note("d", Round(a.Scaled(-last_bit), Mode::kAway).Scaled(last_bit),
                        "a, rounded to the codes' mantissa, ties up");
    }
    if (arithmetic_.exponent < A::Exponent::kRatioCeil) return steps.Note("d", a, "a");
    // Only an a of 2^128 could overflow the type of x, and it keeps to float32.
    const auto narrow = [&](const Real& exact) {
      return a.is_zero() || a.Log2() < 128 ? Narrow(exact) : F32(exact);
    };
    const Real max = steps.Note("max", Max(), "the largest value of the output type");
    if (arithmetic_.exponent == A::Exponent::kReciprocalCeil)
      return steps.Note("d", narrow(a * F32(1 / max)), "{}(a * f32(1 / max))", narrow_name());
    return steps.Note("d", narrow(a / max), "{}(a / max)", narrow_name());
  }

  // log2(d) to about 110 bits, which settles its rounding to float32.
  static Real Log2Of(const Real& d) {
    static const Real kLogOfTwo = Log(2);
    return d.Log2() + Log(d.Scaled(-d.Log2())) / kLogOfTwo;
  }

  Real Exponent(const Real& d, Steps& steps) const {
    if (arithmetic_.exponent == A::Exponent::kRatioNearest)
      return steps.Note("e", Round(Narrow(Log2Of(d)), Mode::kEven), "even({}(log2(d)))",
                        narrow_name());
    const bool goes_down =
        arithmetic_.exponent == A::Exponent::kFloor || arithmetic_.exponent == A::Exponent::kEven;
    const bool is_rounded = arithmetic_.logarithm == A::Logarithm::kFloat32 &&
                            arithmetic_.exponent != A::Exponent::kEven;
    // Any number between two integers stands for the exact logarithm. So it does for the rounded
    // one if d is not within 2^-10 of a power of two, since float32 resolves 2^-16 below 256.
    const Real above = d.Scaled(-d.Log2()) - 1;
    const bool is_close = AtMost(above, 1 - above) < Real::PowerOfTwo(-10);
    const Real logarithm = is_rounded && is_close ? F32(Log2Of(d)) : d.Log2() + above;
    const Real whole = Round(logarithm, goes_down ? Mode::kFloor : Mode::kCeiling);
    const char* way = goes_down ? "floor" : "ceil";
    const char* log = is_rounded ? "f32(log2(d))" : "log2(d)";
    if (arithmetic_.exponent >= A::Exponent::kRatioCeil)
      return steps.Note("e", whole, "{}({})", way, log);
    const Real emax = steps.Note("emax", FormatOf(op().output).max_exponent(),
                                 "the largest exponent of the output type");
    return steps.Note("e", whole - emax, "{}({}) - emax", way, log);
  }

  BlockScale OfZeros(Steps& steps) const {
    const bool is_one = arithmetic_.zero == A::Zero::kOne;
    const Real scale = steps.Note("scale", Real::PowerOfTwo(is_one ? 0 : kLowest),
                                  "{}, for a d of 0", is_one ? "1" : "2^-127");
    if (arithmetic_.zero != A::Zero::kUnscaled) return WithDivisor(scale, steps);
    return {scale, steps.Note("divisor", 1, "1, for a d of 0")};
  }

  BlockScale WithDivisor(const Real& scale, Steps& steps) const {
    if (arithmetic_.lowest_divisor == A::LowestDivisor::kScale)
      return {scale, steps.Note("divisor", scale, "scale")};
    const bool is_one = arithmetic_.lowest_divisor == A::LowestDivisor::kOne;
    const Real instead = Real::PowerOfTwo(is_one ? 0 : kLowest + 1);
    return {scale, steps.Note("divisor", scale == Real::PowerOfTwo(kLowest) ? instead : scale,
                              "scale, or {} for 2^-127", is_one ? "1" : "2^-126")};
  }

  Real CodeOf(const Real& x, const BlockScale& scale, Steps& steps) const override {
    const Real q = steps.Note("q", Narrow(x / scale.working), "{}(x / divisor)", narrow_name());
    const auto distance = [&](const Real& value) {
      return Abs(is_narrow() ? Narrow(value - q) : F32(F32(value * scale.working) - x));
    };
    return Nearest(x, q, distance, steps);
  }

  A arithmetic_;
};

}  // namespace

template <>
std::unique_ptr<Evaluator> MakeEvaluator(const MxOp& op, const MxArithmetic& arithmetic) {
  return std::make_unique<Mx>(op, arithmetic);
}

}  // namespace qverify::reference
