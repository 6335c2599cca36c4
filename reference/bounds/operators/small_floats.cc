#include "reference/bounds/operators/small_floats.h"

#include <fmt/format.h>

#include <algorithm>

#include "core/operator.h"
#include "reference/breakpoints/bisection.h"
#include "reference/operators/small_floats.h"

namespace qverify::reference {
namespace {

Candidate Marked(Candidate candidate, const std::string& mark) {
  candidate.name += mark;
  candidate.shows_defect = !mark.empty();
  return candidate;
}

// Along a stair the output is constant, so its error is worst at one of the ends.
void OfferConversionBounds(const Survey& survey, const std::string& mark, BestBounds& best) {
  Pointwise reference(survey.function(), survey.arithmetic());
  const Case sample = survey.function().CaseOf(1, 0);
  const DType input = DataOf(sample.data()).dtype();
  const bool quantizes = IsReal(input);
  const FloatFormat& codes = FormatOf(quantizes ? sample.outputs().front().dtype : input);
  const Real scale = Abs(ValueAt(*sample.Find(sample.op().NameOf(Role::kScale)), 0));
  for (const Stair& stair : survey.staircase()->StairsIn(survey.Numbers())) {
    if (!stair.reading.defined() || stair.reading.side != Side::kInside) continue;
    const Real y = survey.Y(stair);
    for (const int64_t end : {stair.begin, stair.last()}) {
      reference.At(end);
      const std::optional<Real> error = reference.evaluator().ErrorOf(0, y);
      if (!error) continue;
      const Real steps = error->is_nan() ? Real::Infinity() : *error;
      best.Offer(Marked(survey.Attained("error", steps, "steps", end), mark));
      const Real q = Abs(survey.X(end)) / scale;
      if (!quantizes || !y.is_finite() || !(q >= Real::PowerOfTwo(codes.min_exponent())) ||
          sample.Find(sample.op().NameOf(Role::kZeroPoint)) != nullptr)
        continue;
      best.Offer(Marked(survey.Attained("relative_error", Abs(Abs(y) - q) / q, "of x", end), mark));
    }
  }
  if (quantizes && mark.empty()) OfferInsideEnds(survey, "unclipped", best);
}

// A block of one element, or of a peak and one other, under the arithmetic of a survey of peaks.
class Block {
 public:
  explicit Block(const Survey& peaks)
      : peaks_(peaks),
        operation_(peaks.reference().operation()),
        op_(*PartOf<BlocksOp>(operation_)) {
    op_.placement = {Granularity::kBlock, 0, 2};
  }

  // The code of the element at position `x`, beside the peak at `peak`.
  Real CodeOf(int64_t peak, int64_t x) {
    const Domain domain = peaks_.function().domain();
    op_.x = Tensor::OfBits(domain.dtype(), {2}, {domain.BitsAt(peak), domain.BitsAt(x)});
    Steps steps;
    return Visit(operation_, peaks_.arithmetic(), [&](const auto& op, const auto& arithmetic) {
      return MakeEvaluator(op, arithmetic)->Element(0, 1, steps).value;
    });
  }

  DType codes() const { return op_.output; }
  Real tensor_scale() const { return op_.tensor_scale ? ValueAt(*op_.tensor_scale, 0) : 1; }

