#include "properties/model/likeness.h"

#include <algorithm>
#include <cmath>
#include <vector>

namespace qverify::model {
namespace {

// Sums over the changes from each element to the one half an axis further on.
struct Changes {
  double expected_squares = 0;
  double got_squares = 0;
  double products = 0;
};

Changes ChangesAlong(const Tensor& expected, const Tensor& got, size_t stride, size_t extent) {
  Changes changes;
  for (size_t index = 0; index < expected.size(); ++index) {
    if (index / stride % extent >= extent / 2) continue;
    const size_t other = index + extent / 2 * stride;
    const double wanted = expected.FloatAt(other) - expected.FloatAt(index);
    const double seen = got.FloatAt(other) - got.FloatAt(index);
    if (!std::isfinite(wanted) || !std::isfinite(seen)) continue;
    changes.expected_squares += wanted * wanted;
    changes.got_squares += seen * seen;
    changes.products += wanted * seen;
  }
  return changes;
}

}  // namespace

void Nearness::Add(double expected, double got) {
  if (!std::isfinite(expected) || !std::isfinite(got)) return;
  ++count_;
  distance_ += std::abs(got - expected);
  size_ += std::abs(expected);
}

bool Nearness::IsNear() const {
  if (IsSmallFloat(dtype_)) return distance_ <= std::ldexp(size_, -FormatOf(dtype_).mantissa_bits);
  return distance_ <= (IsFloat(dtype_) ? size_ / 64 : static_cast<double>(count_));
}

bool AreNear(const Tensor& expected, const Tensor& got) {
  Nearness nearness(expected.dtype());
  for (size_t index = 0; index < expected.size(); ++index)
    nearness.Add(expected.FloatAt(index), got.FloatAt(index));
  return nearness.IsNear();
}

// Outputs for any two inputs share the level of each channel. So it is the changes within a channel
// that must correlate: those along the axis on which they are least.
bool AreUnrelated(const Tensor& expected, const Tensor& got) {
  constexpr size_t kFewestElements = 64;
  constexpr double kLeastCorrelation = 0.4;
  if (expected.size() < kFewestElements) return false;
  std::vector<Changes> axes;
  size_t stride = expected.size();
  for (const int64_t extent : expected.shape()) {
    stride /= extent;
    const Changes changes = ChangesAlong(expected, got, stride, extent);
    if (changes.expected_squares > 0) axes.push_back(changes);
  }
  if (axes.empty()) return false;
  const Changes least = std::ranges::min(axes, {}, &Changes::expected_squares);
  return std::abs(least.products) <=
         kLeastCorrelation * std::sqrt(least.expected_squares * least.got_squares);
}

}  // namespace qverify::model
