// TensorFlow's fake quantization and its gradient. They run with subnormals flushed, so `ftz` in
// their formulas rounds to float32 and flushes. TensorFlow Lite's does not flush.
#include "reference/error_terms.h"
#include "reference/evaluator.h"
#include "reference/float_sum.h"
#include "reference/parameters.h"
#include "reference/rounding.h"

namespace qverify::reference {
namespace {

using Scaling = MinMaxArithmetic::Scaling;

Real Ftz(const Real& x) { return F32Flushed(x); }
Real Half() { return Real::PowerOfTwo(-1); }

// The range, moved so that zero lies on the grid.
struct Nudged {
  bool is_unset = false;  // Variables that are both still 0 switch the operator off.
  Real s;
  Real inverse;
  Real lo;
  Real hi;
};

Nudged Nudge(const MinMaxOp& op, size_t entry, Scaling scaling, Steps& steps) {
  const bool flushes = scaling != Scaling::kFromLowerBound;
  const auto f = [&](const Real& x) { return flushes ? Ftz(x) : F32(x); };
  const std::string_view name = flushes ? "ftz" : "f32";
  const Real min = steps.Note("min", f(Parameter(op.min, entry)));
  const Real max = steps.Note("max", f(Parameter(op.max, entry)));
  if (op.vars && min.is_zero() && max.is_zero()) return {.is_unset = true};
  steps.Require(min < max, "min < max, or both are variables and 0");

  const Real qmin = op.levels.min;
  const Real qmax = op.levels.max;
  const Real span = steps.Note("span", f(max - min), "{}(max - min)", name);
  Nudged nudged;
  nudged.s = steps.Note("s", f(span / (qmax - qmin)), "{}(span / (qmax - qmin))", name);
  nudged.inverse =
      flushes ? steps.Note("inverse", Ftz((qmax - qmin) / span), "ftz((qmax - qmin) / span)")
              : steps.Note("inverse", F32(1 / nudged.s), "f32(1 / s)");
  steps.Require(nudged.s.is_finite() && !nudged.s.is_zero() && nudged.inverse.is_finite(),
                "s and its inverse are finite");
  const Real unrounded = Clamp(f(qmin - f(min / nudged.s)), op.levels);
  const Real z = steps.Note("z", Round(unrounded, Mode::kAway),
                            "away(clamp({0}(qmin - {0}(min / s)), qmin, qmax))", name);
  nudged.lo = steps.Note("lo", f((qmin - z) * nudged.s), "{}((qmin - z) * s)", name);
  nudged.hi = steps.Note("hi", f((qmax - z) * nudged.s), "{}((qmax - z) * s)", name);
  return nudged;
}

class NudgedRanges {
 public:
  explicit NudgedRanges(const MinMaxOp& op, Scaling scaling = {})
      : op_(op), scaling_(scaling), map_(op.x.shape(), op.placement) {}

  const ParameterMap& map() const { return map_; }
  const Nudged& OfEntry(size_t entry, Steps& steps) {
    return cache_.Get(entry, steps, [&](Steps& own) { return Nudge(op_, entry, scaling_, own); });
  }
  const Nudged& OfElement(size_t index, Steps& steps) {
    return OfEntry(map_.EntryOf(index), steps);
  }

 private:
  const MinMaxOp& op_;
  Scaling scaling_;
  ParameterMap map_;
  PerEntry<Nudged> cache_;
};

class Forward : public Evaluator {
 public:
  Forward(const MinMaxOp& op, Scaling scaling) : op_(op), scaling_(scaling), ranges_(op, scaling) {}

  ElementValue Element(size_t /*output*/, size_t index, Steps& steps) override {
    const bool is_from_lower_bound = scaling_ == Scaling::kFromLowerBound;
    const Real given = ValueAt(op_.x, index);
    const Real x = steps.Note("x", is_from_lower_bound ? given : Flushed(given));
    const Nudged& range = ranges_.OfElement(index, steps);
    if (range.is_unset) return steps.Note("y", 0, "0, as min = max = 0");
    steps.NotePlace(x, range.lo, range.hi);
    if (is_from_lower_bound) return FromLowerBound(x, range, steps);
    const Real u =
        steps.Note("u", Ftz(Clamp(x, range.lo, range.hi) - range.lo), "ftz(clamp(x, lo, hi) - lo)");
    const Real t = Scaled(u, range, steps);
    const Real q = steps.Note("q", Floor(Ftz(t + Half())), "floor(ftz(t + 1/2))");
    return steps.Note("y", Ftz(q * range.s), "ftz(q * s)");
  }

  std::optional<Real> ErrorOf(size_t index, const Real& y) override {
    Steps steps;
    const Nudged& range = ranges_.OfElement(index, steps);
    if (range.is_unset) return std::nullopt;
    return Abs(y - Clamp(ValueAt(op_.x, index), range.lo, range.hi)) / range.s;
  }

