// Requantization of one vector of int32 values, for fusing into other loops. multiplier.h says when
// each form applies. Both give the scaled value before the zero point and the clamp.
#if defined(QVERIFY_OPTIMIZED_KERNELS_INTERNAL_FAST_REQUANTIZE_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef QVERIFY_OPTIMIZED_KERNELS_INTERNAL_FAST_REQUANTIZE_INL_H_
#undef QVERIFY_OPTIMIZED_KERNELS_INTERNAL_FAST_REQUANTIZE_INL_H_
#else
#define QVERIFY_OPTIMIZED_KERNELS_INTERNAL_FAST_REQUANTIZE_INL_H_
#endif

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace qverify::kernels::internal::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

// The vectors after `v` hold the members of FastFixedPoint. Needs -limit - 1 <= v <= limit.
template <class V>
HWY_INLINE V ScaleFixedPointInRange(V v, V left, V mantissa, V bias, V negative_bias, V right) {
  const V high = hn::MulHigh(hn::Shl(v, left), mantissa);
  const V rounding = hn::Add(bias, hn::And(hn::BroadcastSignBit(v), negative_bias));
  return hn::Shr(hn::Add(high, rounding), right);
}

// The same for any v.
template <class V>
HWY_INLINE V ScaleFixedPoint(V v, V limit, V left, V mantissa, V bias, V negative_bias, V right) {
  const V clamped = hn::Min(hn::Max(v, hn::Not(limit)), limit);
  return ScaleFixedPointInRange(clamped, left, mantissa, bias, negative_bias, right);
}

// even(f(f(v) * factor)), saturated to +-2^24. Needs a finite factor.
template <class V, class VF>
HWY_INLINE V ScaleFloat32(V v, VF factor) {
  const hn::DFromV<VF> df;
  const VF product = hn::Mul(hn::ConvertTo(df, v), factor);
  return hn::NearestInt(hn::Min(hn::Max(product, hn::Set(df, -0x1p24F)), hn::Set(df, 0x1p24F)));
}

}  // namespace qverify::kernels::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif  // QVERIFY_OPTIMIZED_KERNELS_INTERNAL_FAST_REQUANTIZE_INL_H_
