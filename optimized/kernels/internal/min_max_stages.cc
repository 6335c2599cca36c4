#include "optimized/kernels/internal/dispatch.h"
#include "optimized/kernels/internal/fake_quant_stages.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "optimized/kernels/internal/min_max_stages.cc"
#include <hwy/foreach_target.h>

#include "optimized/kernels/internal/sums-inl.h"

HWY_BEFORE_NAMESPACE();
namespace qverify::kernels::internal::HWY_NAMESPACE {
namespace {

using Scaling = MinMaxArithmetic::Scaling;
using Mask = hn::Mask<Float32Tag>;

// Only x and u need flushing: a later subnormal vanishes in the sum with 1/2, and the scale and its
// whole multiples are normal.
//
// With an ordinary scale even they do not. The low bound is then 0 or at least 2^-64 in size. If it
// is not 0, it absorbs a subnormal x, and u is not subnormal. If it is, a subnormal u gives a t
// under 2^-61, which vanishes in the sum with 1/2.
//
// The loops take the tile by value, since a store to y might change what a reference names.
template <Spacing kSpacing, bool kOrdinary, Scaling kScaling>
void ForwardAs(const MinMaxLanes& lanes, Tile tile) {
  const LaneParameter<float, kSpacing> low(lanes.low, tile);
  const LaneParameter<float, kSpacing> high(lanes.high, tile);
  const LaneParameter<float, kSpacing> scale(lanes.scale, tile);
  const LaneParameter<float, kSpacing> inverse(lanes.inverse, tile);
  const LaneParameter<float, kSpacing> zero_level(lanes.zero_level, tile);
  const auto flushed = [](Float32s v) HWY_ATTR { return kOrdinary ? v : FlushSubnormals(v); };
  StoreReals(tile, [&](size_t i) HWY_ATTR {
    const Float32s x = flushed(LoadElements(kFloats, tile.x, i));
    // Comparisons let a NaN through on every target, which Min and Max do not.
    const Float32s raised = hn::IfThenElse(hn::Lt(x, low.At(i)), low.At(i), x);
    const Float32s clamped = hn::IfThenElse(hn::Gt(raised, high.At(i)), high.At(i), raised);
    const Float32s u = flushed(hn::Sub(clamped, low.At(i)));
    Float32s t;
    if constexpr (kScaling == Scaling::kDivide) {
      t = hn::Sub(hn::Div(u, scale.At(i)), zero_level.At(i));
    } else if constexpr (kScaling == Scaling::kReciprocal) {
      t = hn::Sub(hn::Mul(u, inverse.At(i)), zero_level.At(i));
    } else {
      t = FusedMulAdd(u, inverse.At(i), hn::Neg(zero_level.At(i)));
    }
    const Float32s y = hn::Mul(hn::Floor(hn::Add(t, hn::Set(kFloats, 0.5F))), scale.At(i));
    return kOrdinary ? y : hn::IfThenZeroElse(hn::Eq(scale.At(i), hn::Zero(kFloats)), y);
  });
}

template <Spacing kSpacing>
void ForwardFromLowerBound(const MinMaxLanes& lanes, Tile tile) {
  const LaneParameter<float, kSpacing> low(lanes.low, tile);
  const LaneParameter<float, kSpacing> high(lanes.high, tile);
  const LaneParameter<float, kSpacing> scale(lanes.scale, tile);
  const LaneParameter<float, kSpacing> inverse(lanes.inverse, tile);
  // For t >= 0, away(t) = floor(f(t + this)). Adding 1/2 itself would carry this very t up to 1.
  constexpr float kJustUnderHalf = 0x1.fffffep-2F;
  StoreReals(tile, [&](size_t i) HWY_ATTR {
    const Float32s x = LoadElements(kFloats, tile.x, i);
    const Float32s raised = hn::IfThenElse(hn::Gt(x, low.At(i)), x, low.At(i));
    const Float32s t = hn::Mul(hn::Sub(hn::Min(raised, high.At(i)), low.At(i)), inverse.At(i));
    const Float32s steps = hn::Floor(hn::Add(t, hn::Set(kFloats, kJustUnderHalf)));
    const Float32s y = hn::Add(hn::Mul(steps, scale.At(i)), low.At(i));
    return hn::IfThenZeroElse(hn::Eq(scale.At(i), hn::Zero(kFloats)), y);
  });
}

template <Spacing kSpacing, bool kOrdinary>
void ForwardBy(Scaling scaling, const MinMaxLanes& lanes, const Tile& tile) {
  using enum MinMaxArithmetic::Scaling;
  if (scaling == kFromLowerBound) return ForwardFromLowerBound<kSpacing>(lanes, tile);
  if (scaling == kDivide) return ForwardAs<kSpacing, kOrdinary, kDivide>(lanes, tile);
  if (scaling == kReciprocal) return ForwardAs<kSpacing, kOrdinary, kReciprocal>(lanes, tile);
  ForwardAs<kSpacing, kOrdinary, kReciprocalFused>(lanes, tile);
}

void Forward(MinMaxArithmetic arithmetic, const MinMaxLanes& lanes, const Tile& tile) {
  using enum Spacing;
  static constexpr decltype(&ForwardBy<kLanes, false>) kVersions[2][2] = {
      {ForwardBy<kLanes, false>, ForwardBy<kLanes, true>},
      {ForwardBy<kUniform, false>, ForwardBy<kUniform, true>}};
  kVersions[tile.uniform()][lanes.are_ordinary](arithmetic.scaling, lanes, tile);
}

// The bounds are such that x needs no flushing. A subnormal gradient is multiplied by 0, which
// gives what flushing it would.
template <Spacing kSpacing, bool kOrdinary>
void BackwardAs(const MinMaxLanes& lanes, LaneSums sums, Tile tile) {
  const LaneParameter<float, kSpacing> low(lanes.low, tile);
  const LaneParameter<float, kSpacing> high(lanes.high, tile);
  const LaneParameter<float, kSpacing> scale(lanes.scale, tile);
  const auto gradient = [&](size_t i, Float32s& below, Float32s& above) HWY_ATTR {
    const Float32s x = LoadElements(kFloats, tile.x, i);
    const Float32s g = LoadElements(kFloats, tile.gradients, i);
    const Mask is_normal = hn::Ge(hn::Abs(g), hn::Set(kFloats, std::numeric_limits<float>::min()));
    const Float32s one = hn::IfThenElseZero(is_normal, hn::Set(kFloats, 1.0F));
    const auto where = [&](Mask mask)
                           HWY_ATTR { return hn::Mul(g, hn::IfThenElseZero(mask, one)); };
    below = where(hn::Lt(x, low.At(i)));
    above = where(hn::Gt(x, high.At(i)));
    const Float32s dx = where(hn::And(hn::Ge(x, low.At(i)), hn::Le(x, high.At(i))));
    return kOrdinary ? dx : hn::IfThenElse(hn::Eq(scale.At(i), hn::Zero(kFloats)), g, dx);
  };
  if (sums.first != nullptr) return StoreAndSum(tile, sums, gradient);
  StoreReals(tile, [&](size_t i) HWY_ATTR {
    Float32s unused;
    return gradient(i, unused, unused);
  });
}

void Backward(const MinMaxLanes& lanes, LaneSums sums, const Tile& tile) {
  using enum Spacing;
  static constexpr decltype(&BackwardAs<kLanes, false>) kVersions[2][2] = {
      {BackwardAs<kLanes, false>, BackwardAs<kLanes, true>},
      {BackwardAs<kUniform, false>, BackwardAs<kUniform, true>}};
  kVersions[tile.uniform()][lanes.are_ordinary](lanes, sums, tile);
}

MinMaxStages GetMinMaxStages() { return {Forward, Backward}; }

}  // namespace
}  // namespace qverify::kernels::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace qverify::kernels::internal {

HWY_EXPORT(GetMinMaxStages);

MinMaxStages MinMaxStagesFor(Target target) {
  return QVERIFY_FOR_TARGET(GetMinMaxStages, target)();
}

}  // namespace qverify::kernels::internal
#endif  // HWY_ONCE