  std::optional<Real> StepOf(size_t index) override {
    Steps steps;
    return ranges_.OfElement(index, steps).s;
  }

  // Eight roundings (s, inverse, lo, u, the product, less z0, plus 1/2, and y) each move a number
  // of at most qmax - qmin + 1 steps. Counting from the lower bound takes no more.
  std::optional<Real> ErrorBound() override {
    return WorstOverEntries(ranges_.map().entries(), [&](size_t entry) -> std::optional<Real> {
      Steps steps;
      const Nudged& range = ranges_.OfEntry(entry, steps);
      if (!range.is_unset && !IsOrdinaryScale(range.s)) return std::nullopt;
      return Half() + Gamma(8) * (op_.levels.max - op_.levels.min + 1);
    });
  }

  bool IsTypical() const override { return op_.levels.max < 256; }

 private:
  static Real FromLowerBound(const Real& x, const Nudged& range, Steps& steps) {
    const Real clamped = x.is_nan() ? range.lo : Clamp(x, range.lo, range.hi);
    const Real u = steps.Note("u", F32(clamped - range.lo), "f32(clamp(x, lo, hi) - lo)");
    const Real t = steps.Note("t", F32(u * range.inverse), "f32(u * inverse)");
    const Real q = steps.Note("q", Round(t, Mode::kAway), "away(t)");
    return steps.Note("y", F32(F32(q * range.s) + range.lo), "f32(f32(q * s) + lo)");
  }

  Real Scaled(const Real& u, const Nudged& range, Steps& steps) const {
    const Real z0 = steps.Note("z0", Floor(Ftz(Ftz(-range.lo * range.inverse) + Half())),
                               "floor(ftz(ftz(-lo * inverse) + 1/2))");
    if (scaling_ == Scaling::kDivide) {
      return steps.Note("t", Ftz(Ftz(u / range.s) - z0), "ftz(ftz(u / s) - z0)");
    }
    if (scaling_ == Scaling::kReciprocalFused) {
      return steps.Note("t", Ftz(u * range.inverse - z0), "ftz(u * inverse - z0)");
    }
    return steps.Note("t", Ftz(Ftz(u * range.inverse) - z0), "ftz(ftz(u * inverse) - z0)");
  }

  const MinMaxOp& op_;
  Scaling scaling_;
  NudgedRanges ranges_;
};

// The bounds are the nudged ones, although TensorFlow's documentation names min and max. Each mask
// is multiplied in, so a masked negative gradient gives -0, and a masked infinity NaN.
class Gradient : public Evaluator {
 public:
  explicit Gradient(const MinMaxGradOp& op) : op_(op), ranges_(op.forward) {}

  ElementValue Element(size_t output, size_t index, Steps& steps) override {
    return output == 0 ? InputGradient(index, steps) : BoundGradient(output == 1, index, steps);
  }

 private:
  ElementValue InputGradient(size_t index, Steps& steps) {
    const Real x = steps.Note("x", Flushed(ValueAt(op_.forward.x, index)));
    const Real g = steps.Note("g", ValueAt(op_.gradients, index));
    const Nudged& range = ranges_.OfElement(index, steps);
    if (range.is_unset) return steps.Note("dx", g, "g, as min = max = 0");
    const bool inside = range.lo <= x && x <= range.hi;
    steps.NotePlace(x, range.lo, range.hi);
    return steps.Note("dx", Flushed(g) * (inside ? 1 : 0), "flush(g) * [lo <= x <= hi]");
  }

  ElementValue BoundGradient(bool of_min, size_t entry, Steps& steps) {
    const Nudged& range = ranges_.OfEntry(entry, steps);
    if (range.is_unset) return steps.Note("sum", 0, "0, as min = max = 0");
    FloatSum sum(FloatSum::Terms::kFlushedFloats);
    for (const size_t index : ranges_.map().ElementsOf(entry)) {
      const Real x = Flushed(ValueAt(op_.forward.x, index));
      const bool beyond = of_min ? x < range.lo : x > range.hi;
      sum.Add(Flushed(ValueAt(op_.gradients, index)) * (beyond ? 1 : 0));
    }
    return sum.Result(of_min ? "g * [x < lo] for dmin" : "g * [x > hi] for dmax", steps);
  }

  const MinMaxGradOp& op_;
  NudgedRanges ranges_;
};

}  // namespace

template <>
std::unique_ptr<Evaluator> MakeEvaluator(const MinMaxOp& op, const MinMaxArithmetic& arithmetic) {
  return std::make_unique<Forward>(op, arithmetic.scaling);
}

template <>
std::unique_ptr<Evaluator> MakeEvaluator(const MinMaxGradOp& op,
                                         const MinMaxGradArithmetic& /*arithmetic*/) {
  return std::make_unique<Gradient>(op);
}

}  // namespace qverify::reference
