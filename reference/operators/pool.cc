// The two pools, and the mean over axes.

#include <algorithm>
#include <numeric>

#include "reference/float_sum.h"
#include "reference/operators/integer_functions.h"
#include "reference/operators/on_codes.h"

namespace qverify::reference {
namespace {

using Form = MeanArithmetic::Form;
using Group = std::vector<int64_t>;

// The codes of an output's window that lie inside the image, row by row.
Group WindowOf(const PoolOp& op, size_t index) {
  const auto [image, channel, row, column] = op.PlaceOf(index, op.input_channels);
  const std::array<int64_t, 4> step = StepsOf(op.x.shape(), op.data_layout, "NCHW");
  const auto inside = [](const ConvExtent& extent, int64_t output) {
    const int64_t first = output * extent.stride - extent.pad_begin;
    return IntRange{std::max<int64_t>(first, 0), std::min(first + extent.kernel, extent.input) - 1};
  };
  const IntRange rows = inside(op.height, row);
  const IntRange columns = inside(op.width, column);
  Group codes;
  for (int64_t h = rows.min; h <= rows.max; ++h) {
    for (int64_t w = columns.min; w <= columns.max; ++w)
      codes.push_back(op.x.IntAt(image * step[0] + channel * step[1] + h * step[2] + w * step[3]));
  }
  // Only a misread window can be empty.
  if (codes.empty()) codes.push_back(op.input_zero_point.IntAt(0));
  return codes;
}

class MaxPool : public OnCodes {
 public:
  MaxPool(const MaxPoolOp& op, const MaxArithmetic& arithmetic)
      : OnCodes(op), op_(op), arithmetic_(arithmetic) {}

  std::string_view Refusal() const override { return RefusalOf(arithmetic_.result); }

 private:
  Real Greatest(size_t index) const { return std::ranges::max(WindowOf(op_, index)); }

  ElementValue Code(size_t index, Steps& steps) override {
    const Real c = steps.Note("c", Greatest(index), "the window's greatest code");
    return CodeOfCodes(c, arithmetic_.result, arithmetic_.rounding, steps);
  }

  Real RealSteps(size_t index) override { return (Greatest(index) - zi()) * si() / so(); }

  std::optional<Real> Bound() override {
    return op_.has_same_parameters() ? 0 : RoundingError(arithmetic_.rounding);
  }

  const MaxPoolOp& op_;
  MaxArithmetic arithmetic_;
};

class Mean : public OnCodes {
 public:
  // `group_of` gives an output's codes. With `counts_missing`, each has `most` of them, and those
  // that are missing are zi.
  Mean(const CodesOp& op, const MeanArithmetic& arithmetic, std::function<Group(size_t)> group_of,
       int64_t most, bool counts_missing)
      : OnCodes(op),
        arithmetic_(arithmetic),
        group_of_(std::move(group_of)),
        most_(most),
        counts_missing_(counts_missing) {}

  std::string_view Refusal() const override {
    const bool is_on_codes =
        arithmetic_.form == Form::kCodes || arithmetic_.form == Form::kCodesReciprocal;
    return RefusalOf(is_on_codes ? CodesResult::kAsItIs : CodesResult::kRescaled);
  }

  Tensors DerivedInputs() const override {
    if (!is_fixed_point()) return {};
    return FixedPointInputs({FixedPoint::Nearest(F64(si() / so())).Flushed()});
  }

 private:
  bool is_fixed_point() const {
    return arithmetic_.form == Form::kFixedPoint || arithmetic_.form == Form::kFixedPointSingle;
  }

  Real CountOf(const Group& group) const { return counts_missing_ ? most_ : std::ssize(group); }

  Real TotalOf(const Group& group) const {
    return std::accumulate(group.begin(), group.end(), int64_t{0}) +
           (CountOf(group) - std::ssize(group)) * zi();
  }

  Real RealSteps(size_t index) override {
    const Group group = group_of_(index);
    return (TotalOf(group) / CountOf(group) - zi()) * si() / so();
  }

  Real InFixedPoint(const Real& total, const Real& n, Steps& steps) const {
    const FixedPoint whole = NoteFixedPoint(F64(si() / so()), "f64(si / so)", steps);
    const int k = std::min({n.Log2(), 32, 31 + whole.e});
    steps.Note("k", k, "min(floor(log2(n)), 32, 31 + e)");
    const FixedPoint by = {steps.Note("m", Floor(whole.m.Scaled(k) / n), "floor(m * 2^k / n)"),
                           whole.e - k};
    steps.Note("e", by.e, "e - k");
    const Real v = steps.Note("v", total - n * zi(), "T - n * zi");
    if (arithmetic_.form == Form::kFixedPoint)
      return RoundedCode(NoteHighProduct(v, by, steps), arithmetic_.rounding, steps);
    const Real t = steps.Note("t", v * by.value(), "v * m * 2^(e - 31)");
    steps.Require(whole.e <= 30 && IsInt32(Abs(t) + Abs(z()) + 1),
                  "e <= 30, and the level fits int32");
    return RoundedCode(t, arithmetic_.rounding, steps);
  }

