// Vector operations that give the same bits on every target, where Highway's own may not.
#if defined(QVERIFY_OPTIMIZED_KERNELS_INTERNAL_VECTOR_MATH_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef QVERIFY_OPTIMIZED_KERNELS_INTERNAL_VECTOR_MATH_INL_H_
#undef QVERIFY_OPTIMIZED_KERNELS_INTERNAL_VECTOR_MATH_INL_H_
#else
#define QVERIFY_OPTIMIZED_KERNELS_INTERNAL_VECTOR_MATH_INL_H_
#endif

#include <hwy/highway.h>

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <limits>

#include "core/arithmetic.h"
#include "optimized/kernels/internal/wide_stages.h"

HWY_BEFORE_NAMESPACE();
namespace qverify::kernels::internal::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

using Float32Tag = hn::CappedTag<float, kMaxLanes>;
using Int32Tag = hn::RebindToSigned<Float32Tag>;
using Float64Tag = hn::CappedTag<double, kMaxLanes / 2>;
using Int64Tag = hn::RebindToSigned<Float64Tag>;
using Float32s = hn::Vec<Float32Tag>;
using Int32s = hn::Vec<Int32Tag>;
using Float64s = hn::Vec<Float64Tag>;
using Int64s = hn::Vec<Int64Tag>;
inline constexpr Float32Tag kFloats;
inline constexpr Int32Tag kInts;
inline constexpr Float64Tag kDoubles;
inline constexpr Int64Tag kIntegers;

// Loads the vector that starts at element `index`. Going by bytes allows any alignment.
template <class D>
HWY_INLINE hn::Vec<D> LoadElements(D d, const std::byte* array, size_t index) {
  const auto* bytes = reinterpret_cast<const uint8_t*>(array) + index * sizeof(hn::TFromD<D>);
#if HWY_TARGET == HWY_SCALAR
  hn::TFromD<D> element;
  std::memcpy(&element, bytes, sizeof(element));
  return hn::Set(d, element);
#else
  return hn::BitCast(d, hn::LoadU(hn::Repartition<uint8_t, D>(), bytes));
#endif
}

template <class D>
HWY_INLINE void StoreElements(hn::Vec<D> v, D /*d*/, std::byte* array, size_t index) {
  auto* bytes = reinterpret_cast<uint8_t*>(array) + index * sizeof(hn::TFromD<D>);
#if HWY_TARGET == HWY_SCALAR
  const hn::TFromD<D> element = hn::GetLane(v);
  std::memcpy(bytes, &element, sizeof(element));
#else
  const hn::Repartition<uint8_t, D> d8;
  hn::StoreU(hn::BitCast(d8, v), d8, bytes);
#endif
}

// Stores a whole vector. With `streams` it goes past the caches, and must be aligned.
template <class D>
HWY_INLINE void WriteElements(hn::Vec<D> v, D d, std::byte* array, size_t index,
                              [[maybe_unused]] bool streams) {
#if HWY_ARCH_X86 && HWY_TARGET != HWY_SCALAR
  if (streams) return hn::Stream(v, d, reinterpret_cast<hn::TFromD<D>*>(array) + index);
#endif
  StoreElements(v, d, array, index);
}

// A NaN gives `lowest` on every target, which Max does not. On x86 it is one instruction too.
template <class V>
HWY_INLINE V AtLeast(V v, V lowest) {
  return hn::IfThenElse(hn::Gt(v, lowest), v, lowest);
}

template <class V>
HWY_INLINE V ReplaceNan(V v, V replacement) {
  return hn::IfThenElse(hn::IsNaN(v), replacement, v);
}

// The infinity that a NaN quotient acts as. Where that is undefined, either will do.
inline float NanStandIn(QuantizeArithmetic::Nan rule) {
  constexpr float kInfinity = std::numeric_limits<float>::infinity();
  return rule == QuantizeArithmetic::Nan::kHighest ? kInfinity : -kInfinity;
}

// Turns subnormal float32 values into zeros of the same sign.
template <class V>
HWY_INLINE V FlushSubnormals(V v) {
  const hn::DFromV<V> d;
  const auto tiny = hn::Lt(hn::Abs(v), hn::Set(d, std::numeric_limits<float>::min()));
  return hn::IfThenElse(tiny, hn::And(v, hn::SignBit(d)), v);
}

// Adding this and truncating rounds ties away. A whole half would carry 0.49999997 up to 1.
template <class T>
inline constexpr T kJustUnderHalf = T{0.5} - std::numeric_limits<T>::epsilon() / 4;

// Rounds to a whole number. The sign of a zero result depends on the target.
template <class V>
HWY_INLINE V RoundBy(Rounding rounding, V v) {
  const hn::DFromV<V> d;
  using T = hn::TFromV<V>;
  if (rounding == Rounding::kEven) return hn::Round(v);
  if (rounding == Rounding::kUp) {
    const V floor = hn::Floor(v);
    const auto upper_half = hn::Ge(hn::Sub(v, floor), hn::Set(d, T{0.5}));
    return hn::Add(floor, hn::IfThenElseZero(upper_half, hn::Set(d, T{1})));
  }
  const V nudge = hn::Set(d, rounding == Rounding::kAway ? kJustUnderHalf<T> : T{0});
  return hn::Trunc(hn::Add(v, hn::CopySignToAbs(nudge, v)));
}

// (a + b) - d(a + b), exactly.
template <class V>
HWY_INLINE V SumError(V a, V b) {
  const V sum = hn::Add(a, b);
  const V b_part = hn::Sub(sum, a);
  return hn::Add(hn::Sub(a, hn::Sub(sum, b_part)), hn::Sub(b, b_part));
}

