#include "optimized/api/internal/min_max.h"

#include <algorithm>
#include <limits>

#include "optimized/api/internal/slices.h"
#include "optimized/kernels/internal/dispatch.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "optimized/api/internal/min_max.cc"
#include <hwy/foreach_target.h>

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace qverify::api::internal::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

// Targets disagree on the minimum of a NaN, so both functions sum x * 0 on the side. That is NaN
// once any x is not finite, and they return whether it stayed 0.

// Widens one range by all the values.
bool WidenOne(const float* values, size_t count, float* min, float* max) {
  const hn::ScalableTag<float> d;
  const size_t lanes = hn::Lanes(d);
  const auto first = hn::Set(d, values[0]);
  auto low = first;
  auto high = first;
  auto poison = hn::Zero(d);
  size_t i = 0;
  for (; i + 2 * lanes <= count; i += 2 * lanes) {
    const auto a = hn::LoadU(d, values + i);
    const auto b = hn::LoadU(d, values + i + lanes);
    low = hn::Min(low, hn::Min(a, b));
    high = hn::Max(high, hn::Max(a, b));
    poison = hn::Add(poison, hn::Add(hn::Mul(a, hn::Zero(d)), hn::Mul(b, hn::Zero(d))));
  }
  for (; i < count; i += lanes) {
    const auto x = hn::LoadNOr(first, d, values + i, count - i);
    low = hn::Min(low, x);
    high = hn::Max(high, x);
    poison = hn::Add(poison, hn::Mul(x, hn::Zero(d)));
  }
  *min = std::min(*min, hn::ReduceMin(d, low));
  *max = std::max(*max, hn::ReduceMax(d, high));
  return hn::ReduceSum(d, poison) == 0;
}

// Widens each range by its own value.
bool WidenEach(const float* values, size_t count, float* mins, float* maxes) {
  const hn::ScalableTag<float> d;
  const size_t lanes = hn::Lanes(d);
  auto poison = hn::Zero(d);
  size_t i = 0;
  for (; i + lanes <= count; i += lanes) {
    const auto x = hn::LoadU(d, values + i);
    hn::StoreU(hn::Min(hn::LoadU(d, mins + i), x), d, mins + i);
    hn::StoreU(hn::Max(hn::LoadU(d, maxes + i), x), d, maxes + i);
    poison = hn::Add(poison, hn::Mul(x, hn::Zero(d)));
  }
  if (const size_t rest = count - i; rest > 0) {
    const auto x = hn::LoadN(d, values + i, rest);
    hn::StoreN(hn::Min(hn::LoadN(d, mins + i, rest), x), d, mins + i, rest);
    hn::StoreN(hn::Max(hn::LoadN(d, maxes + i, rest), x), d, maxes + i, rest);
    poison = hn::Add(poison, hn::Mul(x, hn::Zero(d)));
  }
  return hn::ReduceSum(d, poison) == 0;
}

}  // namespace qverify::api::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace qverify::api::internal {

HWY_EXPORT(WidenOne);
HWY_EXPORT(WidenEach);

Result<std::vector<Range>> SliceRanges(std::span<const float> values, const Shape& shape,
                                       const Scheme& scheme, Target target) {
  const auto widen_one = QVERIFY_FOR_TARGET(WidenOne, target);
  const auto widen_each = QVERIFY_FOR_TARGET(WidenEach, target);
  const size_t slices = ElementCount(*scheme.ParamShape(shape));
  std::vector<float> mins(slices, std::numeric_limits<float>::max());
  std::vector<float> maxes(slices, std::numeric_limits<float>::lowest());
  bool finite = true;
  ForEachStretch(values, shape, scheme, [&](const Stretch& stretch) {
    const auto widen = stretch.stride == 0 ? widen_one : widen_each;
    finite = finite && widen(stretch.values.data(), stretch.values.size(), &mins[stretch.slice],
                             &maxes[stretch.slice]);
  });
  if (!finite) return Status::Invalid("observed values must be finite");
  std::vector<Range> ranges(slices);
  // Targets also disagree on the minimum of -0 and +0. Adding +0 makes both +0.
  for (size_t i = 0; i < slices; ++i) ranges[i] = {mins[i] + 0.0F, maxes[i] + 0.0F};
  return ranges;
}

}  // namespace qverify::api::internal
#endif  // HWY_ONCE
