#include "optimized/api/internal/histogram.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <utility>

namespace qverify::api::internal {
namespace {

constexpr auto kKeys = static_cast<int64_t>(Histogram::kBins);
// A logarithmic step is a float's exponent and the first 6 of its 23 fraction bits.
constexpr int kDroppedBits = 17;

int64_t StepOf(float value) { return std::bit_cast<uint32_t>(std::fabs(value)) >> kDroppedBits; }

// The narrowest bins that cover the range, but none narrower than the spacing of floats at its
// peak. So every edge is a float, and the width never shrinks as the range grows.
double BinsPerUnit(Range range) {
  const float peak = std::max(range.peak(), std::numeric_limits<float>::min());
  double bins_per_unit = std::ldexp(1.0, 23 - std::ilogb(peak));
  while (std::floor(range.max * bins_per_unit) - std::floor(range.min * bins_per_unit) >= kKeys) {
    bins_per_unit /= 2;
  }
  return bins_per_unit;
}

}  // namespace

int64_t Histogram::Grid::Key(float value) const {
  if (spacing == Spacing::kLinear) return static_cast<int64_t>(std::floor(value * bins_per_unit));
  const int64_t step = std::max<int64_t>(StepOf(value) - lowest_step, 0);
  return std::signbit(value) ? -1 - step : step;
}

double Histogram::Grid::Edge(int64_t key) const {
  if (spacing == Spacing::kLinear) return static_cast<double>(key) / bins_per_unit;
  if (key == 0) return 0;
  const auto step = static_cast<uint32_t>(std::abs(key) + lowest_step);
  const auto magnitude = std::bit_cast<float>(step << kDroppedBits);
  return key < 0 ? -magnitude : magnitude;
}

float Histogram::Grid::Member(int64_t key) const {
  // A logarithmic bin holds the edge that is nearer to zero.
  if (spacing == Spacing::kLogarithmic && key < 0) return -static_cast<float>(Edge(-1 - key));
  return static_cast<float>(std::max<double>(Edge(key), std::numeric_limits<float>::lowest()));
}

void Histogram::Cover(Range range) {
  range_ = range;
  Grid grid = {.spacing = grid_.spacing};
  if (grid.spacing == Spacing::kLinear) {
    grid.bins_per_unit = BinsPerUnit(range);
    grid.first_key = grid.Key(range.min);
  } else {
    grid.lowest_step = std::max<int64_t>(StepOf(range.peak()) - (kKeys / 2 - 1), 0);
    grid.first_key = -kKeys / 2;
  }
  if (grid == grid_) return;
  std::vector<uint64_t> counts(kBins);
  for (size_t i = 0; i < kBins; ++i) {
    if (counts_[i] == 0) continue;
    const float member = grid_.Member(grid_.first_key + static_cast<int64_t>(i));
    counts[static_cast<size_t>(grid.Key(member) - grid.first_key)] += counts_[i];
  }
  grid_ = grid;
  counts_ = std::move(counts);
}

void Histogram::Add(std::span<const float> values) {
  for (const float value : values) {
    ++(value == 0 ? zeros_ : counts_[static_cast<size_t>(grid_.Key(value) - grid_.first_key)]);
  }
}

std::vector<Bin> Histogram::Bins() const {
  std::vector<Bin> bins;
  for (size_t i = 0; i < kBins; ++i) {
    if (counts_[i] == 0) continue;
    const int64_t key = grid_.first_key + static_cast<int64_t>(i);
    bins.push_back({std::max<double>(grid_.Edge(key), range_.min),
                    std::min<double>(grid_.Edge(key + 1), range_.max),
                    static_cast<double>(counts_[i])});
  }
  return bins;
}

}  // namespace qverify::api::internal
