#include "reference/bounds/elementwise.h"

#include <fmt/format.h>
#include "core/operator.h"

namespace qverify::reference {
namespace {

// The greatest of some values, and an input that gives it. NaN counts as infinite.
struct Peak {
  void Offer(const Real& candidate, int64_t at) {
    const Real size = candidate.is_nan() ? Real::Infinity() : Abs(candidate);
    if (position && size <= value) return;
    value = size;
    position = at;
  }

  Real value;
  std::optional<int64_t> position;
};

// In steps, and in real units if a step has a size.
void OfferInBothUnits(const Survey& survey, Candidate candidate, BestBounds& best) {
  best.Offer(candidate);
  if (!survey.grid() || !survey.grid()->step) return;
  candidate.name += "_real";
  candidate.unit = "real units";
  candidate.value = candidate.value * *survey.grid()->step;
  best.Offer(std::move(candidate));
}

// Weighted sums over the inputs, from which the mean error and its square follow. They are divided
// by the grid's step only at the end, which keeps the denominators small.
struct Moments {
  void Add(const Real& count, const Real& mean_x, const Real& output) {
    weight = weight + count;
    x = x + count * mean_x;
    y = y + count * output;
  }

  Real TotalError(const Grid& grid) const {
    return y * grid.output.slope - x * grid.input.slope +
           weight * (grid.output.intercept - grid.input.intercept);
  }

