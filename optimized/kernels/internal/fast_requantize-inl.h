// Requantization of one vector of int32 values, for fusing into other loops. multiplier.h says when
// each form applies. Neither clamps its result to the codes.
#if defined(QVERIFY_OPTIMIZED_KERNELS_INTERNAL_FAST_REQUANTIZE_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef QVERIFY_OPTIMIZED_KERNELS_INTERNAL_FAST_REQUANTIZE_INL_H_
#undef QVERIFY_OPTIMIZED_KERNELS_INTERNAL_FAST_REQUANTIZE_INL_H_
#else
#define QVERIFY_OPTIMIZED_KERNELS_INTERNAL_FAST_REQUANTIZE_INL_H_
#endif

#include "optimized/kernels/internal/vector_math-inl.h"

HWY_BEFORE_NAMESPACE();
namespace qverify::kernels::internal::HWY_NAMESPACE {

template <class V>
HWY_INLINE V ClampForFixedPoint(V v, V limit) {
  return hn::Min(hn::Max(v, hn::Not(limit)), limit);
}

// The vectors after `v` hold the members of FastFixedPoint. Needs -limit - 1 <= v <= limit.
template <class V>
HWY_INLINE V ScaleFixedPoint(V v, V left, V mantissa, V bias, V negative_bias, V right) {
  const V high = hn::MulHigh(hn::Shl(v, left), mantissa);
  return hn::Shr(hn::Add(high, hn::IfNegativeThenElse(v, negative_bias, bias)), right);
}

// The float32 values around this are the whole numbers, so adding it rounds ties to even and leaves
// the result in the low bits. The bits of a greater sum, even infinity, are greater still.
inline constexpr float kCarrier = 0x1.8p23F;

// n + addend, from f(n + kCarrier).
template <class VF, class V>
HWY_INLINE V UnloadCarrier(VF carried, V addend) {
  const hn::DFromV<V> d;
  const V carrier = hn::BitCast(d, hn::Set(hn::DFromV<VF>(), kCarrier));
  return hn::Add(hn::BitCast(d, carried), hn::Sub(addend, carrier));
}

// even(t) + addend, for an addend of 17 bits. Beyond +-2^21 it is only some value as far out on the
// same side. A NaN counts as -infinity.
template <class VF, class V>
HWY_INLINE V RoundToEvenAndAdd(VF t, V addend) {
  const hn::DFromV<VF> df;
  return UnloadCarrier(hn::Add(AtLeast(t, hn::Set(df, -0x1p22F)), hn::Set(df, kCarrier)), addend);
}

// even(t), for a t within int32. x86 then needs none of NearestInt's steps for overflow.
HWY_INLINE Int32s NearestInRange(Float32s t) {
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_SSE2
  return hn::NearestIntInRange(Int32Tag(), t);
#else
  return hn::NearestInt(t);
#endif
}

// even(f(f(v) * factor)) + addend, as above. Needs a finite factor.
template <class V, class VF>
HWY_INLINE V ScaleFloat32(V v, VF factor, V addend) {
  return RoundToEvenAndAdd(hn::Mul(hn::ConvertTo(hn::DFromV<VF>(), v), factor), addend);
}

}  // namespace qverify::kernels::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif  // QVERIFY_OPTIMIZED_KERNELS_INTERNAL_FAST_REQUANTIZE_INL_H_
