// The microkernels that leave their sums in a strip.
#include "optimized/kernels/conv/routines.h"
#include "optimized/kernels/internal/dispatch.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "optimized/kernels/conv/multiply.cc"
#include <hwy/foreach_target.h>

#include "optimized/kernels/conv/tile-inl.h"

HWY_BEFORE_NAMESPACE();
namespace qverify::kernels::internal::HWY_NAMESPACE {
namespace {

template <LaneUse kUse, size_t kFilters>
struct SumsSink {
  template <size_t... kIndex, class... Vector>
  HWY_INLINE void Take(size_t first_block, std::index_sequence<kIndex...> /*indices*/,
                       Vector... sums) const {
    constexpr size_t kBlocks = sizeof...(sums) / kFilters;
    (hn::StoreU(
         sums, kSums,
         out + Place<kUse, kFilters, kBlocks, kIndex>::kFilter * filter_pitch +
             (first_block + Place<kUse, kFilters, kBlocks, kIndex>::kBlock) * hn::Lanes(kSums)),
     ...);
  }

  int32_t* out;
  size_t filter_pitch;
};

template <Words kWords, LaneUse kUse, size_t kFilters>
void Multiply(const Product& product) {
  MultiplyTiles<kWords, kUse, kFilters>(
      product, SumsSink<kUse, kFilters>{product.sums, product.filter_pitch});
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
      HWY_UNROLL(1)
      for (size_t tap = 0; tap < product.offsets.size(); tap += 2) {
        const std::byte* const weights =
            product.weights + (tap / 2 * kFilters + filter) * vector_bytes;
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
