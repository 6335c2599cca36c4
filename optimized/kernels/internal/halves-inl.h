// Rounds vectors of float32 to the 16-bit floats.
#if defined(QVERIFY_OPTIMIZED_KERNELS_INTERNAL_HALVES_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef QVERIFY_OPTIMIZED_KERNELS_INTERNAL_HALVES_INL_H_
#undef QVERIFY_OPTIMIZED_KERNELS_INTERNAL_HALVES_INL_H_
#else
#define QVERIFY_OPTIMIZED_KERNELS_INTERNAL_HALVES_INL_H_
#endif

#include "core/dtype.h"
#include "optimized/kernels/internal/vector_math-inl.h"

HWY_BEFORE_NAMESPACE();
namespace qverify::kernels::internal::HWY_NAMESPACE {

inline constexpr float kFloat16Max = 65504;
inline constexpr uint32_t kFloat32Exponent = 0x7F800000;
inline constexpr uint32_t kFloat32QuietNan = 0x7FC00000;

// The conversions below are spelled out because the instructions differ: some flush subnormals,
// and some of Highway's stand-ins for them saturate.

// Rounds to the nearest bfloat16, and keeps the result as a float32.
template <class V>
HWY_INLINE V RoundToBFloat16(V v) {
  const hn::DFromV<V> d;
  const hn::RebindToUnsigned<decltype(d)> du;
  const auto bits = hn::BitCast(du, v);
  const auto odd = hn::And(hn::ShiftRight<16>(bits), hn::Set(du, 1));
  const auto carried = hn::Add(bits, hn::Add(odd, hn::Set(du, 0x7FFF)));
  const V rounded = hn::BitCast(d, hn::And(carried, hn::Set(du, 0xFFFF0000)));
  return hn::IfThenElse(hn::IsNaN(v), hn::BitCast(d, hn::Set(du, kFloat32QuietNan)), rounded);
}

// Rounds to the nearest float16, and keeps the result as a float32. The float32 values around
// 2^(e + 13) are as far apart as the float16 values around 2^e, so adding it does the rounding.
template <class V>
HWY_INLINE V RoundToFloat16(V v) {
  const hn::DFromV<V> d;
  const V infinity = hn::BitCast(d, hn::Set(hn::RebindToUnsigned<decltype(d)>(), kFloat32Exponent));
  const V power = hn::Clamp(hn::And(v, infinity), hn::Set(d, 0x1p-14F), hn::Set(d, 0x1p16F));
  const V carrier = hn::Mul(power, hn::Set(d, 0x1p13F));
  const V rounded = hn::Sub(hn::Add(hn::Abs(v), carrier), carrier);
  const auto overflows = hn::Gt(rounded, hn::Set(d, kFloat16Max));
  return hn::CopySignToAbs(hn::IfThenElse(overflows, infinity, rounded), v);
}

// To any real type.
template <class V>
HWY_INLINE V RoundToType(DType dtype, V v) {
  if (dtype == DType::kFloat32) return v;
  return dtype == DType::kFloat16 ? RoundToFloat16(v) : RoundToBFloat16(v);
}

}  // namespace qverify::kernels::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
