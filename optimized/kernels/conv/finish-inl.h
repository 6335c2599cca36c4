// Turns a strip of int32 sums into output codes, while it is still in the first cache.
#if defined(QVERIFY_OPTIMIZED_KERNELS_CONV_FINISH_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef QVERIFY_OPTIMIZED_KERNELS_CONV_FINISH_INL_H_
#undef QVERIFY_OPTIMIZED_KERNELS_CONV_FINISH_INL_H_
#else
#define QVERIFY_OPTIMIZED_KERNELS_CONV_FINISH_INL_H_
#endif

#include <hwy/highway.h>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <limits>

#include "optimized/kernels/conv/multiply-inl.h"
#include "optimized/kernels/conv/routines.h"
#include "optimized/kernels/internal/fast_requantize-inl.h"

HWY_BEFORE_NAMESPACE();
namespace qverify::kernels::internal::conv::HWY_NAMESPACE {

namespace fast = internal::HWY_NAMESPACE;
using RealTag = hn::RebindToFloat<SumTag>;
using Reals = hn::Vec<RealTag>;

// Stores the low bits of the first `count` codes, at any alignment.
template <class Code>
HWY_INLINE void StoreCodes(Sums codes, size_t count, std::byte* out) {
#if HWY_TARGET == HWY_SCALAR
  const auto code = static_cast<Code>(hn::GetLane(codes));
  std::memcpy(out, &code, count * sizeof(code));
#else
  const hn::RebindToUnsigned<SumTag> du;
  const hn::Rebind<Code, SumTag> d;
  const hn::Repartition<uint8_t, decltype(d)> du8;
  hn::Vec<decltype(du8)> bytes;
  if constexpr (sizeof(Code) == sizeof(int32_t)) {
    bytes = hn::BitCast(du8, codes);
  } else {
    bytes = hn::BitCast(du8, hn::TruncateTo(d, hn::BitCast(du, codes)));
  }
  if (count == hn::Lanes(d)) {
    hn::StoreU(bytes, du8, reinterpret_cast<uint8_t*>(out));
  } else {
    hn::StoreN(bytes, du8, reinterpret_cast<uint8_t*>(out), count * sizeof(Code));
  }
#endif
}

// Writes clamp(scale(sum) + zero_point) for the vector that starts at `lane`, in every block.
template <class Code, class Scale>
HWY_INLINE void StoreVector(const Strip& strip, const int32_t* sums, int64_t lane,
                            const Epilogue& epilogue, int32_t zero_point, const Scale& scale) {
  const SumTag d;
  const Sums offset = hn::Set(d, zero_point);
  const Sums lowest = hn::Set(d, static_cast<int32_t>(epilogue.range.min));
  const Sums highest = hn::Set(d, static_cast<int32_t>(epilogue.range.max));
  const auto lanes = static_cast<int64_t>(hn::Lanes(d));
  const int64_t first = strip.panel.first + lane;
  const int64_t most = std::min(lanes, strip.panel.elements - lane);
  const int64_t pitch = strip.panel.vectors * lanes;
  std::byte* const out = strip.out;

  // A block of this many elements takes the whole vector, as most do.
  const int64_t full = most == lanes ? first + lanes : std::numeric_limits<int64_t>::max();

  sums += lane;
  HWY_UNROLL(1)
  for (const Destination& block : strip.blocks) {
    const Sums scaled = hn::Add(scale(hn::LoadU(d, sums)), offset);
    const Sums codes = hn::Min(hn::Max(scaled, lowest), highest);
    const int64_t at = (block.offset + first) * int64_t{sizeof(Code)};
    if (HWY_LIKELY(block.elements >= full)) {
      StoreCodes<Code>(codes, hn::Lanes(d), out + at);
    } else if (block.elements > first) {
      StoreCodes<Code>(codes, static_cast<size_t>(std::min(most, block.elements - first)),
                       out + at);
    }
    sums += pitch;
  }
}

template <class Code>
void StoreFixedPoint(const Epilogue& epilogue, const Strip& strip, const int32_t* sums,
                     int64_t lane) {
  const SumTag d;
  const auto slot = static_cast<size_t>(strip.panel.slot + lane);
  const Sums left = hn::LoadU(d, &epilogue.fixed.left[slot]);
  const Sums mantissa = hn::LoadU(d, &epilogue.fixed.mantissa[slot]);
  const Sums bias = hn::LoadU(d, &epilogue.fixed.bias[slot]);
  const Sums negative_bias = hn::LoadU(d, &epilogue.fixed.negative_bias[slot]);
  const Sums right = hn::LoadU(d, &epilogue.fixed.right[slot]);
  if (epilogue.finish == Finish::kFixedPoint) {
    StoreVector<Code>(strip, sums, lane, epilogue, epilogue.zero_point, [&](Sums sum) HWY_ATTR {
      return fast::ScaleFixedPointInRange(sum, left, mantissa, bias, negative_bias, right);
    });
    return;
  }
  const Sums limit = hn::LoadU(d, &epilogue.fixed.limit[slot]);
  StoreVector<Code>(strip, sums, lane, epilogue, epilogue.zero_point, [&](Sums sum) HWY_ATTR {
    return fast::ScaleFixedPoint(sum, limit, left, mantissa, bias, negative_bias, right);
  });
}

template <class Code>
void StoreFloat32(const Epilogue& epilogue, const Strip& strip, const int32_t* sums, int64_t lane) {
  const auto slot = static_cast<size_t>(strip.panel.slot + lane);
  const Reals factor = hn::LoadU(RealTag(), &epilogue.real.factor[slot]);
  StoreVector<Code>(strip, sums, lane, epilogue, epilogue.zero_point,
                    [&](Sums sum) HWY_ATTR { return fast::ScaleFloat32(sum, factor); });
}

// f(a * b + c), with one rounding on every target.
HWY_INLINE Reals FusedMulAdd(Reals a, Reals b, Reals c) {
#if HWY_NATIVE_FMA
  return hn::MulAdd(a, b, c);
#else
  const RealTag d;
  float lanes[3][kMaxLanes];
  hn::StoreU(a, d, lanes[0]);
  hn::StoreU(b, d, lanes[1]);
  hn::StoreU(c, d, lanes[2]);
  for (size_t i = 0; i < hn::Lanes(d); ++i) {
    lanes[0][i] = std::fma(lanes[0][i], lanes[1][i], lanes[2][i]);
  }
  return hn::LoadU(d, lanes[0]);
#endif
}

// Saturates at 2^24, far beyond any code.
HWY_INLINE Sums RoundReals(Reals reals, Rounding rounding) {
  const SumTag d;
  const RealTag df;
  const Reals clamped = hn::Min(hn::Max(reals, hn::Set(df, -0x1p24F)), hn::Set(df, 0x1p24F));
  if (rounding == Rounding::kEven) return hn::NearestInt(clamped);
  const Sums whole = hn::ConvertTo(d, clamped);
  if (rounding == Rounding::kTruncate) return whole;
  const Reals fraction = hn::Sub(clamped, hn::ConvertTo(df, whole));  // Exact.
  const auto up = hn::Ge(fraction, hn::Set(df, 0.5F));
  const auto down = rounding == Rounding::kAway ? hn::Le(fraction, hn::Set(df, -0.5F))
                                                : hn::Lt(fraction, hn::Set(df, -0.5F));
  // A true mask is -1.
  const Sums raised = hn::Sub(whole, hn::VecFromMask(d, hn::RebindMask(d, up)));
  return hn::Add(raised, hn::VecFromMask(d, hn::RebindMask(d, down)));
}

// Replaces the sums of one vector by the rounded values of a pipeline with a float bias.
inline void ApplyFloatBias(const Epilogue& epilogue, const Strip& strip, int32_t* sums,
                           int64_t lane) {
  const SumTag d;
  const RealTag df;
  const auto slot = static_cast<size_t>(strip.panel.slot + lane);
  const Reals factor = hn::LoadU(df, &epilogue.real.factor[slot]);
  const Reals bias = hn::LoadU(df, &epilogue.real.bias[slot]);
  const Reals unit = hn::LoadU(df, &epilogue.real.unit[slot]);
  const Reals zero_point = hn::Set(df, static_cast<float>(epilogue.zero_point));
  const bool is_fused = epilogue.finish == Finish::kFusedFloatBias;
  const Rounding rounding = epilogue.arithmetic.rounding;
  const size_t pitch = static_cast<size_t>(strip.panel.vectors) * hn::Lanes(d);
  for (size_t block = 0; block < strip.blocks.size(); ++block) {
    int32_t* const at = sums + lane + block * pitch;
    const Reals sum = hn::ConvertTo(df, hn::LoadU(d, at));
    const Reals real =
        is_fused ? hn::Mul(FusedMulAdd(bias, unit, sum), factor)
                 : hn::Add(hn::Mul(hn::Add(hn::Mul(sum, unit), bias), factor), zero_point);
    hn::StoreU(RoundReals(real, rounding), d, at);
  }
}

template <class Code>
void StoreUnscaled(const Epilogue& epilogue, const Strip& strip, const int32_t* sums,
                   int64_t lane) {
  const int32_t zero_point = epilogue.finish == Finish::kDequantizedSum ? 0 : epilogue.zero_point;
  StoreVector<Code>(strip, sums, lane, epilogue, zero_point, [](Sums sum) HWY_ATTR { return sum; });
}

template <class Code>
void RequantizeVector(const Epilogue& epilogue, const Strip& strip, int32_t* sums, int64_t lane) {
  if (epilogue.finish == Finish::kFixedPoint || epilogue.finish == Finish::kClampedFixedPoint) {
    StoreFixedPoint<Code>(epilogue, strip, sums, lane);
  } else if (epilogue.finish == Finish::kFloat32) {
    StoreFloat32<Code>(epilogue, strip, sums, lane);
  } else {
    ApplyFloatBias(epilogue, strip, sums, lane);
    StoreUnscaled<Code>(epilogue, strip, sums, lane);
  }
}

// Goes a vector at a time, so that its constants stay in registers for all the blocks.
inline void FinishStrip(const Epilogue& epilogue, const Strip& strip, int32_t* sums) {
  const auto lanes = static_cast<int64_t>(hn::Lanes(SumTag()));
  for (int64_t lane = 0; lane < strip.panel.elements; lane += lanes) {
    if (epilogue.finish == Finish::kRaw) {
      StoreUnscaled<uint32_t>(epilogue, strip, sums, lane);
    } else if (Bytes(epilogue.dtype) == 1) {
      RequantizeVector<uint8_t>(epilogue, strip, sums, lane);
    } else {
      RequantizeVector<uint16_t>(epilogue, strip, sums, lane);
    }
  }
}

}  // namespace qverify::kernels::internal::conv::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif  // QVERIFY_OPTIMIZED_KERNELS_CONV_FINISH_INL_H_
