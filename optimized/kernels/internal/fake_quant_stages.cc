#include "optimized/kernels/internal/fake_quant_stages.h"

#include "optimized/kernels/internal/dispatch.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "optimized/kernels/internal/fake_quant_stages.cc"
#include <hwy/foreach_target.h>

#include "optimized/kernels/internal/vector_math-inl.h"

HWY_BEFORE_NAMESPACE();
namespace qverify::kernels::internal::HWY_NAMESPACE {
namespace {

using Q = QuantizeArithmetic;
using Mask = hn::Mask<Float32Tag>;

constexpr Float32Tag kFloats;

// A real product, so that a masked negative gradient gives -0, and a masked infinity NaN.
HWY_INLINE Float32s TimesMask(Float32s gradient, Mask mask) {
  return hn::Mul(gradient, hn::IfThenElseZero(mask, hn::Set(kFloats, 1.0F)));
}

template <class V>
HWY_INLINE void AddTo(double* sums, V terms) {
  const hn::DFromV<V> d;
  hn::StoreU(hn::Add(hn::LoadU(d, sums), terms), d, sums);
}

// Adds the terms of the elements from i on, but not those of the padding.
HWY_INLINE void Accumulate(Float32s terms, const Tile& tile, size_t i, double* sums) {
  if (HWY_UNLIKELY(tile.count - i < hn::Lanes(kFloats))) {
    terms = hn::IfThenElseZero(hn::FirstN(kFloats, tile.count - i), terms);
  }
  sums += tile.uniform ? i % kGranule : tile.first_lane + i;
#if HWY_TARGET == HWY_SCALAR
  AddTo(sums, hn::PromoteTo(Float64Tag(), terms));
#else
  const hn::Repartition<double, Float32Tag> d;
  AddTo(sums, hn::PromoteLowerTo(d, terms));
  AddTo(sums + hn::Lanes(d), hn::PromoteUpperTo(d, terms));
#endif
}

// The rule of most frameworks, for which a version without branches is compiled.
bool IsCommon(const Q& level) {
  return level.scaling == Q::Scaling::kReciprocal && level.rounding == Rounding::kEven &&
         level.subnormals == Q::Subnormals::kKeep && level.zero_point != Q::ZeroPoint::kBefore;
}

// The level before the clamp. It is never NaN or -0.
template <bool kCommon>
HWY_INLINE Float32s Level(const Q& rule, Float32s x, Float32s factor, Float32s z) {
  const Rounding rounding = kCommon ? Rounding::kEven : rule.rounding;
  if (!kCommon && rule.subnormals == Q::Subnormals::kFlush) x = FlushSubnormals(x);
  Float32s after = hn::Zero(kFloats);
  Float32s t;
  if (rule.zero_point == Q::ZeroPoint::kFused) {
    t = FusedMulAdd(x, factor, z);
  } else {
    t = !kCommon && rule.scaling == Q::Scaling::kDivide ? hn::Div(x, factor) : hn::Mul(x, factor);
    if (!kCommon && rule.zero_point == Q::ZeroPoint::kBefore) {
      t = hn::Add(t, z);
    } else {
      after = z;
    }
  }
  return hn::Add(RoundBy(rounding, ReplaceNan(t, hn::Set(kFloats, NanStandIn(rule.nan)))), after);
}

// f(clamp(level) - z).
HWY_INLINE Float32s Steps(const FakeQuantRule& rule, Float32s level, Float32s z) {
  return hn::Sub(hn::Clamp(level, hn::Set(kFloats, rule.lowest), hn::Set(kFloats, rule.highest)),
                 z);
}

// The loops take their arguments by value, since a store to y might change what a reference names.
template <bool kUniform, bool kCommon>
void ForwardAs(FakeQuantRule rule, const FakeQuantLanes& lanes, Tile tile) {
  const LaneParameter<float, kUniform> factor(lanes.factor, tile.first_lane);
  const LaneParameter<float, kUniform> scale(lanes.scale, tile.first_lane);
  const LaneParameter<float, kUniform> zero_point(lanes.zero_point, tile.first_lane);
  for (size_t i = 0; i < tile.count; i += hn::Lanes(kFloats)) {
    const Float32s x = LoadElements(kFloats, tile.x, i);
    const Float32s z = zero_point.At(kFloats, i);
    const Float32s level = Level<kCommon>(rule.level, x, factor.At(kFloats, i), z);
    StoreElements(hn::Mul(Steps(rule, level, z), scale.At(kFloats, i)), kFloats, tile.y, i);
  }
}

void Forward(const FakeQuantRule& rule, const FakeQuantLanes& lanes, const Tile& tile) {
  static constexpr decltype(&ForwardAs<false, false>) kVersions[2][2] = {
      {ForwardAs<false, false>, ForwardAs<false, true>},
      {ForwardAs<true, false>, ForwardAs<true, true>}};
  kVersions[tile.uniform][IsCommon(rule.level)](rule, lanes, tile);
}

template <bool kUniform, bool kCommon>
void BackwardAs(FakeQuantRule rule, const FakeQuantLanes& lanes, float grad_factor, LaneSums sums,
                Tile tile) {
  const LaneParameter<float, kUniform> factor(lanes.factor, tile.first_lane);
  const LaneParameter<float, kUniform> scale(lanes.scale, tile.first_lane);
  const LaneParameter<float, kUniform> zero_point(lanes.zero_point, tile.first_lane);
  const LaneParameter<float, kUniform> reciprocal(lanes.reciprocal, tile.first_lane);
  const Float32s k = hn::Set(kFloats, grad_factor);
  for (size_t i = 0; i < tile.count; i += hn::Lanes(kFloats)) {
    const Float32s x = LoadElements(kFloats, tile.x, i);
    const Float32s g = LoadElements(kFloats, tile.gradients, i);
    const Float32s z = zero_point.At(kFloats, i);
    const Float32s level = Level<kCommon>(rule.level, x, factor.At(kFloats, i), z);
    const Mask inside = hn::And(hn::Ge(level, hn::Set(kFloats, rule.lowest_inside)),
                                hn::Le(level, hn::Set(kFloats, rule.highest_inside)));
    StoreElements(TimesMask(g, inside), kFloats, tile.y, i);
    if (sums.first == nullptr) continue;

    // Inside, dscale is g * (y - x) / s. Outside it is g * steps, and dzero_point is -g * s.
    const Float32s s = scale.At(kFloats, i);
    const Float32s steps = Steps(rule, level, z);
    const Float32s error = FusedMulAdd(steps, s, hn::Neg(x));
    const Float32s dscale = hn::IfThenElse(
        inside, hn::Mul(hn::Mul(g, error), reciprocal.At(kFloats, i)), hn::Mul(g, steps));
    const Float32s dzero_point = hn::IfThenZeroElse(inside, hn::Mul(hn::Neg(g), s));
    Accumulate(hn::Mul(dscale, k), tile, i, sums.first);
    Accumulate(hn::Mul(dzero_point, k), tile, i, sums.second);
  }
}

void Backward(const FakeQuantRule& rule, const FakeQuantLanes& lanes, float grad_factor,
              LaneSums sums, const Tile& tile) {
  static constexpr decltype(&BackwardAs<false, false>) kVersions[2][2] = {
      {BackwardAs<false, false>, BackwardAs<false, true>},
      {BackwardAs<true, false>, BackwardAs<true, true>}};
  kVersions[tile.uniform][IsCommon(rule.level)](rule, lanes, grad_factor, sums, tile);
}

// Only x and u need flushing: a later subnormal vanishes in the sum with 1/2, and the scale and its
// whole multiples are normal.
template <bool kUniform, MinMaxArithmetic::Scaling kScaling>
void MinMaxForwardAs(const MinMaxLanes& lanes, Tile tile) {
  using Scaling = MinMaxArithmetic::Scaling;
  const LaneParameter<float, kUniform> low(lanes.low, tile.first_lane);
  const LaneParameter<float, kUniform> high(lanes.high, tile.first_lane);
  const LaneParameter<float, kUniform> scale(lanes.scale, tile.first_lane);
  const LaneParameter<float, kUniform> inverse(lanes.inverse, tile.first_lane);
  const LaneParameter<float, kUniform> zero_level(lanes.zero_level, tile.first_lane);
  for (size_t i = 0; i < tile.count; i += hn::Lanes(kFloats)) {
    const Float32s x = FlushSubnormals(LoadElements(kFloats, tile.x, i));
    const Float32s lo = low.At(kFloats, i);
    const Float32s hi = high.At(kFloats, i);
    const Float32s s = scale.At(kFloats, i);
    // Comparisons let a NaN through on every target, which Min and Max do not.
    const Float32s raised = hn::IfThenElse(hn::Lt(x, lo), lo, x);
    const Float32s clamped = hn::IfThenElse(hn::Gt(raised, hi), hi, raised);
    const Float32s u = FlushSubnormals(hn::Sub(clamped, lo));

    const Float32s z0 = zero_level.At(kFloats, i);
    Float32s t;
    if constexpr (kScaling == Scaling::kDivide) {
      t = hn::Sub(hn::Div(u, s), z0);
    } else if constexpr (kScaling == Scaling::kReciprocal) {
      t = hn::Sub(hn::Mul(u, inverse.At(kFloats, i)), z0);
    } else {
      t = FusedMulAdd(u, inverse.At(kFloats, i), hn::Neg(z0));
    }
    const Float32s y = hn::Mul(hn::Floor(hn::Add(t, hn::Set(kFloats, 0.5F))), s);
    StoreElements(hn::IfThenZeroElse(hn::Eq(s, hn::Zero(kFloats)), y), kFloats, tile.y, i);
  }
}

template <bool kUniform>
void MinMaxForwardBy(MinMaxArithmetic::Scaling scaling, const MinMaxLanes& lanes,
                     const Tile& tile) {
  using enum MinMaxArithmetic::Scaling;
  if (scaling == kDivide) return MinMaxForwardAs<kUniform, kDivide>(lanes, tile);
  if (scaling == kReciprocal) return MinMaxForwardAs<kUniform, kReciprocal>(lanes, tile);
  MinMaxForwardAs<kUniform, kReciprocalFused>(lanes, tile);
}

void MinMaxForward(MinMaxArithmetic arithmetic, const MinMaxLanes& lanes, const Tile& tile) {
  if (tile.uniform) return MinMaxForwardBy<true>(arithmetic.scaling, lanes, tile);
  MinMaxForwardBy<false>(arithmetic.scaling, lanes, tile);
}

template <bool kUniform>
void MinMaxBackwardAs(const MinMaxLanes& lanes, LaneSums sums, Tile tile) {
  const LaneParameter<float, kUniform> low(lanes.low, tile.first_lane);
  const LaneParameter<float, kUniform> high(lanes.high, tile.first_lane);
  const LaneParameter<float, kUniform> scale(lanes.scale, tile.first_lane);
  for (size_t i = 0; i < tile.count; i += hn::Lanes(kFloats)) {
    const Float32s x = FlushSubnormals(LoadElements(kFloats, tile.x, i));
    const Float32s given = LoadElements(kFloats, tile.gradients, i);
    const Float32s g = FlushSubnormals(given);
    const Float32s lo = low.At(kFloats, i);
    const Float32s hi = high.At(kFloats, i);
    const Float32s dx = TimesMask(g, hn::And(hn::Ge(x, lo), hn::Le(x, hi)));
    const Mask passes_through = hn::Eq(scale.At(kFloats, i), hn::Zero(kFloats));
    StoreElements(hn::IfThenElse(passes_through, given, dx), kFloats, tile.y, i);
    if (sums.first == nullptr) continue;
    Accumulate(TimesMask(g, hn::Lt(x, lo)), tile, i, sums.first);
    Accumulate(TimesMask(g, hn::Gt(x, hi)), tile, i, sums.second);
  }
}

void MinMaxBackward(const MinMaxLanes& lanes, LaneSums sums, const Tile& tile) {
  if (tile.uniform) return MinMaxBackwardAs<true>(lanes, sums, tile);
  MinMaxBackwardAs<false>(lanes, sums, tile);
}

const FakeQuantStages* GetFakeQuantStages() {
  static constexpr FakeQuantStages kStages = {Forward, Backward, MinMaxForward, MinMaxBackward};
  return &kStages;
}

}  // namespace
}  // namespace qverify::kernels::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace qverify::kernels::internal {

HWY_EXPORT(GetFakeQuantStages);

const FakeQuantStages& FakeQuantStagesFor(Target target) {
  return *QVERIFY_FOR_TARGET(GetFakeQuantStages, target)();
}

}  // namespace qverify::kernels::internal
#endif  // HWY_ONCE
