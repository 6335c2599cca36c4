// The microkernels that take their sums from the registers to codes in the output. With a dot
// product, a short sum takes less time than storing it and loading it again.
#include "optimized/kernels/conv/routines.h"
#include "optimized/kernels/internal/dispatch.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "optimized/kernels/conv/placers.cc"
#include <hwy/foreach_target.h>

#include "optimized/kernels/conv/scale-inl.h"
#include "optimized/kernels/conv/tile-inl.h"

HWY_BEFORE_NAMESPACE();
namespace qverify::kernels::internal::HWY_NAMESPACE {
namespace {

// For a lambda. If one were called, all the sums of a tile would go through memory.
#define QVERIFY_INLINED HWY_ATTR __attribute__((always_inline))

#if HWY_TARGET != HWY_SCALAR
using ByteVector = hn::Vec<decltype(kBytes)>;

// Calls action(index, a, b, c, d) for each group of sums. The last of three stands for two.
template <size_t kGroup, class Action, class... Rest>
HWY_INLINE void ForEachGroup(const Action& action, size_t index, Int32s& a, Int32s& b, Int32s& c,
                             Rest&... rest) {
  if constexpr (kGroup == 3) {
    action(index, a, b, c, c);
    if constexpr (sizeof...(rest) > 0) ForEachGroup<kGroup>(action, index + 1, rest...);
  } else {
    [&](Int32s& d, auto&... later) QVERIFY_INLINED {
      action(index, a, b, c, d);
      if constexpr (sizeof...(later) > 0) ForEachGroup<kGroup>(action, index + 1, later...);
    }(rest...);
  }
}

// Otherwise clang puts off the work, and keeps the constants of all filters in registers.
template <class V>
HWY_INLINE V HereAndNow(V vector) {
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX2
  asm volatile("" : "+v"(vector.raw));
#endif
  return vector;
}

// Four vectors of sums make one of codes, which has those of up to four blocks.
template <Finish kFinish, LaneUse kUse, size_t kFilters>
class CodesSink {
 public:
  CodesSink(const Epilogue& epilogue, size_t slot, const Places& places)
      : epilogue_(epilogue), slot_(slot), places_(places), bytes_(epilogue) {}

  template <size_t... kIndex, class... Vector>
  HWY_INLINE void Take(size_t first_block, std::index_sequence<kIndex...> /*indices*/,
                       Vector... sums) const {
    HWY_UNROLL(8)
    for (size_t filter = 0; filter < kFilters; ++filter) {
      WithScale<kFinish>(
          epilogue_, slot_ + filter * hn::Lanes(kSums), [&](const auto& scale) QVERIFY_INLINED {
            ((sums = kIndex % kFilters == filter ? HereAndNow(scale(sums)) : sums), ...);
          });
    }
    const Destination* const blocks = places_.blocks.data() + first_block;
    const auto place = [&](size_t group, Int32s a, Int32s b, Int32s c, Int32s d) QVERIFY_INLINED {
      ByteVector codes = bytes_.Of(a, b, c, d);
      // Packing undoes the order in which a depthwise panel has interleaved its data.
      if constexpr (kUse != LaneUse::kDepthwise) codes = RestoreOrder(codes);
      if constexpr (kFilters > 4) {
        const auto lanes = static_cast<int64_t>(hn::Lanes(kBytes));
        Store<1>(kBytes, codes, blocks, places_.begin + static_cast<int64_t>(group) * lanes);
      } else {
        Store<4 / kFilters>(kBytes, codes, blocks + group * (4 / kFilters), places_.begin);
      }
    };
    ForEachGroup<kFilters == 3 ? 3 : 4>(place, 0, sums...);
  }

