// Turns the int32 sums of a strip into codes, while they are still in the first cache. All the
// vectors of a filter have the same constants, which stay in registers.
#include <array>

#include "optimized/kernels/conv/routines.h"
#include "optimized/kernels/internal/dispatch.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "optimized/kernels/conv/finish.cc"
#include <hwy/foreach_target.h>

#include "optimized/kernels/conv/scale-inl.h"

HWY_BEFORE_NAMESPACE();
namespace qverify::kernels::internal::HWY_NAMESPACE {
namespace {

// Writes clamp(scale(sum) + zero_point).
template <class Code, class Scale>
HWY_INLINE void StoreCodes(const Epilogue& epilogue, const Finishing& finishing, int32_t zero_point,
                           const Scale& scale) {
  const auto source = [&, sums = finishing.sums](size_t i)
                          HWY_ATTR { return scale(hn::LoadU(kInts, sums + i)); };
  StorePacked<Code, true>(source, zero_point - SignedOffset(epilogue.dtype),
                          {epilogue.dtype, epilogue.range}, finishing.count, finishing.codes);
}

template <class Code, Finish kFinish>
void FinishScaled(const Epilogue& epilogue, const Finishing& finishing) {
  WithScale<kFinish>(epilogue, finishing.slot, [&](const auto& scale) HWY_ATTR {
    StoreCodes<Code>(epilogue, finishing, epilogue.zero_point, scale);
  });
}

#if HWY_TARGET != HWY_SCALAR
constexpr hn::Half<decltype(kBytes)> kHalfBytes;

// For the last block of a row, which may be cut short. A call would make the loop spill its
// vectors.
HWY_INLINE void PlaceCutShort(hn::Vec<decltype(kHalfBytes)> codes, int64_t room, std::byte* to) {
  std::array<std::byte, kGranule> all;
  StoreElements(codes, kHalfBytes, all.data(), 0);
  for (int64_t i = 0; i < room; ++i) static_cast<volatile std::byte*>(to)[i] = all[i];
}

// The two filters of two blocks make one vector of bytes, whose halves go to their places.
template <Finish kFinish>
void FinishPairs(const Epilogue& epilogue, const PairFinishing& finishing, const Places& places) {
  const size_t lanes = hn::Lanes(kInts);
  const size_t pitch = finishing.filter_pitch;
  const Destination* const end = places.blocks.data() + places.blocks.size();
  const ByteCodes bytes(epilogue);
  for (size_t filter = 0; filter < finishing.filters; filter += 2) {
    const int64_t begin = places.begin + static_cast<int64_t>(filter * lanes);
    const auto place = [out = places.out + begin, begin,
                        whole = begin + 2 * static_cast<int64_t>(lanes)](
                           auto codes, const Destination& block) HWY_ATTR {
      if (HWY_UNLIKELY(block.size < whole))
        return PlaceCutShort(codes, block.size - begin, out + block.offset);
      StoreElements(codes, kHalfBytes, out + block.offset, 0);
    };
    WithScale<kFinish>(epilogue, finishing.slot + filter * lanes, [&](const auto& first) HWY_ATTR {
      WithScale<kFinish>(
          epilogue, finishing.slot + (filter + 1) * lanes, [&](const auto& second) HWY_ATTR {
            const int32_t* sums = finishing.sums + filter * pitch;
            HWY_UNROLL(1)
            for (const Destination* block = places.blocks.data(); block != end;
                 ++block, sums += 2 * lanes) {
              const auto codes = RestoreOrder(
                  bytes.Of(first(hn::LoadU(kInts, sums)), second(hn::LoadU(kInts, sums + pitch)),
                           first(hn::LoadU(kInts, sums + lanes)),
                           second(hn::LoadU(kInts, sums + pitch + lanes))));
              place(hn::LowerHalf(kHalfBytes, codes), *block);
              if (++block == end) break;
              place(hn::UpperHalf(kHalfBytes, codes), *block);
            }
          });
    });
  }
}
#endif

// Saturates at 2^24, far beyond any code.
HWY_INLINE Int32s RoundReals(Float32s reals, Rounding rounding) {
  const Float32s clamped = hn::Clamp(reals, hn::Set(kFloats, -0x1p24F), hn::Set(kFloats, 0x1p24F));
  return hn::ConvertInRangeTo(kInts, RoundBy(rounding, clamped));
}

// Of the rarer arithmetics, each first rounds the sums where they are.
template <class Code, class Round>
HWY_INLINE void RoundAndStore(const Epilogue& epilogue, const Finishing& finishing,
                              int32_t zero_point, const Round& round) {
  int32_t* const sums = finishing.sums;
  HWY_UNROLL(1)
  for (size_t i = 0, count = finishing.count; i < count; i += hn::Lanes(kInts))
    hn::StoreU(round(hn::LoadU(kInts, sums + i)), kInts, sums + i);
  StoreCodes<Code>(epilogue, finishing, zero_point,
                   [](Int32s rounded) HWY_ATTR { return rounded; });
}

template <class Code>
void FinishClampedFloat32(const Epilogue& epilogue, const Finishing& finishing) {
  const Float32s factor = hn::LoadU(kFloats, &epilogue.real.factor[finishing.slot]);
  RoundAndStore<Code>(epilogue, finishing, epilogue.zero_point, [&](Int32s sum) HWY_ATTR {
    return RoundReals(hn::Mul(hn::ConvertTo(kFloats, sum), factor), Rounding::kEven);
  });
}

template <class Code>
void FinishFloat64(const Epilogue& epilogue, const Finishing& finishing) {
  const Float64Tag d;
  const hn::Rebind<int32_t, Float64Tag> half;
  const Rounding rounding = epilogue.arithmetic.rounding;
  const double* const factors = &epilogue.general.numerator[finishing.slot];
  int32_t* const sums = finishing.sums;
  for (size_t i = 0, count = finishing.count; i < count; i += hn::Lanes(d)) {
    const Float64s product = hn::Mul(hn::PromoteTo(d, hn::LoadU(half, sums + i)),
                                     hn::LoadU(d, factors + i % hn::Lanes(kInts)));
    const Float64s clamped = hn::Clamp(product, hn::Set(d, -0x1p24), hn::Set(d, 0x1p24));
    hn::StoreU(hn::DemoteInRangeTo(half, RoundBy(rounding, clamped)), half, sums + i);
  }
  StoreCodes<Code>(epilogue, finishing, epilogue.zero_point,
                   [](Int32s rounded) HWY_ATTR { return rounded; });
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
  RoundAndStore<Code>(
      epilogue, finishing, is_fused ? epilogue.zero_point : 0, [&](Int32s whole) HWY_ATTR {
        const Float32s sum = hn::ConvertTo(kFloats, whole);
        const Float32s real_sum = hn::Mul(hn::Mul(sum, first_scale), unit);
        const Float32s real = is_fused
                                  ? hn::Mul(FusedMulAdd(bias, unit, sum), factor)
                                  : hn::Add(hn::Mul(hn::Add(real_sum, bias), factor), zero_point);
        return RoundReals(real, rounding);
      });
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

template <class Code, Finish kFinish>
Finishers ScaledFinishers() {
#if HWY_TARGET != HWY_SCALAR
  if constexpr (sizeof(Code) == 1) return {FinishScaled<Code, kFinish>, FinishPairs<kFinish>};
#endif
  return {FinishScaled<Code, kFinish>};
}

template <class Code>
Finishers FinishersTo(Finish finish) {
  using enum Finish;
  if (finish == kFixedPoint) return ScaledFinishers<Code, kFixedPoint>();
  if (finish == kFloat32) return ScaledFinishers<Code, kFloat32>();
  if (finish == kClampedFixedPoint) return {FinishScaled<Code, kClampedFixedPoint>};
  if (finish == kClampedFloat32) return {FinishClampedFloat32<Code>};
  return {finish == kFloat64 ? FinishFloat64<Code> : FinishFloatBias<Code>};
}

Finishers GetFinishers(Finish finish, DType dtype) {
  if (finish >= Finish::kWideFloat64) return {};
  if (finish == Finish::kRaw) return {FinishRaw};
  return Bytes(dtype) == 1 ? FinishersTo<int8_t>(finish) : FinishersTo<int16_t>(finish);
}

}  // namespace
}  // namespace qverify::kernels::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace qverify::kernels::internal {

HWY_EXPORT(GetFinishers);

conv::Finishers conv::FinishersFor(Target target, const Epilogue& epilogue) {
  return QVERIFY_FOR_TARGET(GetFinishers, target)(epilogue.finish, epilogue.dtype);
}

}  // namespace qverify::kernels::internal
#endif  // HWY_ONCE