// a * b - d(a * b), exactly, for doubles far from overflow and underflow.
HWY_INLINE Float64s ProductError(Float64s a, Float64s b) {
  const Float64s product = hn::Mul(a, b);
#if HWY_NATIVE_FMA
  return hn::MulSub(a, b, product);
#else
  // Halves of 26 bits multiply exactly.
  const Float64s splitter = hn::Set(Float64Tag(), 0x1p27 + 1);
  const Float64s a_scaled = hn::Mul(a, splitter);
  const Float64s b_scaled = hn::Mul(b, splitter);
  const Float64s a_high = hn::Sub(a_scaled, hn::Sub(a_scaled, a));
  const Float64s b_high = hn::Sub(b_scaled, hn::Sub(b_scaled, b));
  const Float64s a_low = hn::Sub(a, a_high);
  const Float64s b_low = hn::Sub(b, b_high);
  Float64s error = hn::Sub(hn::Mul(a_high, b_high), product);
  error = hn::Add(error, hn::Mul(a_high, b_low));
  error = hn::Add(error, hn::Mul(a_low, b_high));
  return hn::Add(error, hn::Mul(a_low, b_low));
#endif
}

// a + b in doubles, rounded to odd: an inexact sum takes the neighbour whose last bit is set. Any
// later rounding to 51 bits or fewer then acts as if on the exact sum.
template <class V>
HWY_INLINE V OddSum(V a, V b) {
  const hn::DFromV<V> d;
  const hn::RebindToSigned<decltype(d)> di;
  const V sum = hn::Add(a, b);
  const V error = SumError(a, b);
  const auto minus_one_if_too_far = hn::BroadcastSignBit(hn::BitCast(di, hn::Xor(sum, error)));
  const auto toward_zero = hn::Add(hn::BitCast(di, sum), minus_one_if_too_far);
  const V odd = hn::BitCast(d, hn::Or(toward_zero, hn::Set(di, 1)));
  return hn::IfThenElse(hn::Gt(hn::Abs(error), hn::Zero(d)), odd, sum);
}

// Rounds doubles to float32, overflowing to infinity.
template <class V>
HWY_INLINE auto ToFloat32s(V v) {
  const hn::Rebind<float, hn::DFromV<V>> df;
#if HWY_TARGET == HWY_SCALAR
  return hn::Set(df, static_cast<float>(hn::GetLane(v)));  // DemoteTo saturates here.
#else
  return hn::DemoteTo(df, v);
#endif
}

// f(a * b + c) by way of doubles, in which the product is exact.
template <class V>
HWY_INLINE V FusedInDoubles(V a, V b, V c) {
  const hn::Rebind<double, hn::DFromV<V>> dd;
  const auto product = hn::Mul(hn::PromoteTo(dd, a), hn::PromoteTo(dd, b));
  return ToFloat32s(OddSum(product, hn::PromoteTo(dd, c)));
}

// Calls function(a, b, c) on halves of float32 vectors, each of which can be promoted to doubles.
template <class V, class Function>
HWY_INLINE V ByHalves(V a, V b, V c, const Function& function) {
#if HWY_TARGET == HWY_SCALAR
  return function(a, b, c);
#else
  const hn::DFromV<V> d;
  const hn::Half<decltype(d)> half;
  const auto lower =
      function(hn::LowerHalf(half, a), hn::LowerHalf(half, b), hn::LowerHalf(half, c));
  const auto upper =
      function(hn::UpperHalf(half, a), hn::UpperHalf(half, b), hn::UpperHalf(half, c));
  return hn::Combine(d, upper, lower);
#endif
}

// f(a * b + c). Highway's MulAdd rounds twice on targets without the instruction.
template <class V>
HWY_INLINE V FusedMulAdd(V a, V b, V c) {
#if HWY_NATIVE_FMA
  return hn::MulAdd(a, b, c);
#else
  return ByHalves(a, b, c, [](auto... halves) HWY_ATTR { return FusedInDoubles(halves...); });
#endif
}

// The doubles around this one are the whole numbers, so adding it moves an integer of up to 51 bits
// into the low bits. Most targets have no instruction for these conversions.
inline constexpr double kIntegerCarrier = 0x1.8p52;

HWY_INLINE Float64s SmallToDoubles(Int64s v) {
  const Float64s carrier = hn::Set(Float64Tag(), kIntegerCarrier);
  return hn::Sub(hn::BitCast(Float64Tag(), hn::Add(v, hn::BitCast(Int64Tag(), carrier))), carrier);
}

HWY_INLINE Int64s SmallToIntegers(Float64s whole) {
  const Float64s carrier = hn::Set(Float64Tag(), kIntegerCarrier);
  return hn::Sub(hn::BitCast(Int64Tag(), hn::Add(whole, carrier)),
                 hn::BitCast(Int64Tag(), carrier));
}

// a + b is exactly HighPart(a, b) + LowPart(a, b), even where it leaves int64.
HWY_INLINE Float64s HighPart(Int64s a, Int64s b) {
  const Int64s high = hn::Add(hn::ShiftRight<32>(a), hn::ShiftRight<32>(b));
  return hn::Mul(SmallToDoubles(high), hn::Set(Float64Tag(), 0x1p32));
}

HWY_INLINE Float64s LowPart(Int64s a, Int64s b) {
  const Int64s low_bits = hn::Set(Int64Tag(), 0xFFFFFFFF);
  return SmallToDoubles(hn::Add(hn::And(a, low_bits), hn::And(b, low_bits)));
}

// f(a + b).
HWY_INLINE auto SumToFloat32s(Int64s a, Int64s b) {
  return ToFloat32s(OddSum(HighPart(a, b), LowPart(a, b)));
}

}  // namespace qverify::kernels::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif  // QVERIFY_OPTIMIZED_KERNELS_INTERNAL_VECTOR_MATH_INL_H_
