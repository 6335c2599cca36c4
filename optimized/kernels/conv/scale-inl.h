// The usual ways from int32 sums to codes, which need no other step.
#if defined(QVERIFY_OPTIMIZED_KERNELS_CONV_SCALE_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef QVERIFY_OPTIMIZED_KERNELS_CONV_SCALE_INL_H_
#undef QVERIFY_OPTIMIZED_KERNELS_CONV_SCALE_INL_H_
#else
#define QVERIFY_OPTIMIZED_KERNELS_CONV_SCALE_INL_H_
#endif

#include "optimized/kernels/conv/epilogue.h"
#include "optimized/kernels/internal/fast_requantize-inl.h"
#include "optimized/kernels/internal/pack-inl.h"

HWY_BEFORE_NAMESPACE();
namespace qverify::kernels::internal::HWY_NAMESPACE {

using namespace conv;

// Calls action(scale), where scale(sums) is the codes less their zero point, within +-2^30.
template <Finish kFinish, class Action>
HWY_INLINE void WithScale(const Epilogue& epilogue, size_t slot, const Action& action) {
  if constexpr (kFinish == Finish::kFloat32) {
    const Float32s factor = hn::LoadU(kFloats, &epilogue.real.factor[slot]);
    action([&](Int32s sum)
               HWY_ATTR { return NearestInRange(hn::Mul(hn::ConvertTo(kFloats, sum), factor)); });
  } else {
    const auto& fixed = epilogue.fixed;
    const Int32s limit = hn::LoadU(kInts, &fixed.limit[slot]);
    const Int32s left = hn::LoadU(kInts, &fixed.left[slot]);
    const Int32s mantissa = hn::LoadU(kInts, &fixed.mantissa[slot]);
    const Int32s bias = hn::LoadU(kInts, &fixed.bias[slot]);
    const Int32s negative_bias = hn::LoadU(kInts, &fixed.negative_bias[slot]);
    const Int32s right = hn::LoadU(kInts, &fixed.right[slot]);
    action([&](Int32s sum) HWY_ATTR {
      if constexpr (kFinish == Finish::kClampedFixedPoint) sum = ClampForFixedPoint(sum, limit);
      return ScaleFixedPoint(sum, left, mantissa, bias, negative_bias, right);
    });
  }
}

#if HWY_TARGET != HWY_SCALAR
inline constexpr hn::Repartition<int8_t, Int32Tag> kBytes;

// The steps after scaling, for codes that are bytes. They are packed as int8.
struct ByteCodes {
  explicit ByteCodes(const Epilogue& epilogue)
      : offset(SignedOffset(epilogue.dtype)),
        shift(epilogue.zero_point - offset),
        lowest(static_cast<int8_t>(epilogue.range.min - offset)),
        highest(static_cast<int8_t>(epilogue.range.max - offset)),
        is_plain(epilogue.range == RangeOf(DType::kInt8)) {}

  // As PackedInAnyOrder has them.
  HWY_INLINE auto Of(Int32s a, Int32s b, Int32s c, Int32s d) const {
    const auto codes = PackedInAnyOrder<true>(a, b, c, d, shift);
    if (HWY_LIKELY(is_plain)) return codes;
    return hn::Xor(hn::Clamp(codes, hn::Set(kBytes, lowest), hn::Set(kBytes, highest)),
                   hn::Set(kBytes, static_cast<int8_t>(-offset)));
  }

  int32_t offset;
  int32_t shift;
  int8_t lowest;
  int8_t highest;
  bool is_plain;
};
#endif

}  // namespace qverify::kernels::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
