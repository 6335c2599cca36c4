#include <cmath>

#include "optimized/kernels/internal/dispatch.h"
#include "optimized/kernels/internal/fused_stages.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "optimized/kernels/internal/quantize_stage.cc"
#include <hwy/foreach_target.h>

#include "optimized/kernels/internal/fast_requantize-inl.h"
#include "optimized/kernels/internal/pack-inl.h"
#include "optimized/kernels/internal/tile-inl.h"

HWY_BEFORE_NAMESPACE();
namespace qverify::kernels::internal::HWY_NAMESPACE {
namespace {

using A = QuantizeArithmetic;

// Beyond this, every 16-bit zero point leaves the code saturated.
constexpr float kLimit = 0x1p17F;

// Rounds ties away, or truncates if the nudge is 0. A NaN counts as -infinity.
HWY_INLINE Int32s RoundByNudging(Float32s t, float nudge) {
  const Float32s bounded = hn::Min(AtLeast(t, hn::Set(kFloats, -kLimit)), hn::Set(kFloats, kLimit));
  return hn::ConvertInRangeTo(kInts,
                              hn::Add(bounded, hn::CopySignToAbs(hn::Set(kFloats, nudge), t)));
}

float NudgeOf(Rounding rounding) { return rounding == Rounding::kAway ? kJustUnderHalf<float> : 0; }

// The loops take the tile by value, since a store to y might change what a reference names.
template <Spacing kSpacing, bool kDivide, bool kEven>
void QuantizePlainly(const A& arithmetic, const QuantizeLanes& lanes, const PackedCodes& output,
                     Tile tile) {
  const LaneParameter<float, kSpacing> factor(lanes.factor, tile);
  const LaneParameter<int32_t, kSpacing> after(lanes.after, tile);
  const float nudge = NudgeOf(arithmetic.rounding);
  const auto codes = [&](size_t i) HWY_ATTR {
    const Float32s x = LoadAndPrefetch(kFloats, tile.x, i);
    const Float32s t = kDivide ? hn::Div(x, factor.At(i)) : hn::Mul(x, factor.At(i));
    if constexpr (kEven) return RoundToEvenAndAdd(t, after.At(i));
    return hn::Add(RoundByNudging(t, nudge), after.At(i));
  };
  StoreTileCodes(codes, output, tile);
}

// With one zero point, that is added to the packed codes, where it costs half as much.
void QuantizeToBytesByReciprocal(const QuantizeLanes& lanes, const PackedCodes& output, Tile tile) {
  const Float32s factor = hn::Set(kFloats, *lanes.factor);
  const auto levels = [&](size_t i) HWY_ATTR {
    const Float32s t = hn::Mul(
        tile.streams ? LoadAndPrefetch(kFloats, tile.x, i) : LoadElements(kFloats, tile.x, i),
        factor);
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_SSE2
    // A NaN passes this, and then converts to the lowest int32, as all that is too low does.
    const Float32s limit = hn::Set(kFloats, kLimit);
    return NearestInRange(hn::IfThenElse(hn::Lt(limit, t), limit, t));
#else
    return RoundToEvenAndAdd(
        hn::Min(AtLeast(t, hn::Set(kFloats, -kLimit)), hn::Set(kFloats, kLimit)), hn::Zero(kInts));
#endif
  };
  StorePacked<int8_t, true>(levels, *lanes.after, output, tile.count, tile.y, tile.streams);
}

// Divides only where a vector has an element near a tie.
//
// Let q = x / s exactly. The two products are q * (1 -+ 8u), where u = 2^-24, but for at most two
// roundings of u each, and f(q) is within u of q. So f(q) lies strictly between them. Adding the
// carrier rounds each to a whole number. If both give n, then f(q) is less than 1/2 from n, and
// every rule for ties gives n too. That holds whether or not MulAdd is fused. The other cases:
// - Where anything underflows, all three round to 0.
// - From |q| = 2^21 on, the products are further apart than the float32 values around their sums.
//   So the sums are equal only if they are infinite, and those bits saturate on the right side.
// - A NaN equals nothing.
template <Spacing kSpacing>
void QuantizeByBracketing(const A& arithmetic, const QuantizeLanes& lanes,
                          const PackedCodes& output, Tile tile) {
  const LaneParameter<float, kSpacing> factor(lanes.factor, tile);
  const LaneParameter<float, kSpacing> lesser(lanes.lesser_reciprocal, tile);
  const LaneParameter<float, kSpacing> greater(lanes.greater_reciprocal, tile);
  const LaneParameter<int32_t, kSpacing> after(lanes.after, tile);
  const bool is_even = arithmetic.rounding == Rounding::kEven;
  const Float32s carrier = hn::Set(kFloats, kCarrier);
  const auto codes = [&](size_t i) HWY_ATTR {
    const Float32s x = LoadAndPrefetch(kFloats, tile.x, i);
    const Float32s carried = hn::MulAdd(x, lesser.At(i), carrier);
    const Float32s other = hn::MulAdd(x, greater.At(i), carrier);
    if (HWY_LIKELY(hn::AllTrue(kFloats, hn::Eq(carried, other)))) {
      return UnloadCarrier(carried, after.At(i));
    }
    const Float32s t = hn::Div(x, factor.At(i));
    if (is_even) return RoundToEvenAndAdd(t, after.At(i));
    return hn::Add(RoundByNudging(t, kJustUnderHalf<float>), after.At(i));
  };
  StorePacked<int8_t, false>(codes, 0, output, tile.count, tile.y, tile.streams);
}

template <Spacing kSpacing>
void QuantizeByAnyRule(const A& arithmetic, const QuantizeLanes& lanes, const PackedCodes& output,
                       Tile tile) {
  const LaneParameter<float, kSpacing> factor(lanes.factor, tile);
  const LaneParameter<float, kSpacing> before(lanes.before, tile);
  const LaneParameter<int32_t, kSpacing> after(lanes.after, tile);
  const float nudge = NudgeOf(arithmetic.rounding);
  const Float32s stand_in = hn::Set(kFloats, NanStandIn(arithmetic.nan));
  const bool divides = arithmetic.scaling == A::Scaling::kDivide;
  const bool is_even = arithmetic.rounding == Rounding::kEven;
  const auto codes = [&](size_t i) HWY_ATTR {
    const Float32s x = LoadAndPrefetch(kFloats, tile.x, i);
    const Float32s quotient = divides ? hn::Div(x, factor.At(i)) : hn::Mul(x, factor.At(i));
    const Float32s t = ReplaceNan(hn::Add(quotient, before.At(i)), stand_in);
    if (is_even) return RoundToEvenAndAdd(t, after.At(i));
    return hn::Add(RoundByNudging(t, nudge), after.At(i));
  };
  StoreTileCodes(codes, output, tile);
}

template <Spacing kSpacing>
void QuantizeWith(const A& arithmetic, const QuantizeLanes& lanes, const PackedCodes& output,
                  const Tile& tile) {
  if (lanes.lesser_reciprocal != nullptr) {
    return QuantizeByBracketing<kSpacing>(arithmetic, lanes, output, tile);
  }
  if constexpr (kSpacing != Spacing::kBlocks) {
    if (!IsPlain(arithmetic)) return QuantizeByAnyRule<kSpacing>(arithmetic, lanes, output, tile);
  }
  const bool divides = arithmetic.scaling == A::Scaling::kDivide;
  const bool is_even = arithmetic.rounding == Rounding::kEven;
  if (kSpacing == Spacing::kUniform && !divides && is_even && Bytes(output.dtype) == 1 &&
      std::abs(*lanes.after) <= 128)
    return QuantizeToBytesByReciprocal(lanes, output, tile);
  static constexpr decltype(&QuantizeByAnyRule<Spacing::kLanes>) kVersions[2][2] = {
      {QuantizePlainly<kSpacing, false, false>, QuantizePlainly<kSpacing, false, true>},
      {QuantizePlainly<kSpacing, true, false>, QuantizePlainly<kSpacing, true, true>}};
  kVersions[divides][is_even](arithmetic, lanes, output, tile);
}

void Quantize(const A& arithmetic, const QuantizeLanes& lanes, const PackedCodes& output,
              const Tile& tile) {
  using enum Spacing;
  if (tile.spacing == kUniform) return QuantizeWith<kUniform>(arithmetic, lanes, output, tile);
  if (tile.spacing == kLanes) return QuantizeWith<kLanes>(arithmetic, lanes, output, tile);
  QuantizeWith<kBlocks>(arithmetic, lanes, output, tile);
}

}  // namespace
}  // namespace qverify::kernels::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace qverify::kernels::internal {

HWY_EXPORT(Quantize);

QuantizeStage QuantizeStageFor(Target target) { return QVERIFY_FOR_TARGET(Quantize, target); }

}  // namespace qverify::kernels::internal
#endif  // HWY_ONCE
