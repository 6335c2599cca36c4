// The microkernel: a tile of blocks times the vectors of one panel, summed in registers.
#if defined(QVERIFY_OPTIMIZED_KERNELS_CONV_MULTIPLY_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef QVERIFY_OPTIMIZED_KERNELS_CONV_MULTIPLY_INL_H_
#undef QVERIFY_OPTIMIZED_KERNELS_CONV_MULTIPLY_INL_H_
#else
#define QVERIFY_OPTIMIZED_KERNELS_CONV_MULTIPLY_INL_H_
#endif

#include <hwy/highway.h>

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <utility>

#include "optimized/kernels/conv/routines.h"

HWY_BEFORE_NAMESPACE();
namespace qverify::kernels::internal::conv::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

using SumTag = hn::CappedTag<int32_t, kMaxLanes>;
using Sums = hn::Vec<SumTag>;

#if HWY_ARCH_X86
inline constexpr bool kHasDotProduct = HWY_TARGET <= HWY_AVX3_DL;
inline constexpr bool kHasManyRegisters = HWY_TARGET <= HWY_AVX3;
#elif defined(__ARM_FEATURE_DOTPROD) && HWY_TARGET_IS_NEON
inline constexpr bool kHasDotProduct = true;
inline constexpr bool kHasManyRegisters = true;
#else
inline constexpr bool kHasDotProduct = HWY_TARGET_IS_SVE || HWY_TARGET == HWY_NEON_BF16;
inline constexpr bool kHasManyRegisters = HWY_TARGET != HWY_SCALAR && HWY_TARGET != HWY_EMU128;
#endif

// The blocks of a tile. Its sums must fit the registers beside the weights, which take twice as
// many where they are first widened to int16.
constexpr size_t TileBlocks(size_t vectors) {
  if (kHasDotProduct) return vectors == 4 ? 6 : 8;
  if (kHasManyRegisters) return 4;
  return vectors <= 2 ? 4 : 2;
}

// With a dot product, a narrow tile is bound by its loads. Without, each quad is also widened.
constexpr double QuadCycles(size_t vectors) {
  const auto products = static_cast<double>(vectors);
  if (kHasDotProduct) return vectors == 1 ? 0.65 : 0.51 * products + 0.05;
  return 0.6 + products * (1 + 0.8 / static_cast<double>(TileBlocks(vectors)));
}

// In each lane, adds four bytes times that lane's four weights: the bytes at `quad`, or with
// kLanewise the lane's own quad from there on. Sums wrap around.
template <bool kLanewise>
HWY_INLINE Sums AddQuadProducts(const uint8_t* quad, const int8_t* weights, Sums sums) {
  const SumTag d;
#if HWY_TARGET == HWY_SCALAR
  int32_t sum = 0;
  for (int i = 0; i < kQuad; ++i) sum += quad[i] * weights[i];
  return hn::Add(sums, hn::Set(d, sum));
#else
  int32_t shared = 0;
  std::memcpy(&shared, quad, sizeof(shared));
  const hn::Repartition<uint8_t, SumTag> du8;
  const hn::Repartition<int8_t, SumTag> di8;
  const auto bytes = kLanewise ? hn::LoadU(du8, quad) : hn::BitCast(du8, hn::Set(d, shared));
  sums = hn::SumOfMulQuadAccumulate(d, bytes, hn::LoadU(di8, weights), sums);
#if HWY_COMPILER_GCC_ACTUAL && HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3_DL
  asm("" : "+v"(sums.raw));  // Or g++ 12 copies every sum through memory.
#endif
  return sums;
#endif
}

// Sum kIndex belongs to block kIndex / kVectors and vector kIndex % kVectors. The sums are
// parameters because an array cannot hold the sizeless vectors of SVE and RVV.
template <size_t kVectors, bool kLanewise, size_t... kBlock, size_t... kIndex, class... Vector>
HWY_INLINE void RunSteps(const Product& product, size_t first_block, std::index_sequence<kBlock...>,
                         std::index_sequence<kIndex...>, Vector... sums) {
  const SumTag d;
  const size_t lanes = hn::Lanes(d);
  const size_t vector_bytes = lanes * kQuad;
  const uint8_t* const blocks[] = {product.staged + product.sources[first_block + kBlock]...};
  const int8_t* weights = product.weights;
  HWY_UNROLL(1)
  for (const size_t offset : product.quad_offsets) {
    ((sums = AddQuadProducts<kLanewise>(blocks[kIndex / kVectors] + offset,
                                        weights + kIndex % kVectors * vector_bytes, sums)),
     ...);
    weights += kVectors * vector_bytes;
  }
  int32_t* const out = product.sums + first_block * kVectors * lanes;
  (hn::StoreU(sums, d, out + kIndex * lanes), ...);
}

template <size_t kVectors, bool kLanewise, size_t... kIndex>
HWY_INLINE void MultiplyTile(const Product& product, size_t first_block,
                             std::index_sequence<kIndex...> indices) {
  const SumTag d;
  RunSteps<kVectors, kLanewise>(product, first_block,
                                std::make_index_sequence<sizeof...(kIndex) / kVectors>(), indices,
                                hn::LoadU(d, product.start + kIndex % kVectors * hn::Lanes(d))...);
}

template <size_t kVectors, bool kLanewise = false>
void Multiply(const Product& given) {
  constexpr size_t kBlocks = TileBlocks(kVectors);
  constexpr size_t kShortTile = 4;
  static_assert(kBlocks <= kMaxTileBlocks && kStripVectors / kVectors % kBlocks == 0);
  const Product product = given;  // A copy, which the stores cannot alias.
  for (size_t block = 0; block < product.blocks; block += kBlocks) {
    if constexpr (kBlocks > kShortTile) {
      if (product.blocks - block <= kShortTile) {
        MultiplyTile<kVectors, kLanewise>(product, block,
                                          std::make_index_sequence<kShortTile * kVectors>());
        return;
      }
    }
    MultiplyTile<kVectors, kLanewise>(product, block,
                                      std::make_index_sequence<kBlocks * kVectors>());
  }
}

// totals += sums * 2^shift, for a whole number of vectors.
inline void AddShifted(const int32_t* sums, int shift, size_t count, int64_t* totals) {
  const hn::CappedTag<int64_t, kMaxLanes / 2> d;
  const hn::Rebind<int32_t, decltype(d)> d32;
  for (size_t i = 0; i < count; i += hn::Lanes(d)) {
    const auto scaled = hn::ShiftLeftSame(hn::PromoteTo(d, hn::LoadU(d32, sums + i)), shift);
    hn::StoreU(hn::Add(hn::LoadU(d, totals + i), scaled), d, totals + i);
  }
}

}  // namespace qverify::kernels::internal::conv::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif  // QVERIFY_OPTIMIZED_KERNELS_CONV_MULTIPLY_INL_H_
