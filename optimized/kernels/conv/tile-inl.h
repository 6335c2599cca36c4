// A tile of blocks times the filters of one panel, summed in registers.
#if defined(QVERIFY_OPTIMIZED_KERNELS_CONV_TILE_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef QVERIFY_OPTIMIZED_KERNELS_CONV_TILE_INL_H_
#undef QVERIFY_OPTIMIZED_KERNELS_CONV_TILE_INL_H_
#else
#define QVERIFY_OPTIMIZED_KERNELS_CONV_TILE_INL_H_
#endif

#include <cstring>
#include <utility>

#include "optimized/kernels/conv/routines.h"
#include "optimized/kernels/internal/pack-inl.h"

HWY_BEFORE_NAMESPACE();
namespace qverify::kernels::internal::HWY_NAMESPACE {

using namespace conv;

inline constexpr Int32Tag kSums;

#if HWY_ARCH_X86
inline constexpr bool kHasDotProduct = HWY_TARGET <= HWY_AVX3_DL;
inline constexpr bool kHas32Registers = HWY_TARGET <= HWY_AVX3;
#elif defined(__ARM_FEATURE_DOTPROD) && HWY_TARGET_IS_NEON
inline constexpr bool kHasDotProduct = true;
inline constexpr bool kHas32Registers = true;
#else
inline constexpr bool kHasDotProduct = HWY_TARGET_IS_SVE || HWY_TARGET == HWY_NEON_BF16;
inline constexpr bool kHas32Registers = HWY_TARGET != HWY_SCALAR && HWY_TARGET != HWY_EMU128;
#endif

// x86's dot product multiplies unsigned bytes by signed ones, and Arm's two signed ones.
using QuadData = hwy::If<HWY_ARCH_X86 && kHasDotProduct, uint8_t, int8_t>;

// Without it, x86 has only sums of two such products, which saturate to int16. But with the signs
// of the data moved to the weights, those stay within 2 * 128 * 127.
inline constexpr bool kMovesSigns = HWY_ARCH_X86 && !kHasDotProduct;

// x86 interleaves each 128-bit block by itself.
inline constexpr bool kInterleavesBlocks = HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX2;

inline constexpr size_t kMostFilters = kHas32Registers ? 4 : 2;

// The blocks of a tile. Its sums must fit the registers beside the operands of one step.
constexpr size_t TileBlocks(LaneUse use, size_t filters) {
  if (use == LaneUse::kPixels) return kHas32Registers || filters <= 2 ? 4 : 2;
  if (use == LaneUse::kLoneBlock) return 1;
  return filters == kMostFilters ? 6 : 8;
}

HWY_INLINE Int32s Broadcast(const std::byte* word) {
  int32_t bits = 0;
  std::memcpy(&bits, word, sizeof(bits));
  return hn::Set(kSums, bits);
}

template <Words kWords>
HWY_INLINE Int32s AddProducts(Int32s data, Int32s weights, Int32s sums) {
#if HWY_TARGET == HWY_SCALAR
  const auto low = [](Int32s word) { return hn::ShiftRight<16>(hn::ShiftLeft<16>(word)); };
  sums = hn::MulAdd(hn::ShiftRight<16>(data), hn::ShiftRight<16>(weights), sums);
  return hn::MulAdd(low(data), low(weights), sums);
#else
  const hn::Repartition<int16_t, Int32Tag> pairs;
  if constexpr (kWords == Words::kQuads && kMovesSigns) {
    const hn::Repartition<int8_t, Int32Tag> bytes;
    const auto x = hn::BitCast(bytes, data);
    const auto halves = hn::SatWidenMulPairwiseAdd(
        pairs, hn::BitCast(hn::RebindToUnsigned<decltype(bytes)>(), hn::Abs(x)),
        hn::IfNegativeThenNegOrUndefIfZero(x, hn::BitCast(bytes, weights)));
    sums = hn::Add(sums, hn::WidenMulPairwiseAdd(kSums, halves, hn::Set(pairs, 1)));
  } else if constexpr (kWords == Words::kQuads) {
    sums =
        hn::SumOfMulQuadAccumulate(kSums, hn::BitCast(hn::Repartition<QuadData, Int32Tag>(), data),
                                   hn::BitCast(hn::Repartition<int8_t, Int32Tag>(), weights), sums);
  } else if constexpr (HWY_ARCH_X86) {
    Int32s unused = sums;  // x86 adds both products of a pair to the first sum.
    sums = hn::ReorderWidenMulAccumulate(kSums, hn::BitCast(pairs, data),
                                         hn::BitCast(pairs, weights), sums, unused);
  } else {
    sums = hn::Add(sums, hn::WidenMulPairwiseAdd(kSums, hn::BitCast(pairs, data),
                                                 hn::BitCast(pairs, weights)));
  }
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX2
  // Ties the sum to a register, here and now. Otherwise g++ 12 copies every sum through memory, and
  // clang makes all the products of a step before it adds any, and runs out of registers.
  asm("" : "+v"(sums.raw));
#endif
  return sums;
#endif
}

// Sum kIndex of a tile belongs to this block and filter. The operand that is broadcast changes
// slowest, so that it needs only one register.
template <LaneUse kUse, size_t kFilters, size_t kBlocks, size_t kIndex>
struct Place {
  static constexpr size_t kBlock = kUse == LaneUse::kPixels ? kIndex % kBlocks : kIndex / kFilters;
  static constexpr size_t kFilter = kUse == LaneUse::kPixels ? kIndex / kBlocks : kIndex % kFilters;
};

template <Words kWords, LaneUse kUse, size_t kFilters, size_t kBlocks, class Sink>
class TileOfSums {
 public:
  static HWY_INLINE void Multiply(const Product& product, const Sink& sink, size_t first_block) {
    Start(product, sink, first_block, std::make_index_sequence<kFilters * kBlocks>());
  }

