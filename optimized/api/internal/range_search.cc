#include "optimized/api/internal/range_search.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>
#include <span>

namespace qverify::api::internal {
namespace {

using Bins = std::vector<Bin>;

// Codes 0 to `steps`, spread evenly from `low` to `high`.
struct Ladder {
  double low = 0;
  double high = 0;
  double steps = 1;

  double step() const { return (high - low) / steps; }
  // The greatest value that rounds to the code.
  double Ceiling(size_t code) const { return low + (static_cast<double>(code) + 0.5) * step(); }
  size_t CodeOf(double value) const {
    return static_cast<size_t>(std::clamp((value - low) / step() + 0.5, 0.0, steps));
  }
  size_t size() const { return static_cast<size_t>(steps) + 1; }
};

using Cost = std::function<double(const Bins&, const Ladder&)>;

double StepsOf(const Scheme& scheme) {
  return static_cast<double>(scheme.codes().max) - static_cast<double>(scheme.codes().min);
}

double Total(std::span<const Bin> bins) {
  double total = 0;
  for (const Bin& bin : bins) total += bin.count;
  return total;
}

// The value below which so many lie, if they are spread evenly within each bin.
double Quantile(const Bins& bins, double rank) {
  for (const Bin& bin : bins) {
    if (rank <= bin.count) return std::lerp(bin.low, bin.high, rank / bin.count);
    rank -= bin.count;
  }
  return bins.back().high;
}

// Rounding errs by step^2 / 12 on average, and clamping by the square of the excess.
double SquaredError(const Bins& bins, const Ladder& ladder) {
  const double rounding = ladder.step() * ladder.step() / 12;
  double sum = 0;
  for (const Bin& bin : bins) {
    const double excess = std::max(ladder.low - bin.middle(), bin.middle() - ladder.high);
    sum += bin.count * (excess > 0 ? excess * excess : rounding);
  }
  return sum;
}

// The sum of p log(p / q). p is the histogram with what is clamped moved into its outermost bins.
// q knows only what is not clamped, and shares each code's count evenly among that code's bins.
double Divergence(const Bins& bins, const Ladder& ladder) {
  const auto first = std::ranges::lower_bound(bins, ladder.low, {}, &Bin::middle);
  const auto last = std::ranges::upper_bound(bins, ladder.high, {}, &Bin::middle);
  if (first >= last) return std::numeric_limits<double>::infinity();
  std::vector<double> code_counts(ladder.size());
  std::vector<double> code_bins(ladder.size());
  for (auto bin = first; bin != last; ++bin) {
    const size_t code = ladder.CodeOf(bin->middle());
    code_counts[code] += bin->count;
    code_bins[code] += 1;
  }
  double sum = 0;
  for (auto bin = first; bin != last; ++bin) {
    double p = bin->count;
    if (bin == first) p += Total({bins.begin(), first});
    if (bin + 1 == last) p += Total({last, bins.end()});
    const size_t code = ladder.CodeOf(bin->middle());
    sum += p * std::log(p * code_bins[code] / code_counts[code]);
  }
  return sum;
}

// The sum of n log(n) over the codes' counts, which falls as their entropy rises. Needs bins that
// are no wider than a step, so that each is shared between at most two codes.
double Concentration(const Bins& bins, const Ladder& ladder) {
  std::vector<double> counts(ladder.size());
  for (const Bin& bin : bins) {
    const size_t lower = ladder.CodeOf(bin.low);
    const size_t upper = ladder.CodeOf(bin.high);
    const double share =
        lower == upper ? 1 : (ladder.Ceiling(lower) - bin.low) / (bin.high - bin.low);
    counts[lower] += share * bin.count;
    counts[upper] += (1 - share) * bin.count;
  }
  double sum = 0;
  for (const double count : counts) sum += count > 0 ? count * std::log(count) : 0;
  return sum;
}

// The bound of least cost, from `widest` down by up to 2^32: in half octaves, and then in 64ths of
// an octave around the best of those. A narrower bound must do better by more than noise.
double BestBound(double widest, const std::function<double(double)>& cost) {
  constexpr int kOctave = 64;
  constexpr int kCoarse = kOctave / 2;
  const auto bound = [&](int place) { return widest * std::exp2(-place / double{kOctave}); };
  int best = 0;
  double least = cost(widest);
  const auto scan = [&](int from, int to, int stride) {
    for (int place = from; place <= to; place += stride) {
      const double value = cost(bound(place));
      if (!(value * (1 + 1e-9) < least)) continue;
      least = value;
      best = place;
    }
  };
  scan(kCoarse, 32 * kOctave, kCoarse);
  scan(std::max(best - kCoarse, 0) + 1, best + kCoarse - 1, 1);
  return bound(best);
}

// Considers only ladders that hold 0, and whose step is at least `least_step`.
Range Search(const Histogram& histogram, const Scheme& scheme, double least_step,
             const Cost& cost) {
  const Bins bins = histogram.Bins();
  const Range seen = histogram.range();
  const bool symmetric = scheme.mode == Mode::kSymmetric;
  const double steps = StepsOf(scheme);
  const double most_below = symmetric ? seen.peak() : std::max(-seen.min, 0.0F);
  const double most_above = symmetric ? seen.peak() : std::max(seen.max, 0.0F);
  if (seen.min == seen.max || most_below + most_above < least_step * steps) return seen;

  const auto cost_of = [&](double below, double above) {
    const Ladder ladder = {-std::min(below, most_below), std::min(above, most_above), steps};
    const bool resolved = ladder.step() > 0 && ladder.step() >= least_step;
    return resolved ? cost(bins, ladder) : std::numeric_limits<double>::infinity();
  };
  // Both ends move together first, since an outlier at one end hides any gain at the other.
  double below = BestBound(seen.peak(), [&](double bound) { return cost_of(bound, bound); });
  double above = below;
  if (!symmetric && seen.min < 0 && seen.max > 0) {
    for (int round = 0; round < 2; ++round) {
      above = BestBound(most_above, [&](double bound) { return cost_of(below, bound); });
      below = BestBound(most_below, [&](double bound) { return cost_of(bound, above); });
    }
  }
  return {static_cast<float>(std::clamp<double>(seen.min, -below, above)),
          static_cast<float>(std::clamp<double>(seen.max, -below, above))};
}

// The linear searches keep a count for each code, and cannot tell more codes apart than bins.
Range SearchLinear(const Histogram& histogram, const Scheme& scheme, const Cost& cost) {
  if (StepsOf(scheme) >= Histogram::kBins) return histogram.range();
  return Search(histogram, scheme, histogram.linear_width(), cost);
}

}  // namespace

Range PercentileRange(const Histogram& histogram, double percentile) {
  if (percentile == 100) return histogram.range();
  Bins bins = histogram.Bins();
  if (histogram.zeros() > 0) {
    const auto place = std::ranges::lower_bound(bins, 0.0, {}, &Bin::middle);
    bins.insert(place, {0, 0, static_cast<double>(histogram.zeros())});
  }
  const double total = Total(bins);
  return {static_cast<float>(Quantile(bins, total * (100 - percentile) / 100)),
          static_cast<float>(Quantile(bins, total * percentile / 100))};
}

Range LeastErrorRange(const Histogram& histogram, const Scheme& scheme) {
  return Search(histogram, scheme, 0, SquaredError);
}

Range LeastDivergenceRange(const Histogram& histogram, const Scheme& scheme) {
  return SearchLinear(histogram, scheme, Divergence);
}

Range MostEntropyRange(const Histogram& histogram, const Scheme& scheme) {
  return SearchLinear(histogram, scheme, Concentration);
}

}  // namespace qverify::api::internal
