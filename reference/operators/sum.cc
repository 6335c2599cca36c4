// add and sub.

#include <algorithm>
#include <array>

#include "core/knobs.h"
#include "reference/error_terms.h"
#include "reference/evaluator.h"
#include "reference/operators/integer_functions.h"
#include "reference/operators/on_codes.h"
#include "reference/rounding.h"

namespace qverify::reference {
namespace {

using Form = AddArithmetic::Form;
using Pair = std::array<Real, 2>;  // One for each operand.

// The bits that both fixed-point forms keep below an operand's step.
constexpr int kSpareBits = 20;

// Stretches of consecutive outputs. All but the last length % lanes of each go through vectors.
struct Runs {
  bool InVector(size_t index) const { return index % length < length - length % lanes; }

  size_t length = 1;
  size_t lanes = 8;
  bool shift_first = false;
};

// From the last axis on, the shapes must agree, then one be 1, agree, the other be 1, and agree;
// any of these parts may be empty. A run is the first part, or if that has one element, the second.
Runs RunsOfLiteRt(const BinaryOp& op) {
  std::array<Shape, 2> left = {op.operands[0].codes.shape(), op.operands[1].codes.shape()};
  for (Shape& shape : left) shape.insert(shape.begin(), op.shape.size() - shape.size(), 1);
  const auto take_while = [&](const auto& holds) {
    size_t elements = 1;
    for (; !left[0].empty() && holds(); left[0].pop_back(), left[1].pop_back())
      elements *= op.shape[left[0].size() - 1];
    return elements;
  };
  const auto agree = [&] { return left[0].back() == left[1].back(); };
  const size_t alike = take_while(agree);
  const size_t first = !left[0].empty() && left[0].back() == 1 ? 0 : 1;
  const size_t stretched = take_while([&] { return left[first].back() == 1; });
  take_while(agree);
  take_while([&] { return left[1 - first].back() == 1; });
  take_while(agree);
  if (!left[0].empty()) return {};
  if (alike == 1) return {stretched};
  return IsSigned(op.operands[0].codes.dtype()) ? Runs{alike, 16, true} : Runs{alike};
}

class Add : public Evaluator {
 public:
  Add(const BinaryOp& op, const AddArithmetic& arithmetic, bool subtracts)
      : op_(op),
        arithmetic_(arithmetic),
        sign_(subtracts ? -1 : 1),
        join_(subtracts ? '-' : '+'),
        s_({ValueAt(op.operands[0].scale, 0), ValueAt(op.operands[1].scale, 0)}),
        so_(ValueAt(op.output_scale, 0)),
        z_(ValueAt(op.output_zero_point, 0)),
        runs_(arithmetic.loops == AddArithmetic::Loops::kPlain ? Runs() : RunsOfLiteRt(op)) {}

  ElementValue Element(size_t /*output*/, size_t index, Steps& steps) override {
    const Multipliers& m = MultipliersOf(steps);
    if (arithmetic_.form == Form::kFused)
      return steps.NoteClamp("y", FusedLevel(m, index, steps), op_.output.range);
    if (arithmetic_.form == Form::kDequantized)
      return steps.NoteClamp("y", DequantizedLevel(index, steps), op_.output.range);
    const Real va = steps.Note("va", Difference(0, index), "a - za");
    const Real vb = steps.Note("vb", Difference(1, index), "b - zb");
    if (arithmetic_.form == Form::kSeparate)
      return steps.NoteClamp("y", SeparateLevel({va, vb}, steps), op_.output.range);
    const Real q = steps.Note("q", Round(Sum(va, vb, m, index, steps), arithmetic_.rounding),
                              "{}(t)", Name(arithmetic_.rounding));
    const Real level = steps.Note("level", q + z_, "q + z");
    // Those loops narrow the result to 16 bits without saturating it.
    if (runs_.InVector(index))
      steps.Require(IsIn(level, RangeOf(DType::kInt16)), "the level fits int16, in a vector loop");
    return steps.NoteClamp("y", level, op_.output.range);
  }

  std::optional<Real> ErrorOf(size_t index, const Real& y) override {
    const Real sum = Difference(0, index) * s_[0] + sign_ * Difference(1, index) * s_[1];
    return Abs(y - Clamp(sum / so_ + z_, op_.output.range));
  }