 private:
  const Survey& peaks_;
  Operation operation_;
  BlocksOp& op_;
};

// The stairs of positive peaks whose scale is normal, and is not the highest or the lowest.
std::vector<Stair> OrdinaryStairs(const Survey& peaks) {
  const FloatFormat& format =
      FormatOf(peaks.function().OutputOf(peaks.function().CaseOf(1, 0)).dtype);
  std::vector<Stair> ordinary;
  for (const Stair& stair : peaks.staircase()->StairsIn(
           {peaks.function().ZeroPosition() + 1, peaks.Numbers().end - 1})) {
    const Real scale = Abs(peaks.Y(stair));
    if (stair.reading.defined() && scale > Real::PowerOfTwo(format.min_exponent()) &&
        scale < LargestFinite(format))
      ordinary.push_back(stair);
  }
  return ordinary;
}

// Under one scale, the error of an element is worst at an end of one of its own stairs, and weighs
// most beside the least peak that it can have. Codes lie closer together toward 0, so no element
// below a quarter of that peak can be the worst.
void OfferErrorsUnder(const Survey& peaks, const Stair& stair, Block& block,
                      const std::string& mark, BestBounds& best) {
  const Domain domain = peaks.function().domain();
  const Real unit = peaks.Y(stair) * block.tensor_scale();
  const FloatFormat& format = FormatOf(domain.dtype());
  const Tensor quarter =
      Tensor::OfBits(domain.dtype(), {},
                     {Encode(format, RoundTo(format, peaks.X(stair.begin) / 4, Mode::kFloor))});
  const auto read = [&](int64_t x) {
    return Reading{BitsOf(block.codes(), block.CodeOf(stair.last(), x))};
  };
  for (const Stair& step : Bisect({domain.PositionOf(quarter, 0), stair.end}, read)) {
    const Real y = Decode(FormatOf(block.codes()), step.reading.bits) * unit;
    for (const int64_t x :
         {step.begin, step.last(), std::clamp(stair.begin, step.begin, step.last())}) {
      const int64_t peak = std::max(x, stair.begin);
      if (x != peak && peaks.function().placement().block_size == 1) continue;
      Candidate candidate =
          peaks.Attained("error", Abs(peaks.X(x) - y) / peaks.X(peak), "of the peak", x);
      candidate.at += ", peak = " + domain.TextAt(peak);
      candidate.witness = [function = peaks.function(), peak, x] {
        return function.BlockOf(peak, x);
      };
      best.Offer(Marked(std::move(candidate), mark));
    }
  }
  const Real a = peaks.X(stair.last());
  const Real lost = AtLeast(a - LargestFinite(FormatOf(block.codes())) * unit, 0);
  best.Offer(Marked(peaks.Attained("clipping", lost / a, "of the peak", stair.last()), mark));
}

// With n the code that the peak goes to, a level is within 1/2 of x / d, and is clamped by at most
// 1 if that is qmin. The stored scale is within 2^-11 of d, and all else that is rounded adds less
// than 2^-20 of the peak.
void OfferIntegerBlockBounds(const Block& block, const IntegerBlocksArithmetic& arithmetic,
                             BestBounds& best) {
  const bool is_signed = arithmetic.span == IntegerBlocksArithmetic::Span::kSignedPeak;
  const Real step = 1 / Real(RangeOf(block.codes()).max + (is_signed ? 1 : 0));
  const Real slack = Real::PowerOfTwo(-11) + Real::PowerOfTwo(-20);
  best.Offer({"error", (is_signed ? step : step / 2) + slack, "of the peak"});
  best.Offer({"clipping", (is_signed ? step : 0) + slack, "of the peak"});
}

void OfferBlockBounds(const Survey& peaks, const std::string& mark, BestBounds& best) {
  const std::vector<Stair> ordinary = OrdinaryStairs(peaks);
  if (ordinary.empty())
    return best.Note("No peak has a scale within the normal range of its type.");
  Block block(peaks);
  if (const auto* integers = std::get_if<IntegerBlocksArithmetic>(&peaks.arithmetic())) {
    OfferIntegerBlockBounds(block, *integers, best);
  } else {
    for (const Stair& stair : ordinary) OfferErrorsUnder(peaks, stair, block, mark, best);
  }
  if (!mark.empty()) return;
  for (const auto& [name, end, worst] :
       {std::tuple("peak_min", ordinary.front().begin, Worst::kGreatest),
        std::tuple("peak_max", ordinary.back().last(), Worst::kLeast)}) {
    Candidate candidate = peaks.Attained(name, peaks.X(end), "x", end);
    candidate.worst = worst;
    candidate.text = peaks.function().domain().TextAt(end);
    best.Offer(std::move(candidate));
  }
  best.Note(
      "The bounds hold for peaks from peak_min to peak_max, whose scale is at neither end of its "
      "type.");
}

}  // namespace

bool IsOfSmallFloats(const Case& input) {
  return input.scales_blocks() || IsSmallFloat(input.outputs().front().dtype) ||
         (input.is_elementwise() && IsSmallFloat(DataOf(input.data()).dtype()));
}

void OfferSmallFloatBounds(const Survey& survey, const std::string& mark, BestBounds& best) {
  if (survey.staircase() == nullptr) throw NoBounds{"its inputs are too many to list"};
  if (survey.function().varied() == ScalarFunction::Varied::kPeak)
    return OfferBlockBounds(survey, mark, best);
  OfferConversionBounds(survey, mark, best);
  if (SizeOf(survey.Defined()) < survey.Numbers().size())
    best.Note("The profile leaves some inputs undefined. The bounds hold for the others.");
}

void OfferCodeDifference(const Survey& first, const Survey& second, const std::string& mark,
                         BestBounds& best) {
  const ScalarFunction& function = first.function();
  const DType output = function.OutputOf(function.CaseOf(1, 0)).dtype;
  const auto place = [&](const Stair& stair) {
    return Domain(output).PositionOf(Tensor::OfBits(output, {}, {stair.reading.bits}), 0);
  };
  const char* name =
      function.varied() == ScalarFunction::Varied::kPeak ? "scale_difference" : "difference";
  ForEachOverlap(*first.staircase(), *second.staircase(), first.Numbers(),
                 [&](Stretch part, const Stair& a, const Stair& b) {
                   if (!a.reading.defined() || !b.reading.defined()) return;
                   const bool has_nan = first.Y(a).is_nan() || second.Y(b).is_nan();
                   Real apart = std::abs(place(a) - place(b));
                   if (has_nan)
                     apart = first.Y(a).is_nan() == second.Y(b).is_nan() ? 0 : Real::Infinity();
                   best.Offer(Marked(first.Attained(name, apart, "codes", part.begin), mark));
                 });
}

}  // namespace qverify::reference