  Real OfRequantizedCodes(const Group& group, const Real& n, Steps& steps) {
    Real sum = n * z();
    for (const int64_t code : group) {
      Steps own(steps.recording());
      sum = sum + levels_.Get(code - RangeOf(codes().x.dtype()).min, own, [&](Steps& into) {
        Real q = RoundedProduct(code - zi(), si() / so(), arithmetic_.rounding, into);
        into.Require(IsInt32(most_ * (Abs(q) + Abs(z()))), "a sum of such levels fits int32");
        return q;
      });
      steps.Require(own.broken_condition().empty(), "si / so >= 2^-31, and no sum leaves int32");
    }
    steps.Note("S", sum, "the sum of {}((x - zi) * r) + z, where r has 31 bits of f64(si / so)",
               Name(arithmetic_.rounding));
    return Clamped(steps.Note("level", Round(sum / n, Mode::kTruncate), "truncate(S / n)"), steps);
  }

  Real WithRoundedOffset(const Real& total, const Real& n, Steps& steps) const {
    const Real share = steps.Note("u", F32(F32(zi() * si()) / so()), "f32(f32(zi * si) / so)");
    const Real half = share > 0 ? Real::PowerOfTwo(-1) : -Real::PowerOfTwo(-1);
    const Real b = steps.Note("b", Round(F32(share + half), Mode::kTruncate),
                              "truncate(f32(u + 1/2 with the sign of u))");
    const Real ratio = F32(si() / F32(F32(n) * so()));
    steps.Require(ratio >= Real::PowerOfTwo(-32), "the ratio is at least 2^-32");
    const FixedPoint by = NoteFixedPoint(ratio, "f32(si / f32(n * so))", steps);
    const Real t = NoteHighProduct(steps.Note("v", total, "T"), by, steps);
    const Real q =
        steps.Note("q", Round(t, arithmetic_.rounding), "{}(t)", Name(arithmetic_.rounding));
    const Real level = steps.Note("level", q - b + z(), "q - b + z");
    steps.Require(IsInt32(b) && IsInt32(level), "b and the level fit int32");
    return Clamped(level, steps);
  }

  Real FloatLevel(const Group& group, const Real& total, const Real& n, Steps& steps) const {
    const Rounding rounding = arithmetic_.rounding;
    if (arithmetic_.form == Form::kFloatRatio) {
      const Real r = steps.Note("r", F32(si() / F32(so() * F32(n))), "f32(si / f32(so * n))");
      return NoteFloatLevel(F32(total - n * zi()), r, "f32(T - n * zi) * r", z(),
                            ZeroPointStep::kAfter, rounding, steps);
    }
    if (arithmetic_.form == Form::kFloatQuotient) {
      const Real r = steps.Note("r", F32(F32(si() / so()) / F32(n)), "f32(f32(si / so) / n)");
      return NoteFloatLevel(F32(total - n * zi()), r, "f32(T - n * zi) * r", z(),
                            arithmetic_.zero_point, rounding, steps);
    }
    if (arithmetic_.form == Form::kFloatSum) {
      Real sum;
      for (const int64_t code : group) sum = F32(sum + F32((code - zi()) * si()));
      steps.Note("S", sum, "the float32 sum of f32((x - zi) * si), in order");
      return NoteFloatLevel(F32(sum / F32(n)), 1 / so(), "f32(S / n) / so", z(),
                            ZeroPointStep::kBefore, rounding, steps);
    }
    const Real r =
        steps.Note("r", F32(F32(si() / so()) * F32(1 / F32(n))), "f32(f32(si / so) * f32(1 / n))");
    const bool fuses = arithmetic_.form == Form::kFoldedFused;
    const Real share = F32(n * zi()) * r;
    const Real b = steps.Note(
        "b", F32(z() - (fuses ? share : F32(share))),
        fuses ? "f32(z - n * zi * r), as z below" : "f32(z - f32(n * zi * r)), as z below");
    return NoteFloatLevel(F32(total), r, "f32(T) * r", b,
                          fuses ? ZeroPointStep::kFused : ZeroPointStep::kBefore, rounding, steps);
  }

  ElementValue InAnyOrder(const Group& group, const Real& n, Steps& steps) const {
    FloatSum terms(FloatSum::Terms::kFloats);
    for (const int64_t code : group) terms.Add(F32((code - zi()) * si()));
    const ElementValue sum = terms.Result("f32((x - zi) * si)", steps);
    const auto code = [&](const Real& of, Steps& own) {
      return QuantizedCode(own.Note("v", F32(of / n), "f32(sum / n)"), Quantizing::kDivide,
                           ZeroPointStep::kAfter, arithmetic_.rounding, own);
    };
    const Interval ends = sum.enclosure.value_or(Interval{sum.value, sum.value});
    return Enclosed(
        code(sum.value, steps), [&](Steps& own) { return code(ends.low, own); },
        [&](Steps& own) { return code(ends.high, own); }, steps);
  }