  // The roundings, and how far each operand's multipliers together are from its s / so.
  std::optional<Real> ErrorBound() override {
    Steps steps;
    const Multipliers& m = MultipliersOf(steps);
    if (!steps.broken_condition().empty()) return std::nullopt;
    Real bound = RoundingError(arithmetic_.rounding);
    // The sum's first rounding is off by 2^e / 2 at most, and each operand by 3/2 on the common
    // scale.
    if (arithmetic_.has_common_scale())
      bound = bound + Real::PowerOfTwo(m.of_sum.e - 1) + 3 * m.of_sum.value();
    if (arithmetic_.form == Form::kSeparate) bound = 2 * bound;
    for (const size_t k : {0, 1}) {
      const BinaryOp::Operand& operand = op_.operands[k];
      bound = bound + Abs(m.in_effect[k] - s_[k] / so_) *
                          Reach(RangeOf(operand.codes.dtype()), ValueAt(operand.zero_point, 0));
      // So many roundings, of sums that hold each term and each zero point's share at most once.
      const Real largest = 2 * m.in_effect[k] * Reach(RangeOf(operand.codes.dtype()), 0) + Abs(z_);
      if (arithmetic_.form == Form::kFused) bound = bound + Gamma(5) * largest;
      if (arithmetic_.form != Form::kDequantized) continue;
      if (!IsOrdinaryScale(s_[k]) || !IsOrdinaryScale(so_)) return std::nullopt;
      bound = bound + Gamma(8) * largest;
    }
    return bound;
  }

  bool IsTypical() const override {
    return Bits(op_.operands[0].codes.dtype()) <= 8 && Bits(op_.output.dtype) <= 8;
  }

  Tensors DerivedInputs() const override {
    if (!arithmetic_.has_common_scale() || !(so_ > 0 && s_[0] > 0 && s_[1] > 0)) return {};
    Steps unused;
    const Multipliers m = WithCommonScale(unused);
    return FixedPointInputs({m.of_operand[0], m.of_operand[1], m.of_sum});
  }

 private:
  struct Multipliers {
    Pair in_effect;  // What stands in for each s / so.
    // These are for the forms with a common scale.
    std::array<FixedPoint, 2> of_operand;
    FixedPoint of_sum;
  };

  bool rounds_once() const { return arithmetic_.form == Form::kCommonScaleSingle; }

  Real Difference(size_t k, size_t index) const {
    const BinaryOp::Operand& operand = op_.operands[k];
    return ValueAt(operand.codes, op_.IndexIn(operand, index)) - ValueAt(operand.zero_point, 0);
  }

  static Real HighProduct(const Real& v, const Real& m) {
    return Round((v * m).Scaled(-31), Mode::kUp);
  }

  // An operand on the common scale. `letter` is its name.
  Real Rescaled(const Real& v, const FixedPoint& by, char letter, size_t index,
                Steps& steps) const {
    const std::string_view name = letter == 'a' ? "ta" : "tb";
    const Real wide = v.Scaled(kSpareBits);
    if (rounds_once())
      return steps.Note(name, Round(wide * by.value(), arithmetic_.rounding),
                        "{0}(v{1} * 2^20 * m{1} * 2^(e{1} - 31))", Name(arithmetic_.rounding),
                        letter);
    if (!runs_.InVector(index)) {
      return steps.Note(name, Round(HighProduct(wide, by.m).Scaled(by.e), arithmetic_.rounding),
                        "{0}(up(v{1} * 2^20 * m{1} / 2^31) * 2^e{1})", Name(arithmetic_.rounding),
                        letter);
    }
    if (runs_.shift_first)
      return steps.Note(name, HighProduct(Floor(wide.Scaled(by.e)), by.m),
                        "up(floor(v{0} * 2^20 * 2^e{0}) * m{0} / 2^31)", letter);
    return steps.Note(name, Floor(HighProduct(wide, by.m).Scaled(by.e)),
                      "floor(up(v{0} * 2^20 * m{0} / 2^31) * 2^e{0})", letter);
  }

