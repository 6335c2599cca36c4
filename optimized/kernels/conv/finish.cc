// Turns the int32 sums of one filter into codes, while they are still in the first cache. All its
// vectors have the same constants, which stay in registers.
#include "optimized/kernels/conv/routines.h"
#include "optimized/kernels/internal/dispatch.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "optimized/kernels/conv/finish.cc"
#include <hwy/foreach_target.h>

#include "optimized/kernels/internal/fast_requantize-inl.h"
#include "optimized/kernels/internal/pack-inl.h"

HWY_BEFORE_NAMESPACE();
namespace qverify::kernels::internal::HWY_NAMESPACE {
namespace {

using namespace conv;

constexpr Int32Tag kInts;
constexpr Float32Tag kFloats;

// Writes clamp(scale(sum) + zero_point).
template <class Code, class Scale>
HWY_INLINE void StoreCodes(const Epilogue& epilogue, const Finishing& finishing, int32_t zero_point,
                           const Scale& scale) {
  const auto source = [&, sums = finishing.sums](size_t i)
                          HWY_ATTR { return scale(hn::LoadU(kInts, sums + i)); };
  StorePacked<Code, true>(source, zero_point - SignedOffset(epilogue.dtype),
                          {epilogue.dtype, epilogue.range}, finishing.count, finishing.codes);
}

template <class Code, bool kClamps>
void FinishFixedPoint(const Epilogue& epilogue, const Finishing& finishing) {
  const auto& fixed = epilogue.fixed;
  const Int32s limit = hn::LoadU(kInts, &fixed.limit[finishing.slot]);
  const Int32s left = hn::LoadU(kInts, &fixed.left[finishing.slot]);
  const Int32s mantissa = hn::LoadU(kInts, &fixed.mantissa[finishing.slot]);
  const Int32s bias = hn::LoadU(kInts, &fixed.bias[finishing.slot]);
  const Int32s negative_bias = hn::LoadU(kInts, &fixed.negative_bias[finishing.slot]);
  const Int32s right = hn::LoadU(kInts, &fixed.right[finishing.slot]);
  StoreCodes<Code>(epilogue, finishing, epilogue.zero_point, [&](Int32s sum) HWY_ATTR {
    if constexpr (kClamps) sum = ClampForFixedPoint(sum, limit);
    return ScaleFixedPoint(sum, left, mantissa, bias, negative_bias, right);
  });
}

template <class Code>
void FinishFloat32(const Epilogue& epilogue, const Finishing& finishing) {
  const Float32s factor = hn::LoadU(kFloats, &epilogue.real.factor[finishing.slot]);
  const Int32s addend = hn::Set(kInts, epilogue.zero_point - SignedOffset(epilogue.dtype));
  const auto source = [&, sums = finishing.sums](size_t i) HWY_ATTR {
    return ScaleFloat32(hn::LoadU(kInts, sums + i), factor, addend);
  };
  StorePacked<Code, false>(source, 0, {epilogue.dtype, epilogue.range}, finishing.count,
                           finishing.codes);
}

// Saturates at 2^24, far beyond any code.
HWY_INLINE Int32s RoundReals(Float32s reals, Rounding rounding) {
  const Float32s clamped = hn::Clamp(reals, hn::Set(kFloats, -0x1p24F), hn::Set(kFloats, 0x1p24F));
  return hn::ConvertInRangeTo(kInts, RoundBy(rounding, clamped));
}

template <class Code>
void FinishFloatBias(const Epilogue& epilogue, const Finishing& finishing) {
  const Float32s factor = hn::LoadU(kFloats, &epilogue.real.factor[finishing.slot]);
  const Float32s bias = hn::LoadU(kFloats, &epilogue.real.bias[finishing.slot]);
  const Float32s unit = hn::LoadU(kFloats, &epilogue.real.unit[finishing.slot]);
  const Float32s zero_point = hn::Set(kFloats, static_cast<float>(epilogue.zero_point));
  const Float32s first_scale = hn::Set(kFloats, epilogue.real.first_scale);
  const bool is_fused = epilogue.finish == Finish::kFusedFloatBias;
  const Rounding rounding = epilogue.arithmetic.rounding;
  int32_t* const sums = finishing.sums;
  for (size_t i = 0, count = finishing.count; i < count; i += hn::Lanes(kInts)) {
    const Float32s sum = hn::ConvertTo(kFloats, hn::LoadU(kInts, sums + i));
    const Float32s real_sum = hn::Mul(hn::Mul(sum, first_scale), unit);
    const Float32s real = is_fused ? hn::Mul(FusedMulAdd(bias, unit, sum), factor)
                                   : hn::Add(hn::Mul(hn::Add(real_sum, bias), factor), zero_point);
    hn::StoreU(RoundReals(real, rounding), kInts, sums + i);
  }
  StoreCodes<Code>(epilogue, finishing, is_fused ? epilogue.zero_point : 0,
                   [](Int32s rounded) HWY_ATTR { return rounded; });
}

void FinishRaw(const Epilogue& epilogue, const Finishing& given) {
  const Finishing finishing = given;
  const Int32s lowest = hn::Set(kInts, static_cast<int32_t>(epilogue.range.min));
  const Int32s highest = hn::Set(kInts, static_cast<int32_t>(epilogue.range.max));
  for (size_t i = 0; i < finishing.count; i += hn::Lanes(kInts)) {
    const Int32s sums = hn::LoadU(kInts, finishing.sums + i);
    StoreElements(hn::Clamp(sums, lowest, highest), kInts, finishing.codes, i);
  }
}

template <class Code>
Finisher FinisherTo(Finish finish) {
  if (finish == Finish::kFixedPoint) return FinishFixedPoint<Code, false>;
  if (finish == Finish::kClampedFixedPoint) return FinishFixedPoint<Code, true>;
  return finish == Finish::kFloat32 ? FinishFloat32<Code> : FinishFloatBias<Code>;
}

Finisher GetFinisher(Finish finish, DType dtype) {
  if (finish == Finish::kGeneral) return nullptr;
  if (finish == Finish::kRaw) return FinishRaw;
  return Bytes(dtype) == 1 ? FinisherTo<int8_t>(finish) : FinisherTo<int16_t>(finish);
}

}  // namespace
}  // namespace qverify::kernels::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace qverify::kernels::internal {

HWY_EXPORT(GetFinisher);

conv::Finisher conv::FinisherFor(Target target, const Epilogue& epilogue) {
  return QVERIFY_FOR_TARGET(GetFinisher, target)(epilogue.finish, epilogue.dtype);
}

}  // namespace qverify::kernels::internal
#endif  // HWY_ONCE