  Real weight;
  Real x;
  Real y;
};

// The values of x whose real-number result is not clamped.
Interval Unclipped(const Grid& grid) {
  if (!grid.range || grid.input.slope.is_zero()) return {-Real::Infinity(), Real::Infinity()};
  const Real first = (grid.range->low - grid.input.intercept) / grid.input.slope;
  const Real second = (grid.range->high - grid.input.intercept) / grid.input.slope;
  return {AtMost(first, second), AtLeast(first, second)};
}

// Each integer counts once. A float stands for the real numbers that round to it.
void AddStair(const Survey& survey, const Stair& stair, const Interval& window, Moments& moments) {
  Real low = survey.X(stair.begin);
  Real high = survey.X(stair.last());
  if (!IsFloat(survey.function().domain().dtype())) {
    low = AtLeast(low, Round(window.low, Mode::kCeiling));
    high = AtMost(high, Floor(window.high));
    if (low <= high) moments.Add(high - low + 1, (low + high).Scaled(-1), survey.Y(stair));
    return;
  }
  if (low.is_infinite()) return;
  const auto halfway = [](const Real& x, const Real& next) {
    return next.is_finite() ? (x + next).Scaled(-1) : x;
  };
  low = AtLeast(halfway(low, survey.X(stair.begin - 1)), window.low);
  high = AtMost(halfway(high, survey.X(stair.end)), window.high);
  if (low < high) moments.Add(high - low, (low + high).Scaled(-1), survey.Y(stair));
}

void OfferMeanErrors(const Survey& survey, BestBounds& best) {
  const Grid& grid = *survey.grid();
  const Interval window = Unclipped(grid);
  const int64_t zero = survey.function().ZeroPosition();
  Moments below;
  Moments at_zero;
  Moments above;
  for (const Stair& stair : survey.staircase()->StairsIn(survey.Numbers())) {
    if (!stair.reading.defined()) continue;
    AddStair(survey, stair, window,
             stair.begin == zero ? at_zero : (stair.begin < zero ? below : above));
  }
  const Real weight = below.weight + at_zero.weight + above.weight;
  const Real mean =
      (below.TotalError(grid) + at_zero.TotalError(grid) + above.TotalError(grid)) / weight;
  if (!mean.is_finite()) return;
  const Real outward = (above.TotalError(grid) - below.TotalError(grid)) / weight;
  best.Offer({"mean_error", mean, "steps", Certainty::kExact, Worst::kFurthestFromZero});
  best.Offer({"mean_error_outward", grid.input.slope < 0 ? -outward : outward, "steps",
              Certainty::kExact, Worst::kFurthestFromZero});
}

}  // namespace

// Along a stair the output is constant and the real-number result is monotone, so the error is
// worst at one of its ends.
void OfferError(const Survey& survey, const std::string& name, bool shows_defect,
                BestBounds& best) {
  if (!survey.grid()) return best.Note("Some of its parameters give no grid, and so no error.");
  if (!survey.is_listed())
    return OfferInBothUnits(survey, {name, survey.ErrorBound(), "steps"}, best);
  Peak peak;
  for (const Stair& stair : survey.staircase()->StairsIn(survey.Numbers())) {
    if (!stair.reading.defined()) continue;
    for (const int64_t end : {stair.begin, stair.last()}) {
      peak.Offer(survey.grid()->Error(survey.X(end), survey.Y(stair)), end);
    }
  }
  if (!peak.position) return best.Note("With some of its parameters no output is defined.");
  Candidate candidate = survey.Attained(name, peak.value, "steps", *peak.position);
  candidate.shows_defect = shows_defect;
  OfferInBothUnits(survey, std::move(candidate), best);
}

void OfferForwardBounds(const Survey& survey, BestBounds& best) {
  OfferError(survey, "error", /*shows_defect=*/false, best);
  if (!survey.grid() || survey.staircase() == nullptr || survey.Defined().empty()) return;
  if (survey.is_listed()) OfferMeanErrors(survey, best);
  if (survey.grid()->range) OfferInsideEnds(survey, "unclipped", best);
  OfferNudging(survey, best);
  if (SizeOf(survey.Defined()) < survey.Numbers().size()) {
    best.Note("The profile leaves some inputs undefined. The bounds hold for the others.");
  }
}

void OfferNudging(const Survey& survey, BestBounds& best) {
  const Pointwise& reference = survey.reference();
  if (!reference.Derived("lo") || survey.Defined().empty()) return;
  const Operator& op = OperatorNamed(survey.function().op());
  for (const auto& [given, nudged] : {std::pair(op.NameOf(Role::kLowerBound), "lo"),
                                      std::pair(op.NameOf(Role::kUpperBound), "hi")}) {
    const Real moved = *reference.Derived(nudged) - *reference.Derived(given);
    const std::string name = fmt::format("nudge_{}", given);
    best.Offer({name, moved / *reference.Derived("s"), "steps", Certainty::kExact,
                Worst::kFurthestFromZero});
    best.Offer({name + "_real", moved, "real units", Certainty::kExact, Worst::kFurthestFromZero});
  }
}

void OfferDifference(const Survey& first, const Survey& second, const std::string& name,
                     bool shows_defect, BestBounds& best) {
  if (!first.grid()) return;
  if (!first.is_listed() || !second.is_listed()) {
    const bool is_same = first.arithmetic() == second.arithmetic();
    const bool share_grid =
        second.grid() && first.grid()->input.intercept == second.grid()->input.intercept;
    const Real sum = share_grid ? first.ErrorBound() + second.ErrorBound() : Real::Infinity();
    return best.Offer({name, is_same ? Real() : sum, "steps"});
  }
  Peak peak;
  const auto compare = [&](Stretch part, const Stair& a, const Stair& b) {
    if (!a.reading.defined() || !b.reading.defined()) return;
    const Real apart = a.reading.bits == b.reading.bits ? Real() : first.Y(a) - second.Y(b);
    peak.Offer(apart * first.grid()->output.slope, part.begin);
  };
  ForEachOverlap(*first.staircase(), *second.staircase(), first.Numbers(), compare);
  if (!peak.position) return;
  Candidate candidate = first.Attained(name, peak.value, "steps", *peak.position);
  candidate.shows_defect = shows_defect;
  best.Offer(std::move(candidate));
}

}  // namespace qverify::reference
