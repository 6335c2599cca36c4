#include <algorithm>

#include "reference/functions.h"
#include "reference/operators/integer_functions.h"
#include "reference/operators/on_codes.h"

namespace qverify::reference {
namespace {

using Form = SoftmaxArithmetic::Form;

// A weight or a sum of weights, and what it may be with another library's exponential.
struct Spread {
  Real value;
  Real low = value;
  Real high = value;
};

class Softmax : public OnCodes {
 public:
  Softmax(const SoftmaxOp& op, const SoftmaxArithmetic& arithmetic)
      : OnCodes(op),
        op_(op),
        arithmetic_(arithmetic),
        beta_(ValueAt(Tensor::Scalar(op.beta), 0)),
        length_(op.x.shape().back()) {}

  std::string_view Refusal() const override {
    const bool fits = Bits(op_.output.dtype) <= 16 &&
                      UnitRange(op_.output.dtype, /*has_negatives=*/false).IsOutputOf(op_);
    if (arithmetic_.form != Form::kFixedPoint || fits) return {};
    return "this arithmetic needs an output whose codes just cover 0 to 1";
  }

  Tensors DerivedInputs() const override {
    if (arithmetic_.form != Form::kFixedPoint) return {};
    return FixedPointInputs({FixedPoint::Nearest(FixedRatio())});
  }

 private:
  struct Row {
    int64_t greatest = INT64_MIN;
    int64_t least = INT64_MAX;
    Spread sum;
  };

  Real FixedRatio() const { return AtMost((beta_ * si()).Scaled(26), INT32_MAX); }

  Real FixedWeight(int64_t g, Steps& steps) const {
    const FixedPoint by = NoteFixedPoint(FixedRatio(), "min(beta * si * 2^26, 2^31 - 1)", steps);
    steps.Require(FixedRatio() > 1, "beta * si * 2^26 > 1");
    const bool is_far = by.e <= 0 || g > Floor(Real(31).Scaled(26 - by.e));
    return steps.Note(
        "p", is_far ? 0 : FixedExp(HighHalf(-g * (int64_t{1} << by.e), ToInt(by.m)), 26),
        "gemmlowp's exp(up(-g * m * 2^(e - 31)) / 2^26) * 2^31, or 0 if g > 31 * 2^(26 - e)");
  }

  // For Form::kShifts. An exponent counts in steps of 1 / x0, so si > 2 would leave no steps.
  int64_t StepsOfOne() const {
    return ToInt(Clamp(Round(F32(1 / si()), Mode::kAway), 1, INT32_MAX));
  }

  // -g * log2(e), with 1 + 1/2 - 1/16 for that factor.
  static int64_t BinaryExponent(int64_t g) { return -g + (-g >> 1) - (-g >> 4); }

  int Halvings(int64_t g) const {
    return static_cast<int>(std::min<int64_t>(-BinaryExponent(g) / StepsOfOne(), 20));
  }

  Real ShiftedWeight(int64_t g, Steps& steps) const {
    steps.Require(beta_ == 1 && si() <= 1, "beta is 1, and si is at most 1");
    steps.Note("x0", StepsOfOne(), "away(f32(1 / si))");
    steps.Note("u", BinaryExponent(g), "-g + floor(-g / 2) - floor(-g / 16)");
    const int k = Halvings(g);
    steps.Note("k", k, "min(floor(-u / x0), 20)");
    const int64_t line = ((BinaryExponent(g) + k * StepsOfOne()) >> 1) + StepsOfOne();
    return steps.Note("p", Real(line).Scaled(-k), "(floor((u + k * x0) / 2) + x0) / 2^k");
  }

  // The kernel holds the weights as whole numbers, in units of 2^-K for the row's largest k.
  Real ShiftedCode(const Real& p, const Row& row, Steps& steps) const {
    const int most = Halvings(row.greatest - row.least);
    steps.Note("K", most, "the row's largest k");
    const Real sum = row.sum.value.Scaled(most);
    const bool fits = sum > 0 && IsInt32(sum) && IsInt32(Real(StepsOfOne()).Scaled(most));
    steps.Require(fits, "S > 0, and S * 2^K and x0 * 2^K fit int32");
    const Real product = fits ? Floor(Real::PowerOfTwo(30) / sum) * p.Scaled(most) : Real();
    const Real share = steps.Note("v", Floor(product.Scaled(-23)),
                                  "floor(floor(2^30 / (S * 2^K)) * p * 2^K / 2^23)");
    const Real level =
        RoundedProduct(share, Real::PowerOfTwo(-7) / so(), arithmetic_.rounding, steps) + z();
    steps.Require(IsInt32(product) && IsInt32(level), "that product and the level fit int32");
    return Clamped(
        steps.Note("level", level, "{}(v * r) + z, where r has 31 bits of f64(2^-7 / so)",
                   Name(arithmetic_.rounding)),
        steps);
  }

  bool is_raised() const {
    return arithmetic_.form == Form::kRaised || arithmetic_.form == Form::kRaisedFloat64;
  }

