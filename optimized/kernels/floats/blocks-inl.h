// The stages that only blocks have: their peaks, and all of Q8_0 and Q4_0.
#if defined(QVERIFY_OPTIMIZED_KERNELS_FLOATS_BLOCKS_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef QVERIFY_OPTIMIZED_KERNELS_FLOATS_BLOCKS_INL_H_
#undef QVERIFY_OPTIMIZED_KERNELS_FLOATS_BLOCKS_INL_H_
#else
#define QVERIFY_OPTIMIZED_KERNELS_FLOATS_BLOCKS_INL_H_
#endif

#include <utility>

#include "optimized/kernels/floats/codes-inl.h"
#include "optimized/kernels/internal/fast_requantize-inl.h"
#include "optimized/kernels/internal/pack-inl.h"
#include "optimized/kernels/internal/tile-inl.h"

HWY_BEFORE_NAMESPACE();
namespace qverify::kernels::internal::HWY_NAMESPACE {

// The greatest of key(bits) over a block's elements. kSize is 0 if it is known only at run time.
template <size_t kSize, class Key>
HWY_INLINE int32_t GreatestOf(const std::byte* x, size_t size, const Key& key) {
  const Int32Tag d;
  Int32s greatest = key(LoadAndPrefetch(d, x, 0));
  for (size_t i = hn::Lanes(d); i < (kSize == 0 ? size : kSize); i += hn::Lanes(d))
    greatest =
        hn::Max(greatest, key(i % 16 == 0 ? LoadAndPrefetch(d, x, i) : LoadElements(d, x, i)));
  return hn::ReduceMax(d, greatest);
}

// As integers, the bits of magnitudes are in the order of their values.
template <size_t kSize>
void FindPeaksOf(Tile tile, bool keeps_sign, float* peaks) {
  const size_t size = size_t{1} << tile.block_shift;
  const auto magnitude = [](Int32s bits) HWY_ATTR { return hn::And(bits, Ints(kMagnitudeBits)); };
  const auto positive = [](Int32s bits) HWY_ATTR { return bits; };
  const auto negative = [](Int32s bits) HWY_ATTR { return hn::Xor(bits, Ints(~kMagnitudeBits)); };
  for (size_t block = 0; block < tile.count >> tile.block_shift; ++block) {
    const std::byte* x = tile.x + block * size * sizeof(float);
    if (!keeps_sign) {
      peaks[block] = std::bit_cast<float>(GreatestOf<kSize>(x, size, magnitude));
      continue;
    }
    const int32_t above = GreatestOf<kSize>(x, size, positive);
    const int32_t below = GreatestOf<kSize>(x, size, negative);
    int32_t peak = std::max(above, below) | (below > above ? ~kMagnitudeBits : 0);
    if (HWY_UNLIKELY(above == below)) {
      do {
        std::memcpy(&peak, std::exchange(x, x + sizeof(peak)), sizeof(peak));
      } while ((peak & kMagnitudeBits) != above);
    }
    peaks[block] = std::bit_cast<float>(peak);
  }
}

inline void FindPeaks(const Tile& tile, bool keeps_sign, float* peaks) {
  (tile.block_shift == 5 ? FindPeaksOf<32> : FindPeaksOf<0>)(tile, keeps_sign, peaks);
}

inline void ScaleIntegers(const IntegerBlocksArithmetic& arithmetic, DType output, size_t blocks,
                          float* peaks, float* factors) {
  using A = IntegerBlocksArithmetic;
  const Float32Tag d;
  const IntRange range = RangeOf(output);
  const Float32s n =
      hn::Set(d, static_cast<float>(arithmetic.span == A::Span::kPeak ? range.max : range.min));
  for (size_t i = 0; i < blocks; i += hn::Lanes(d)) {
    const Float32s peak = hn::LoadU(d, peaks + i);
    const Float32s scale = hn::Div(peak, n);
    const bool is_ratio = arithmetic.scaling == A::Scaling::kRatio;
    const Float32s below = is_ratio ? peak : scale;
    const auto is_zero = hn::Eq(below, hn::Zero(d));
    // To divide by infinity gives 0.
    const Float32s factor =
        arithmetic.scaling == A::Scaling::kDivide
            ? hn::IfThenElse(is_zero, hn::Inf(d), scale)
            : hn::IfThenZeroElse(is_zero, hn::Div(is_ratio ? n : hn::Set(d, 1), below));
    hn::StoreU(scale, d, peaks + i);
    hn::StoreU(factor, d, factors + i);
  }
}

// `level` takes x and its factor to the code, unclamped.
template <class Level>
HWY_INLINE void StoreLevels(DType output, const float* factors, Tile tile, const Level& level) {
  const LaneParameter<float, Spacing::kBlocks> factor(factors, tile);
  const auto code = [&](size_t i) HWY_ATTR {
    return level(LoadElements(Float32Tag(), tile.x, i), factor.At(i));
  };
  StorePacked<int8_t, false>(code, 0, {output, RangeOf(output)}, tile.count, tile.y, tile.streams);
}

// A level is far within int32, unless its block is undefined.
inline void EncodeIntegers(const IntegerBlocksArithmetic& arithmetic, DType output,
                           const float* factor, const Tile& tile) {
  using A = IntegerBlocksArithmetic;
  const Int32Tag d;
  const int64_t lowest = RangeOf(output).min;
  const bool divides = arithmetic.scaling == A::Scaling::kDivide;
  const auto quotient = [divides](Float32s x, Float32s own)
                            HWY_ATTR { return divides ? hn::Div(x, own) : hn::Mul(x, own); };
  const float offset = 0.5F - static_cast<float>(lowest);
  if (arithmetic.rounding == A::Level::kEven && !divides) {
    return StoreLevels(output, factor, tile, [&](Float32s x, Float32s own) HWY_ATTR {
      return NearestInRange(hn::Mul(x, own));
    });
  }
  if (arithmetic.rounding == A::Level::kAddHalfFused) {
    return StoreLevels(output, factor, tile, [&](Float32s x, Float32s own) HWY_ATTR {
      return hn::Add(hn::ConvertInRangeTo(d, FusedMulAdd(x, own, hn::Set(Float32Tag(), offset))),
                     Ints(lowest));
    });
  }
  if (arithmetic.rounding == A::Level::kEven) {
    return StoreLevels(output, factor, tile, [&](Float32s x, Float32s own) HWY_ATTR {
      return NearestInRange(hn::Div(x, own));
    });
  }
  // Both add something and truncate: a fixed offset, or just under a half with the quotient's sign.
  const bool is_away = arithmetic.rounding == A::Level::kAway;
  StoreLevels(output, factor, tile, [&](Float32s x, Float32s own) HWY_ATTR {
    const Float32s q = quotient(x, own);
    const Int32s added =
        hn::OrAnd(BitsOf(hn::Set(Float32Tag(), is_away ? kJustUnderHalf<float> : offset)),
                  BitsOf(q), Ints(is_away ? ~kMagnitudeBits : 0));
    return hn::Add(hn::ConvertInRangeTo(d, hn::Add(q, OfBits(added))), Ints(is_away ? 0 : lowest));
  });
}

}  // namespace qverify::kernels::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