 private:
  template <size_t kIndex>
  using At = Place<kUse, kFilters, kBlocks, kIndex>;

  static HWY_INLINE size_t VectorBytes() { return hn::Lanes(kSums) * kWordBytes; }
  static HWY_INLINE size_t FilterBytes() {
    return kUse == LaneUse::kPixels ? kWordBytes : VectorBytes();
  }

  static HWY_INLINE const std::byte* Source(const Product& product, size_t block) {
    return product.staged +
           (kUse == LaneUse::kPixels ? block * VectorBytes() : product.sources[block]);
  }

  static HWY_INLINE Int32s Data(const std::byte* word) {
    return kUse == LaneUse::kPixels ? LoadElements(kSums, word, 0) : Broadcast(word);
  }

  static HWY_INLINE Int32s Weights(const std::byte* step, size_t filter) {
    const std::byte* const weights = step + filter * FilterBytes();
    return kUse == LaneUse::kPixels ? Broadcast(weights) : LoadElements(kSums, weights, 0);
  }

  template <size_t... kIndex>
  static HWY_INLINE void Start(const Product& product, const Sink& sink, size_t first_block,
                               std::index_sequence<kIndex...> indices) {
    RunSteps(product, sink, first_block, indices,
             hn::LoadU(kSums, product.start + At<kIndex>::kFilter * hn::Lanes(kSums))...);
  }

  // The sums are parameters because an array cannot hold the sizeless vectors of SVE and RVV.
  template <size_t... kIndex, class... Vector>
  static HWY_INLINE void RunSteps(const Product& product, const Sink& sink, size_t first_block,
                                  std::index_sequence<kIndex...> indices, Vector... sums) {
    const std::byte* const sources[] = {Source(product, first_block + At<kIndex>::kBlock)...};
    const std::byte* weights = product.weights;
    HWY_UNROLL(1)
    for (const size_t offset : product.offsets) {
      ((sums = AddProducts<kWords>(Data(sources[kIndex] + offset),
                                   Weights(weights, At<kIndex>::kFilter), sums)),
       ...);
      weights += kFilters * FilterBytes();
    }
    sink.Take(first_block, indices, sums...);
  }
};

// Calls sink.Take(first block, indices, sums...) for each tile.
template <Words kWords, LaneUse kUse, size_t kFilters, class Sink>
HWY_INLINE void MultiplyTiles(const Product& product, const Sink& sink) {
  constexpr size_t kBlocks = TileBlocks(kUse, kFilters);
  constexpr size_t kShortTile = 4;
  static_assert(kBlocks <= kMaxTileBlocks);
  for (size_t block = 0, blocks = product.blocks; block < blocks;) {
    const size_t left = blocks - block;
    if constexpr (kBlocks > kShortTile) {
      if (left <= kShortTile)
        return TileOfSums<kWords, kUse, kFilters, kShortTile, Sink>::Multiply(product, sink, block);
    }
    // Up to five tiles of five leave a multiple of six, so that no block is wasted.
    if constexpr (kBlocks == 6) {
      if (left <= 25 && left % 6 != 0) {
        TileOfSums<kWords, kUse, kFilters, 5, Sink>::Multiply(product, sink, block);
        block += 5;
        continue;
      }
    }
    TileOfSums<kWords, kUse, kFilters, kBlocks, Sink>::Multiply(product, sink, block);
    block += kBlocks;
  }
}

}  // namespace qverify::kernels::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