  // The number that the last step rounds.
  Real Sum(const Real& va, const Real& vb, const Multipliers& m, size_t index, Steps& steps) const {
    if (!arithmetic_.has_common_scale())
      return steps.Note("t", va * m.in_effect[0] + sign_ * vb * m.in_effect[1],
                        "va * ra {} vb * rb", join_);
    const Real ta = Rescaled(va, m.of_operand[0], 'a', index, steps);
    const Real tb = Rescaled(vb, m.of_operand[1], 'b', index, steps);
    if (rounds_once())
      return steps.Note("t", (ta + sign_ * tb) * m.of_sum.value(), "(ta {} tb) * m * 2^(e - 31)",
                        join_);
    return steps.Note("t", HighProduct(ta + sign_ * tb, m.of_sum.m).Scaled(m.of_sum.e),
                      "up((ta {} tb) * m / 2^31) * 2^e", join_);
  }

  Real SeparateLevel(const Pair& v, Steps& steps) const {
    const auto term = [&](size_t k, std::string_view name) {
      const Real t = RoundedProduct(v[k], s_[k] / so_, arithmetic_.rounding, steps);
      steps.Require(IsInt32(t + z_), "each term fits int32 with z");
      return steps.Note(name, t, "{0}(v{1} * r{1})", Name(arithmetic_.rounding), name.back());
    };
    const Real ta = term(0, "ta");
    const Real sum = ta + sign_ * term(1, "tb");
    steps.Require(IsInt32(Abs(sum) + 2 * Abs(z_)), "their sum fits int32 with 2 * z");
    return steps.Note("level", sum + z_, "ta {} tb + z", join_);
  }

  // b comes first, unless a varies along the innermost axis of more than one element, and that is
  // the last axis or one that b has too.
  Real FusedLevel(const Multipliers& m, size_t index, Steps& steps) const {
    const Shape& own = op_.operands[0].codes.shape();
    const auto inner = std::ranges::find_if(op_.shape.rbegin(), op_.shape.rend(),
                                            [](int64_t extent) { return extent != 1; }) -
                       op_.shape.rbegin();
    const bool is_shared = inner == 0 || inner < std::ssize(op_.operands[1].codes.shape());
    const size_t first = is_shared && inner < std::ssize(own) && own.rbegin()[inner] > 1 ? 0 : 1;
    const Pair r = {m.in_effect[0], sign_ * m.in_effect[1]};
    const auto zero_point = [&](size_t k) { return ValueAt(op_.operands[k].zero_point, 0); };
    const auto term = [&](size_t k) { return (Difference(k, index) + zero_point(k)) * r[k]; };
    const Real c = steps.Note(
        "c",
        F32(z_ - F32(r[first] * zero_point(first) + F32(r[1 - first] * zero_point(1 - first)))),
        "f32(z - f32(r1 * z1 + f32(r2 * z2))), where 1 is a, unless that is constant along a row");
    const Real t = steps.Note("t", F32(term(first) + F32(term(1 - first) + c)),
                              "f32(x1 * r1 + f32(x2 * r2 + c))");
    Real level =
        steps.Note("level", Round(t, arithmetic_.rounding), "{}(t)", Name(arithmetic_.rounding));
    steps.Require(IsInt32(level), "the level fits int32");
    return level;
  }

  Real DequantizedLevel(size_t index, Steps& steps) const {
    const auto real = [&](size_t k, std::string_view name) {
      return NoteDequantized(name, Difference(k, index), ValueAt(op_.operands[k].zero_point, 0),
                             s_[k], arithmetic_.input, steps);
    };
    const Real ua = real(0, "ua");
    const Real ub = real(1, "ub");
    const Real v = steps.Note("v", F32(ua + sign_ * ub), "f32(ua {} ub)", join_);
    return NoteQuantizedLevel(v, so_, arithmetic_.scaling, z_, ZeroPointStep::kAfter,
                              arithmetic_.rounding, steps);
  }