  Spread RaisedWeight(int64_t g, Steps& steps) {
    if (!raise_) {
      const Real room = F32(Log(F32(LargestFinite(kFloat32) / F32(length_))));
      raise_ = F64(AtLeast(F64(room - 5), 0) / si());
    }
    const Real b = steps.Note("b", *raise_, "(logf(the largest float32 / n) - 5) / si, in float64");
    const Real exact = Exp(F64(F64(b - g) * si()));
    // An ulp of float64.
    const Real slack = exact.Scaled(-52);
    return {steps.Note("p", F32(exact), "f32(exp((b - g) * si)), in float64"), F32(exact - slack),
            F32(exact + slack)};
  }

  Spread NewWeight(Form form, int64_t g, Steps& steps) {
    if (form == Form::kExact)
      return {steps.Note("p", Exp(-beta_ * si() * g), "exp(-beta * si * g)")};
    if (form == Form::kFixedPoint) return {FixedWeight(g, steps)};
    if (form == Form::kShifts) return {ShiftedWeight(g, steps)};
    if (is_raised()) {
      steps.Require(beta_ == 1, "beta is 1");
      return RaisedWeight(g, steps);
    }
    const Real u = steps.Note("u", F32(F32(-si() * beta_) * g), "f32(f32(-si * beta) * g)");
    steps.Require(!u.is_nan(), "si * beta is finite");
    const LibraryValue given(kFloat32, Exp(u), u);
    if (form != Form::kUInt16)
      return {steps.Note("p", given.value, "expf(u)"), AtLeast(given.low, 0),
              AtMost(given.high, 1)};
    const auto whole = [](const Real& p) {
      return Floor(F32(F32(65535 * Clamp(p, 0, 1)) + Real::PowerOfTwo(-1)));
    };
    return {steps.Note("p", whole(given.value), "floor(f32(f32(65535 * expf(u)) + 1/2))"),
            whole(given.low), whole(given.high)};
  }

  const Spread& WeightOf(Form form, int64_t g, Steps& steps) {
    return (form == Form::kExact ? exact_weights_ : weights_).Get(g, steps, [&](Steps& own) {
      return NewWeight(form, g, own);
    });
  }

  static bool SumsExactly(Form form) {
    return form == Form::kExact || form == Form::kUInt16 || form == Form::kShifts;
  }

  static Real Added(Form form, const Real& sum, const Real& p) {
    if (form == Form::kFixedPoint) return sum + Round(p.Scaled(-12), Mode::kAway);
    return SumsExactly(form) ? sum + p : F32(sum + p);
  }

  // Only the latest row is kept.
  const Row& RowOf(Form form, size_t index, bool recording) {
    auto& [number, row] = form == Form::kExact ? exact_row_ : row_;
    if (std::exchange(number, index / length_) == index / length_) return row;
    const size_t first = index - index % length_;
    row = {};
    for (int64_t i = 0; i < length_; ++i) {
      row.greatest = std::max(row.greatest, op_.x.IntAt(first + i));
      row.least = std::min(row.least, op_.x.IntAt(first + i));
    }
    const bool is_one_value = form == Form::kExact || form == Form::kFixedPoint;
    for (int64_t i = 0; i < length_; ++i) {
      Steps unused(recording);
      const Spread& p = WeightOf(form, row.greatest - op_.x.IntAt(first + i), unused);
      const Real sum = Added(form, row.sum.value, p.value);
      row.sum = is_one_value ? Spread{sum}
                             : Spread{sum, Added(form, row.sum.low, p.low),
                                      Added(form, row.sum.high, p.high)};
    }
    return row;
  }

  // The number that the last step rounds.
  Real Share(const Real& p, const Real& sum, Steps& steps) const {
    const Form form = arithmetic_.form;
    if (form == Form::kExact) return steps.Note("t", p / (sum * so()), "p / (S * so)");
    if (form == Form::kRaised)
      return steps.Note("t", F32(F32(p * Floor(F32(1 / so()))) / sum),
                        "f32(f32(p * floor(f32(1 / so))) / S)");
    if (form == Form::kRaisedFloat64)
      return steps.Note("t", F64(p * Floor(F32(1 / so())) / sum),
                        "f64(p * floor(f32(1 / so)) / S)");
    if (form == Form::kFixedPoint) {
      // The last shift would pass 31 bits.
      const int length = sum > 0 ? sum.Log2() + 1 : 32;
      const bool fits = length + 11 - Bits(op_.output.dtype) <= 31 && length <= 31;
      steps.Require(fits, "S < 2^28, for an 8-bit output");
      const int64_t inverse =
          fits ? FixedInverse(ToInt(sum.Scaled(32 - length)) - (int64_t{1} << 31)) : 0;
      const Real high = steps.Note("h", HighHalf(inverse, ToInt(p)),
                                   "up(p * gemmlowp's 2^(L - 1) / S), where S has L bits");
      return steps.Note("t", high.Scaled(-length - 11) / so(), "h / 2^(L + 11) / so");
    }
    const Real inverse =
        steps.Note("r", F32(1 / F32(F32(sum) * so())), "f32(1 / f32(f32(S) * so))");
    if (form == Form::kUInt16)
      return NoteHighProduct(steps.Note("v", p, "p"), NoteFixedPoint(inverse, "r", steps), steps);
    if (form == Form::kFloat32) return steps.Note("t", F32(p * inverse), "f32(p * r)");
    return steps.Note("t", F32(F32(p * inverse) + Real::PowerOfTwo(-1)), "f32(f32(p * r) + 1/2)");
  }

