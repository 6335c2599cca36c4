// The microkernels: a tile of blocks times the filters of one panel, summed in registers.
#include <cstring>
#include <utility>

#include "optimized/kernels/conv/routines.h"
#include "optimized/kernels/internal/dispatch.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "optimized/kernels/conv/multiply.cc"
#include <hwy/foreach_target.h>

#include "optimized/kernels/internal/pack-inl.h"

HWY_BEFORE_NAMESPACE();
namespace qverify::kernels::internal::HWY_NAMESPACE {
namespace {

using namespace conv;

constexpr Int32Tag kSums;

#if HWY_ARCH_X86
constexpr bool kHasDotProduct = HWY_TARGET <= HWY_AVX3_DL;
constexpr bool kHas32Registers = HWY_TARGET <= HWY_AVX3;
#elif defined(__ARM_FEATURE_DOTPROD) && HWY_TARGET_IS_NEON
constexpr bool kHasDotProduct = true;
constexpr bool kHas32Registers = true;
#else
constexpr bool kHasDotProduct = HWY_TARGET_IS_SVE || HWY_TARGET == HWY_NEON_BF16;
constexpr bool kHas32Registers = HWY_TARGET != HWY_SCALAR && HWY_TARGET != HWY_EMU128;
#endif

// x86's dot product multiplies unsigned bytes by signed ones, and Arm's two signed ones.
using QuadData = hwy::If<HWY_ARCH_X86 && kHasDotProduct, uint8_t, int8_t>;

// Without it, x86 has only sums of two such products, which saturate to int16. But with the signs
// of the data moved to the weights, those stay within 2 * 128 * 127.
constexpr bool kMovesSigns = HWY_ARCH_X86 && !kHasDotProduct;

// x86 interleaves each 128-bit block by itself.
constexpr bool kInterleavesBlocks = HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX2;

constexpr size_t kMostFilters = kHas32Registers ? 4 : 2;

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

template <Words kWords, LaneUse kUse, size_t kFilters, size_t kBlocks>
class TileOfSums {
 public:
  static HWY_INLINE void Multiply(const Product& product, size_t first_block) {
    Start(product, first_block, std::make_index_sequence<kFilters * kBlocks>());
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
  static HWY_INLINE void Start(const Product& product, size_t first_block,
                               std::index_sequence<kIndex...> indices) {
    RunSteps(product, first_block, indices,
             hn::LoadU(kSums, product.start + At<kIndex>::kFilter * hn::Lanes(kSums))...);
  }

  // The sums are parameters because an array cannot hold the sizeless vectors of SVE and RVV.
  template <size_t... kIndex, class... Vector>
  static HWY_INLINE void RunSteps(const Product& product, size_t first_block,
                                  std::index_sequence<kIndex...> /*indices*/, Vector... sums) {
    const std::byte* const sources[] = {Source(product, first_block + At<kIndex>::kBlock)...};
    const std::byte* weights = product.weights;
    HWY_UNROLL(1)
    for (const size_t offset : product.offsets) {
      ((sums = AddProducts<kWords>(Data(sources[kIndex] + offset),
                                   Weights(weights, At<kIndex>::kFilter), sums)),
       ...);
      weights += kFilters * FilterBytes();
    }
    int32_t* const out = product.sums + first_block * hn::Lanes(kSums);
    const size_t pitch = product.filter_pitch;  // Read once, since a store might change it.
    (hn::StoreU(sums, kSums,
                out + At<kIndex>::kFilter * pitch + At<kIndex>::kBlock * hn::Lanes(kSums)),
     ...);
  }
};

template <Words kWords, LaneUse kUse, size_t kFilters>
void Multiply(const Product& product) {
  constexpr size_t kBlocks = TileBlocks(kUse, kFilters);
  constexpr size_t kShortTile = 4;
  static_assert(kBlocks <= kMaxTileBlocks);
  for (size_t block = 0, blocks = product.blocks; block < blocks;) {
    const size_t left = blocks - block;
    if constexpr (kBlocks > kShortTile) {
      if (left <= kShortTile)
        return TileOfSums<kWords, kUse, kFilters, kShortTile>::Multiply(product, block);
    }
    // Up to five tiles of five leave a multiple of six, so that no block is wasted.
    if constexpr (kBlocks == 6) {
      if (left <= 25 && left % 6 != 0) {
        TileOfSums<kWords, kUse, kFilters, 5>::Multiply(product, std::exchange(block, block + 5));
        continue;
      }
    }
    TileOfSums<kWords, kUse, kFilters, kBlocks>::Multiply(product,
                                                          std::exchange(block, block + kBlocks));
  }
}

// Adds the products of two taps to the sums of two filters, as Microkernels::interleaved_run says.
HWY_INLINE void AddTaps(const std::byte* first_tap, const std::byte* second_tap,
                        Int32s first_weights, Int32s second_weights, Int32s& first,
                        Int32s& second) {
  const Int32s a = LoadElements(kSums, first_tap, 0);
  const Int32s b = LoadElements(kSums, second_tap, 0);
#if HWY_TARGET == HWY_SCALAR
  const Int32s low = hn::Set(kSums, 0xFFFF);
  const Int32s lower = hn::Or(hn::And(a, low), hn::ShiftLeft<16>(b));
  const Int32s upper = hn::Or(hn::And(hn::ShiftRight<16>(a), low), hn::AndNot(low, b));
#else
  const hn::Repartition<int16_t, Int32Tag> d;
  const Int32s lower = hn::BitCast(
      kSums, InterleaveInAnyOrder</*kUpper=*/false>(d, hn::BitCast(d, a), hn::BitCast(d, b)));
  const Int32s upper = hn::BitCast(
      kSums, InterleaveInAnyOrder</*kUpper=*/true>(d, hn::BitCast(d, a), hn::BitCast(d, b)));
#endif
  first = AddProducts<Words::kPairs>(lower, first_weights, first);
  second = AddProducts<Words::kPairs>(upper, second_weights, second);
}

HWY_INLINE void StoreInOrder(Int32s first, Int32s second, int32_t* to, size_t filter_pitch) {
#if HWY_ARCH_X86 && HWY_TARGET == HWY_AVX2
  hn::StoreU(hn::ConcatLowerLower(kSums, second, first), kSums, to);
  hn::StoreU(hn::ConcatUpperUpper(kSums, second, first), kSums, to + filter_pitch);
#elif HWY_ARCH_X86 && HWY_TARGET < HWY_AVX2
  // The blocks of the two vectors take turns. Lanes from 16 on are those of the second.
  static constexpr int32_t kSources[] = {0,  1,  2,  3,  16, 17, 18, 19, 4,  5,  6,
                                         7,  20, 21, 22, 23, 8,  9,  10, 11, 24, 25,
                                         26, 27, 12, 13, 14, 15, 28, 29, 30, 31};
  for (const size_t filter : {0, 1}) {
    const auto sources = hn::SetTableIndices(kSums, kSources + 16 * filter);
    hn::StoreU(hn::TwoTablesLookupLanes(kSums, first, second, sources), kSums,
               to + filter * filter_pitch);
  }
#else
  hn::StoreU(first, kSums, to);
  hn::StoreU(second, kSums, to + filter_pitch);
#endif
}

// Tiles of four blocks and two filters. The sums are named, since no array can hold sizeless
// vectors.
template <size_t kFilters>
void MultiplyDepthwise(const Product& given) {
  const Product product = given;
  const size_t lanes = hn::Lanes(kSums);
  const size_t vector_bytes = lanes * kWordBytes;
  for (size_t block = 0; block < product.blocks; block += 4) {
    HWY_UNROLL(1)
    for (size_t filter = 0; filter < kFilters; filter += 2) {
      Int32s a0 = hn::LoadU(kSums, product.start + filter * lanes);
      Int32s a1 = hn::LoadU(kSums, product.start + (filter + 1) * lanes);
      Int32s b0 = a0, b1 = a1, c0 = a0, c1 = a1, d0 = a0,
             d1 = a1;  // NOLINT(readability-isolate-declaration)
      const std::byte* const staged = product.staged + filter / 2 * vector_bytes;
      const size_t* const sources = product.sources + block;
      const std::byte* const at[] = {staged + sources[0], staged + sources[1], staged + sources[2],
                                     staged + sources[3]};
      const std::byte* weights = product.weights + filter * vector_bytes;
      HWY_UNROLL(1)
      for (size_t tap = 0; tap < product.offsets.size();
           tap += 2, weights += kFilters * vector_bytes) {
        const size_t first = product.offsets[tap];
        const size_t second = product.offsets[tap + 1];
        const Int32s w0 = LoadElements(kSums, weights, 0);
        const Int32s w1 = LoadElements(kSums, weights, lanes);
        AddTaps(at[0] + first, at[0] + second, w0, w1, a0, a1);
        AddTaps(at[1] + first, at[1] + second, w0, w1, b0, b1);
        AddTaps(at[2] + first, at[2] + second, w0, w1, c0, c1);
        AddTaps(at[3] + first, at[3] + second, w0, w1, d0, d1);
      }
      int32_t* const out = product.sums + filter * product.filter_pitch + block * lanes;
      StoreInOrder(a0, a1, out, product.filter_pitch);
      StoreInOrder(b0, b1, out + lanes, product.filter_pitch);
      StoreInOrder(c0, c1, out + 2 * lanes, product.filter_pitch);
      StoreInOrder(d0, d1, out + 3 * lanes, product.filter_pitch);
    }
  }
}

template <Words kWords, LaneUse kUse, size_t kMost>
Microkernel WithFilters(size_t filters) {
  if constexpr (kMost > 1) {
    constexpr size_t kFewer = kUse == LaneUse::kLoneBlock ? kMost / 2 : kMost - 1;
    if (filters < kMost) return WithFilters<kWords, kUse, kFewer>(filters);
  }
  return Multiply<kWords, kUse, kMost>;
}

template <Words kWords>
Microkernel WithWords(LaneUse use, size_t filters) {
  using enum LaneUse;
  if (use == kChannels) return WithFilters<kWords, kChannels, kMostFilters>(filters);
  return WithFilters<kWords, kPixels, kMostPixelFilters>(filters);
}

Microkernel Choose(Words words, LaneUse use, size_t filters) {
  if (use == LaneUse::kDepthwise)
    return filters == 2 ? MultiplyDepthwise<2> : MultiplyDepthwise<kMostDepthwiseFilters>;
  if (use == LaneUse::kLoneBlock)
    return WithFilters<Words::kQuads, LaneUse::kLoneBlock, kMaxFilters>(filters);
  if (words == Words::kPairs) return WithWords<Words::kPairs>(use, filters);
  return WithWords<kHasDotProduct ? Words::kQuads : Words::kPairs>(use, filters);
}

void AddShifted(const int32_t* sums, int shift, size_t count, int64_t* totals) {
  const Int64Tag d;
  const hn::Rebind<int32_t, Int64Tag> d32;
  for (size_t i = 0; i < count; i += hn::Lanes(d)) {
    const auto scaled = hn::ShiftLeftSame(hn::PromoteTo(d, hn::LoadU(d32, sums + i)), shift);
    hn::StoreU(hn::Add(hn::LoadU(d, totals + i), scaled), d, totals + i);
  }
}

Microkernels GetMicrokernels() {
  return {.lanes = static_cast<int64_t>(hn::Lanes(kSums)),
          .has_dot_product = kHasDotProduct,
          .has_signed_quads = hwy::IsSigned<QuadData>(),
          .quad_weights = {kMovesSigns ? -127 : -128, 127},
          .interleaved_run = kInterleavesBlocks ? 4 : static_cast<int64_t>(hn::Lanes(kSums)),
          .most_filters = kMostFilters,
          .choose = Choose,
          .add_shifted = AddShifted};
}

}  // namespace
}  // namespace qverify::kernels::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace qverify::kernels::internal {

HWY_EXPORT(GetMicrokernels);

conv::Microkernels conv::MicrokernelsFor(Target target) {
  return QVERIFY_FOR_TARGET(GetMicrokernels, target)();
}

}  // namespace qverify::kernels::internal
#endif  // HWY_ONCE
