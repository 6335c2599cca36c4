// Fake quantization by a scale and a zero point, and its gradient.
#include "reference/error_terms.h"
#include "reference/evaluator.h"
#include "reference/float_sum.h"
#include "reference/operators/level.h"
#include "reference/parameters.h"
#include "reference/rounding.h"

namespace qverify::reference {
namespace {

using A = FakeQuantArithmetic;

Real UsedZeroPoint(A::GivenZeroPoint rule, const Real& z, IntRange levels, Steps& steps) {
  if (rule == A::GivenZeroPoint::kAsGiven) return F32(z);
  if (rule == A::GivenZeroPoint::kRound) {
    return steps.Note("z", F32(Clamp(Round(F32(z), Mode::kEven), levels)),
                      "clamp(even(z), qmin, qmax)");
  }
  const Real shifted = Clamp(F32(F32(z) + Real::PowerOfTwo(-1)), levels);
  return steps.Note("z", F32(Round(shifted, Mode::kTruncate)),
                    "truncate(clamp(f32(z + 1/2), qmin, qmax))");
}

// What the forward pass and the gradient both need for one element.
class Levels {
 public:
  struct Placed {
    const LevelRule& rule;
    Real x;
    Real clamped;  // The level.
    bool inside;

    Real Offset() const { return F32(F32(clamped) - rule.zero_point()); }
  };

  Levels(const FakeQuantOp& op, const A& arithmetic)
      : op_(op), arithmetic_(arithmetic), map_(op.x.shape(), op.placement) {
    auto& zero_point = arithmetic_.level.zero_point;
    if (zero_point == QuantizeArithmetic::ZeroPoint::kAfter) {
      zero_point = QuantizeArithmetic::ZeroPoint::kAfterFloat32;
    }
  }

  const ParameterMap& map() const { return map_; }

  const LevelRule& Rule(size_t entry, Steps& steps) {
    return rules_.Get(entry, steps, [&](Steps& own) {
      const Real given = own.Note("z", Parameter(op_.zero_point, entry));
      const Real z = UsedZeroPoint(arithmetic_.given_zero_point, given, op_.levels, own);
      return LevelRule(arithmetic_.level, op_.x.dtype(), Parameter(op_.scale, entry), z, own);
    });
  }

  Placed Place(size_t index, Steps& steps) {
    const Real x = steps.Note("x", ValueAt(op_.x, index));
    const LevelRule& rule = Rule(map_.EntryOf(index), steps);
    const Real level = rule.Level(x, steps);
    return {rule, x, steps.NoteClamp("c", level, op_.levels), IsIn(level, op_.levels)};
  }

 private:
  const FakeQuantOp& op_;
  A arithmetic_;
  ParameterMap map_;
  PerEntry<LevelRule> rules_;
};

class Forward : public Evaluator {
 public:
  Forward(const FakeQuantOp& op, const A& arithmetic)
      : op_(op), product_(arithmetic.product), levels_(op, arithmetic) {}

  ElementValue Element(size_t /*output*/, size_t index, Steps& steps) override {
    const Real product = Product(levels_.Place(index, steps), steps);
    return steps.Note("y", RoundTo(FormatOf(op_.x.dtype()), F32(product)), "T(f32(p))");
  }

  std::optional<Real> ErrorOf(size_t index, const Real& y) override {
    Steps steps;
    const LevelRule& rule = levels_.Rule(levels_.map().EntryOf(index), steps);
    const Real level = Clamp(ValueAt(op_.x, index) / rule.scale() + rule.zero_point(), op_.levels);
    return Abs(y / rule.scale() - (level - rule.zero_point()));
  }

  std::optional<Real> StepOf(size_t index) override {
    Steps steps;
    return Abs(levels_.Rule(levels_.map().EntryOf(index), steps).scale());
  }

  std::optional<Real> ErrorBound() override {
    return WorstOverEntries(levels_.map().entries(),
                            [&](size_t entry) { return EntryBound(entry); });
  }

  bool IsTypical() const override {
    return op_.x.dtype() == DType::kFloat32 && Reach(op_.levels, 0) < 256 &&
           op_.zero_point.dtype() != DType::kFloat32;
  }