  const Multipliers& MultipliersOf(Steps& steps) {
    return multipliers_.Get(0, steps, [&](Steps& own) {
      Pair r = {own.Note("sa", s_[0]), own.Note("sb", s_[1])};
      own.Note("so", so_);
      own.Note("z", z_);
      const bool is_wide = arithmetic_.form == Form::kExact ||
                           arithmetic_.form == Form::kSeparate || arithmetic_.has_common_scale();
      for (Real& ratio : r) ratio = is_wide ? ratio / so_ : F32(ratio / so_);
      own.Require(r[0].is_finite() && r[1].is_finite(), "each s / so is finite");
      if (arithmetic_.form == Form::kExact)
        return Multipliers{{own.Note("ra", r[0], "sa / so"), own.Note("rb", r[1], "sb / so")}};
      own.Require(so_ > 0 && r[0] > 0 && r[1] > 0, "so and each s / so are positive");
      if (!own.broken_condition().empty()) return Multipliers();
      if (arithmetic_.form == Form::kDequantized) return Multipliers{r};
      if (arithmetic_.form == Form::kFused)
        return Multipliers{
            {own.Note("ra", r[0], "f32(sa / so)"), own.Note("rb", r[1], "f32(sb / so)")}};
      if (arithmetic_.form == Form::kSeparate)
        return Multipliers{
            {own.Note("ra", FixedPoint::Nearest(F64(r[0])).value(), "31 bits of f64(sa / so)"),
             own.Note("rb", FixedPoint::Nearest(F64(r[1])).value(), "31 bits of f64(sb / so)")}};
      if (arithmetic_.has_common_scale()) return WithCommonScale(own);
      return WithCommonShift(r, kSpareBits + (arithmetic_.form == Form::kCommonShift22 ? 1 : 0),
                             own);
    });
  }

  static Multipliers WithCommonShift(const Pair& r, int bits, Steps& steps) {
    const int n = bits - std::max(r[0].Log2(), r[1].Log2());
    steps.Note("n", n, "{} - floor(log2(max(f32(sa / so), f32(sb / so))))", bits);
    const auto shortened = [n](const Real& ratio) {
      return Round(ratio.Scaled(n), Mode::kEven).Scaled(-n);
    };
    return {{steps.Note("ra", shortened(r[0]), "even(f32(sa / so) * 2^n) / 2^n"),
             steps.Note("rb", shortened(r[1]), "even(f32(sb / so) * 2^n) / 2^n")}};
  }

  Multipliers WithCommonScale(Steps& steps) const {
    const bool is_narrow = arithmetic_.ratio == AddArithmetic::Ratio::kFloat32;
    const auto split = [&](std::string_view m_name, std::string_view e_name, const Real& ratio,
                           std::string_view formula) {
      const FixedPoint fixed = FixedPoint::Nearest(is_narrow ? F32(ratio) : F64(ratio)).Flushed();
      steps.Require(!is_narrow || F32(ratio).is_finite(), "each ratio is finite");
      steps.Note(e_name, fixed.e,
                 "the exponent that makes 2^30 <= {} < 2^31; both are 0 if it is below -31",
                 m_name);
      steps.Note(m_name, fixed.m, "away({}({}) * 2^(31 - {}))", is_narrow ? "f32" : "f64", formula,
                 e_name);
      return fixed;
    };
    const Real u = steps.Note("u", 2 * AtLeast(s_[0], s_[1]), "2 * max(sa, sb)");
    Multipliers m = {.of_operand = {split("ma", "ea", s_[0] / u, "sa / u"),
                                    split("mb", "eb", s_[1] / u, "sb / u")},
                     .of_sum = split("m", "e", u / so_.Scaled(kSpareBits), "u / (2^20 * so)")};
    steps.Require(m.of_sum.e <= 0, "u / (2^20 * so) is below 1");
    for (const size_t k : {0, 1})
      m.in_effect[k] = (m.of_operand[k].value() * m.of_sum.value()).Scaled(kSpareBits);
    return m;
  }

  const BinaryOp& op_;
  AddArithmetic arithmetic_;
  Real sign_;  // Of the second term.
  char join_;
  Pair s_;
  Real so_;
  Real z_;
  Runs runs_;
  PerEntry<Multipliers> multipliers_;
};

}  // namespace

template <>
std::unique_ptr<Evaluator> MakeEvaluator(const AddOp& op, const AddArithmetic& arithmetic) {
  return std::make_unique<Add>(op, arithmetic, /*subtracts=*/false);
}

template <>
std::unique_ptr<Evaluator> MakeEvaluator(const SubOp& op, const AddArithmetic& arithmetic) {
  return std::make_unique<Add>(op, arithmetic, /*subtracts=*/true);
}

}  // namespace qverify::reference