 private:
  template <size_t kBlocks, class D>
  HWY_INLINE void Store(D d, hn::Vec<D> codes, const Destination* blocks, int64_t begin) const {
    if constexpr (kBlocks == 1) {
      int8_t* const to = reinterpret_cast<int8_t*>(places_.out) + blocks->offset + begin;
      if (HWY_LIKELY(blocks->size >= places_.end)) {
        hn::StoreN(codes, d, to, static_cast<size_t>(places_.end - begin));
      } else if (blocks->size > begin) {
        hn::StoreN(codes, d, to, static_cast<size_t>(blocks->size - begin));
      }
    } else {
      const hn::Half<D> half;
      Store<kBlocks / 2>(half, hn::LowerHalf(half, codes), blocks, begin);
      Store<kBlocks / 2>(half, hn::UpperHalf(half, codes), blocks + kBlocks / 2, begin);
    }
  }

  const Epilogue& epilogue_;
  size_t slot_;
  Places places_;
  ByteCodes bytes_;
};

template <Finish kFinish, size_t kFilters, LaneUse kUse = LaneUse::kChannels>
void PlaceChannels(const Product& product, const Epilogue& epilogue, size_t slot,
                   const Places& places) {
  const CodesSink<kFinish, kUse, kFilters> sink(epilogue, slot, places);
  MultiplyTiles<Words::kQuads, kUse, kFilters>(Product(product), sink);
}

// Calls action with the quads of each of four filters: an output's data under four taps.
template <class Action>
HWY_INLINE void WithQuadsOfTaps(const std::byte* source, const size_t* taps, const Action& action) {
  const hn::Repartition<int16_t, Int32Tag> pairs;
  const ByteVector a = LoadElements(kBytes, source, taps[0]);
  const ByteVector b = LoadElements(kBytes, source, taps[1]);
  const ByteVector c = LoadElements(kBytes, source, taps[2]);
  const ByteVector d = LoadElements(kBytes, source, taps[3]);
  const auto ab_lower = hn::BitCast(pairs, InterleaveInAnyOrder</*kUpper=*/false>(kBytes, a, b));
  const auto ab_upper = hn::BitCast(pairs, InterleaveInAnyOrder</*kUpper=*/true>(kBytes, a, b));
  const auto cd_lower = hn::BitCast(pairs, InterleaveInAnyOrder</*kUpper=*/false>(kBytes, c, d));
  const auto cd_upper = hn::BitCast(pairs, InterleaveInAnyOrder</*kUpper=*/true>(kBytes, c, d));
  action(hn::BitCast(kSums, InterleaveInAnyOrder</*kUpper=*/false>(pairs, ab_lower, cd_lower)),
         hn::BitCast(kSums, InterleaveInAnyOrder</*kUpper=*/true>(pairs, ab_lower, cd_lower)),
         hn::BitCast(kSums, InterleaveInAnyOrder</*kUpper=*/false>(pairs, ab_upper, cd_upper)),
         hn::BitCast(kSums, InterleaveInAnyOrder</*kUpper=*/true>(pairs, ab_upper, cd_upper)));
}

// A square kernel of an odd size has one tap left over, which needs just one shuffle: byte j of
// each quad is then the data of filter j.
[[maybe_unused]] HWY_INLINE Int32s QuadsOfOneTap(const std::byte* data) {
  const auto sources =
      hn::Dup128VecFromValues(kBytes, 0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15);
  return hn::BitCast(kSums, hn::TableLookupBytes(LoadElements(kBytes, data, 0), sources));
}

template <class Sink, size_t... kIndex, class... Vector>
HWY_INLINE void PlaceDepthwiseTile(const Product& product, const Sink& sink, size_t first_block,
                                   std::index_sequence<kIndex...> indices, Vector... sums) {
  const size_t lanes = hn::Lanes(kSums);
  const std::byte* const sources[] = {product.staged +
                                      product.sources[first_block + kIndex / 4]...};
  const std::byte* weights = product.weights;
  HWY_UNROLL(1)
  for (size_t tap = 0; tap < product.offsets.size(); tap += 4, weights += 4 * lanes * kWordBytes) {
    const size_t* const taps = &product.offsets[tap];
    const Int32s w0 = LoadElements(kSums, weights, 0);
    const Int32s w1 = LoadElements(kSums, weights, lanes);
    const Int32s w2 = LoadElements(kSums, weights, 2 * lanes);
    const Int32s w3 = LoadElements(kSums, weights, 3 * lanes);
    const auto add_one_tap = [&](size_t block, Int32s& a, Int32s& b, Int32s& c, Int32s& d)
                                 QVERIFY_INLINED {
                                   const Int32s quads = QuadsOfOneTap(sources[4 * block] + taps[0]);
                                   a = AddProducts<Words::kQuads>(quads, w0, a);
                                   b = AddProducts<Words::kQuads>(quads, hn::ShiftLeft<8>(w1), b);
                                   c = AddProducts<Words::kQuads>(quads, hn::ShiftLeft<16>(w2), c);
                                   d = AddProducts<Words::kQuads>(quads, hn::ShiftLeft<24>(w3), d);
                                 };
    const auto add_four_taps = [&](size_t block, Int32s& a, Int32s& b, Int32s& c,
                                   Int32s& d) QVERIFY_INLINED {
      WithQuadsOfTaps(sources[4 * block], taps,
                      [&](Int32s x0, Int32s x1, Int32s x2, Int32s x3) QVERIFY_INLINED {
                        a = AddProducts<Words::kQuads>(x0, w0, a);
                        b = AddProducts<Words::kQuads>(x1, w1, b);
                        c = AddProducts<Words::kQuads>(x2, w2, c);
                        d = AddProducts<Words::kQuads>(x3, w3, d);
                      });
    };
    if (kInterleavesBlocks && taps[0] == taps[1]) {
      ForEachGroup<4>(add_one_tap, 0, sums...);
    } else {
      ForEachGroup<4>(add_four_taps, 0, sums...);
    }
  }
  sink.Take(first_block, indices, sums...);
}

template <Finish kFinish>
void PlaceDepthwise(const Product& given, const Epilogue& epilogue, size_t slot,
                    const Places& places) {
  constexpr size_t kBlocks = 4;
  const Product product = given;
  const CodesSink<kFinish, LaneUse::kDepthwise, 4> sink(epilogue, slot, places);
  [&]<size_t... kIndex>(std::index_sequence<kIndex...> indices) QVERIFY_INLINED {
    for (size_t block = 0; block < product.blocks; block += kBlocks) {
      PlaceDepthwiseTile(product, sink, block, indices,
                         hn::LoadU(kSums, product.start + kIndex % 4 * hn::Lanes(kSums))...);
    }
  }(std::make_index_sequence<4 * kBlocks>());
}
#endif

template <Finish kFinish>
Placers PlacersOf() {
#if HWY_TARGET != HWY_SCALAR
  if constexpr (kHasDotProduct) {
    return {{PlaceChannels<kFinish, 1>, PlaceChannels<kFinish, 2>, PlaceChannels<kFinish, 3>,
             PlaceChannels<kFinish, 4>},
            PlaceChannels<kFinish, kMaxFilters, LaneUse::kLoneBlock>,
            PlaceDepthwise<kFinish>};
  }
#endif
  return {};
}

Placers GetPlacers(Finish finish) {
  if (finish == Finish::kFixedPoint) return PlacersOf<Finish::kFixedPoint>();
  return finish == Finish::kFloat32 ? PlacersOf<Finish::kFloat32>() : Placers();
}

}  // namespace
}  // namespace qverify::kernels::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace qverify::kernels::internal {

HWY_EXPORT(GetPlacers);

conv::Placers conv::PlacersFor(Target target, const Epilogue& epilogue) {
  return Bytes(epilogue.dtype) == 1 ? QVERIFY_FOR_TARGET(GetPlacers, target)(epilogue.finish)
                                    : Placers();
}

}  // namespace qverify::kernels::internal
#endif  // HWY_ONCE