 private:
  Real Product(const Levels::Placed& placed, Steps& steps) const {
    const Real& s = placed.rule.scale();
    if (product_ == A::Product::kFloat32)
      return steps.Note("p", steps.Note("d", placed.Offset(), "f32(f32(c) - z)") * s, "d * s");
    const Real d = steps.Note("d", F64(placed.clamped - placed.rule.zero_point()), "f64(c - z)");
    return steps.Note("p", F64(d * s), "f64(d * s)");
  }

  // The level's error, then three roundings on the way back: c, d and the product.
  std::optional<Real> EntryBound(size_t entry) {
    Steps steps;
    const LevelRule& rule = levels_.Rule(entry, steps);
    const Real largest = Reach(op_.levels, 0) + Abs(rule.zero_point()) + 1;
    const std::optional<Real> level_error = rule.ErrorBound(op_.levels);
    const std::optional<Real> narrowing = NarrowingError(op_.x.dtype(), rule.scale(), largest);
    if (!level_error || !narrowing || largest > Real::PowerOfTwo(40)) return std::nullopt;
    return *level_error + Compounded(Gamma(3), *narrowing) * largest;
  }

  const FakeQuantOp& op_;
  A::Product product_;
  Levels levels_;
};

class Gradient : public Evaluator {
 public:
  Gradient(const FakeQuantGradOp& op, const A& arithmetic)
      : op_(op), levels_(op.forward, arithmetic), k_(ValueAt(op.grad_factor, 0)) {}

  ElementValue Element(size_t output, size_t index, Steps& steps) override {
    if (output > 0) return ParameterGradient(output == 1, index, steps);
    const Real g = steps.Note("g", ValueAt(op_.gradients, index));
    // A real product, so a negative g outside the range gives -0.
    const bool inside = levels_.Place(index, steps).inside;
    return steps.Note("dx", g * (inside ? 1 : 0), "g * [qmin <= level <= qmax]");
  }

 private:
  Real ScaleTerm(const Levels::Placed& placed, const Real& g) const {
    if (!placed.inside) return F32(F32(g * placed.Offset()) * k_);
    const Real& s = placed.rule.scale();
    return F32(F32(F32(g * F32(placed.Offset() * s - placed.x)) * F32(1 / s)) * k_);
  }

  Real ZeroPointTerm(const Levels::Placed& placed, const Real& g) const {
    return placed.inside ? Real() : F32(F32(-g * placed.rule.scale()) * k_);
  }

  ElementValue ParameterGradient(bool of_scale, size_t entry, Steps& steps) {
    FloatSum sum(FloatSum::Terms::kFloats);
    bool terms_are_defined = true;
    for (const size_t index : levels_.map().ElementsOf(entry)) {
      Steps own(steps.recording());
      const Levels::Placed placed = levels_.Place(index, own);
      terms_are_defined = terms_are_defined && own.broken_condition().empty();
      const Real g = ValueAt(op_.gradients, index);
      sum.Add(of_scale ? ScaleTerm(placed, g) : ZeroPointTerm(placed, g));
    }
    steps.Require(terms_are_defined, "every term of the sum is");
    constexpr std::string_view kScaleTerms =
        "g * f32(d * s - x) * f32(1 / s) * grad_factor inside and g * d * grad_factor outside "
        "(each product rounded) for dscale";
    constexpr std::string_view kZeroPointTerms =
        "-g * s * grad_factor outside (each product rounded) for dzero_point";
    return sum.Result(of_scale ? kScaleTerms : kZeroPointTerms, steps);
  }

  const FakeQuantGradOp& op_;
  Levels levels_;
  Real k_;
};

}  // namespace

template <>
std::unique_ptr<Evaluator> MakeEvaluator(const FakeQuantOp& op, const A& arithmetic) {
  return std::make_unique<Forward>(op, arithmetic);
}

template <>
std::unique_ptr<Evaluator> MakeEvaluator(const FakeQuantGradOp& op, const A& arithmetic) {
  return std::make_unique<Gradient>(op, arithmetic);
}

}  // namespace qverify::reference