  ElementValue Code(size_t index, Steps& steps) override {
    const Group group = group_of_(index);
    const Real n = steps.Note("n", CountOf(group), "the number of codes that count");
    const Real total = steps.Note("T", TotalOf(group), "their sum");
    const Form form = arithmetic_.form;
    steps.Require(form == Form::kExact || (IsInt32(total) && IsInt32(n * zi())),
                  "T and n * zi fit int32");
    if (is_fixed_point()) return InFixedPoint(total, n, steps);
    if (form == Form::kRequantizedCodes) return OfRequantizedCodes(group, n, steps);
    if (form == Form::kFloatAnyOrder) return InAnyOrder(group, n, steps);
    if (form == Form::kRoundedOffset) return WithRoundedOffset(total, n, steps);
    if (form == Form::kCodesReciprocal)
      return CodeOfCodes(
          steps.Note("c", F32(F32(total) * F32(1 / F32(n))), "f32(f32(T) * f32(1 / n))"),
          CodesResult::kAsItIs, arithmetic_.rounding, steps);
    if (form != Form::kExact && form != Form::kCodes)
      return Clamped(FloatLevel(group, total, n, steps), steps);
    return CodeOfCodes(steps.Note("c", total / n, "T / n"),
                       form == Form::kCodes ? CodesResult::kAsItIs : CodesResult::kRescaled,
                       arithmetic_.rounding, steps);
  }

  std::optional<Real> Bound() override {
    const Form form = arithmetic_.form;
    Real rounding = RoundingError(arithmetic_.rounding);
    if (form == Form::kExact || form == Form::kCodes) return rounding;
    if (most_ >= (1 << 22)) return std::nullopt;
    // No step's magnitude passes this, as the mean of the stored codes and zi each stay below half.
    const Real largest = 2 * Reach(RangeOf(codes().x.dtype()), 0) * si() / so() + Abs(z());
    const Real first_rounding = Real::PowerOfTwo(-2);
    // The multiplier keeps 29 bits, unless the ratio is so small that it is flushed or cut short.
    if (is_fixed_point())
      return rounding + first_rounding + largest.Scaled(-28) + Real::PowerOfTwo(-14);
    if (form == Form::kRequantizedCodes) return rounding + 1 + largest.Scaled(-30);
    const bool sums_floats = form == Form::kFloatSum || form == Form::kFloatAnyOrder;
    const Real of_floats = Gamma(10 + (sums_floats ? most_ : 0)) * largest;
    return rounding + of_floats +
           (form == Form::kRoundedOffset ? 3 * first_rounding + Gamma(1) : 0);
  }

  MeanArithmetic arithmetic_;
  std::function<Group(size_t)> group_of_;
  int64_t most_;
  bool counts_missing_;
  PerEntry<Real> levels_;
};

// How far element `index` of a tensor of shape `part` lies from the start of one of shape `whole`.
int64_t OffsetIn(const Shape& whole, const Shape& part, size_t index) {
  int64_t offset = 0;
  int64_t step = 1;
  for (size_t axis = whole.size(); axis-- > 0; step *= whole[axis]) {
    offset += static_cast<int64_t>(index % part[axis]) * step;
    index /= part[axis];
  }
  return offset;
}

}  // namespace

template <>
std::unique_ptr<Evaluator> MakeEvaluator(const MaxPoolOp& op, const MaxArithmetic& arithmetic) {
  return std::make_unique<MaxPool>(op, arithmetic);
}

template <>
std::unique_ptr<Evaluator> MakeEvaluator(const AveragePoolOp& op,
                                         const MeanArithmetic& arithmetic) {
  return std::make_unique<Mean>(
      op, arithmetic, [&op](size_t index) { return WindowOf(op, index); },
      op.height.kernel * op.width.kernel, op.counts_padding);
}

template <>
std::unique_ptr<Evaluator> MakeEvaluator(const MeanOp& op, const MeanArithmetic& arithmetic) {
  const auto group_of = [&op](size_t index) {
    const int64_t first = OffsetIn(op.x.shape(), op.kept, index);
    Group codes(ElementCount(op.reduced));
    for (size_t i = 0; i < codes.size(); ++i)
      codes[i] = op.x.IntAt(first + OffsetIn(op.x.shape(), op.reduced, i));
    return codes;
  };
  return std::make_unique<Mean>(op, arithmetic, group_of, ElementCount(op.reduced),
                                /*counts_missing=*/false);
}

}  // namespace qverify::reference