  // How far a float32 softmax may be from the exact t. Each of the n additions rounds, and a
  // rounding of an argument counts for more the larger that is.
  Real SlackOf(const Real& t) const {
    const Real largest_argument = beta_ * si() * Reach(RangeOf(op_.x.dtype()), zi());
    return (t * (length_ + 32 + 4 * largest_argument)).Scaled(-23);
  }

  ElementValue ByPolynomial(size_t index, Steps& steps) {
    const Real t = steps.Note("t", RealSteps(index),
                              "the exact softmax over so, give or take float32's errors");
    const Rounding rounding = arithmetic_.rounding;
    return Enclosed(
        RoundedCode(t, rounding, steps),
        [&](Steps& own) { return RoundedCode(t - SlackOf(t), rounding, own); },
        [&](Steps& own) { return RoundedCode(t + SlackOf(t), rounding, own); }, steps);
  }

  ElementValue Code(size_t index, Steps& steps) override {
    if (arithmetic_.form == Form::kPolynomial) return ByPolynomial(index, steps);
    constexpr std::array<std::string_view, 3> kSums = {"the row's sum of p",
                                                       "the row's sum of away(p / 2^12)",
                                                       "the row's sum of p in float32, in order"};
    const Form form = arithmetic_.form;
    const Row& row = RowOf(form, index, steps.recording());
    const int64_t g = row.greatest - op_.x.IntAt(index);
    steps.Note("g", g, "the row's greatest code less x");
    const Spread& p = WeightOf(form, g, steps);
    const size_t kind = form == Form::kFixedPoint ? 1 : 2;
    steps.Note("S", row.sum.value, kSums[SumsExactly(form) ? 0 : kind]);
    if (form == Form::kShifts) return ShiftedCode(p.value, row, steps);
    const auto code = [&](const Real& weight, const Real& sum, Steps& own) {
      const Real t = Share(weight, sum, own);
      own.Require(form == Form::kExact || IsInt32(t), "t fits int32");
      return RoundedCode(t, arithmetic_.rounding, own);
    };
    Real y = code(p.value, row.sum.value, steps);
    if (p.low == p.high && row.sum.low == row.sum.high) return y;
    return Enclosed(
        y, [&](Steps& own) { return code(p.low, row.sum.high, own); },
        [&](Steps& own) { return code(p.high, row.sum.low, own); }, steps);
  }

  Real RealSteps(size_t index) override {
    Steps unused;
    const Row& row = RowOf(Form::kExact, index, /*recording=*/false);
    return WeightOf(Form::kExact, row.greatest - op_.x.IntAt(index), unused).value /
           (row.sum.value * so());
  }

  // The greatest weight counts as 1, so S >= 1. If each weight is off by at most d, a share is off
  // by at most (n + 1) * d / (1 - n * d).
  std::optional<Real> Bound() override {
    const Form form = arithmetic_.form;
    Real rounding = RoundingError(arithmetic_.rounding);
    if (form == Form::kExact) return rounding;
    if (form == Form::kPolynomial) return rounding + SlackOf(1 / so());
    // Past 20 halvings its line falls below 0, so a share can be anything.
    if (form == Form::kShifts) return std::nullopt;
    const Real each = Real::PowerOfTwo(form == Form::kUInt16 ? -16 : -19);
    if (length_ * each > Real::PowerOfTwo(-2) || !IsOrdinaryScale(beta_)) return std::nullopt;
    const Real bound = rounding + (Real(length_ + 4) * each / (1 - length_ * each)) / so();
    // The floor of 1 / so takes off less than a step, a half is added, or there is a first
    // rounding.
    if (is_raised()) return bound + (1 / so() - AtMost(Floor(F32(1 / so())), 1 / so()));
    if (form == Form::kFloat32PlusHalf && arithmetic_.rounding == Rounding::kTruncate)
      return bound - Real::PowerOfTwo(-1) + Gamma(1);
    if (form == Form::kFloat32PlusHalf) return bound + Real::PowerOfTwo(-1) + Gamma(1);
    return form == Form::kUInt16 ? bound + Real::PowerOfTwo(-2) : bound;
  }

  const SoftmaxOp& op_;
  SoftmaxArithmetic arithmetic_;
  Real beta_;
  int64_t length_;
  std::optional<Real> raise_;
  PerEntry<Spread> weights_;
  PerEntry<Spread> exact_weights_;
  std::pair<size_t, Row> row_ = {SIZE_MAX, {}};
  std::pair<size_t, Row> exact_row_ = {SIZE_MAX, {}};
};

}  // namespace

template <>
std::unique_ptr<Evaluator> MakeEvaluator(const SoftmaxOp& op, const SoftmaxArithmetic& arithmetic) {
  return std::make_unique<Softmax>(op, arithmetic);
}

}  // namespace qverify::reference
