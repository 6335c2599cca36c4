#include "optimized/kernels/internal/byte_map.h"

#include "optimized/kernels/internal/dispatch.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "optimized/kernels/internal/byte_map.cc"
#include <hwy/foreach_target.h>

#include "optimized/kernels/internal/pack-inl.h"

HWY_BEFORE_NAMESPACE();
namespace qverify::kernels::internal::HWY_NAMESPACE {
namespace {

constexpr hn::CappedTag<uint8_t, kGranule> kBytes;
using ByteVector = hn::Vec<decltype(kBytes)>;

// It takes the tile by value, since a store to y might change what a reference names.
template <class Map>
HWY_INLINE void MapBytes(Tile tile, const Map& map) {
  HWY_UNROLL(1)
  for (size_t i = 0; i < tile.count; i += hn::Lanes(kBytes)) {
    WriteElements(map(LoadElements(kBytes, tile.x, i)), kBytes, tile.y, i, tile.streams);
  }
}

#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3_DL
// One instruction looks up 128 entries here, and the top bit of x chooses between two of those.
void Apply(const ByteMap& map, const Tile& tile) {
  const ByteVector first = hn::LoadU(kBytes, map.table.data());
  const ByteVector second = hn::LoadU(kBytes, map.table.data() + 64);
  const ByteVector third = hn::LoadU(kBytes, map.table.data() + 128);
  const ByteVector fourth = hn::LoadU(kBytes, map.table.data() + 192);
  MapBytes(tile, [&](ByteVector x) HWY_ATTR {
    const auto index = hn::IndicesFromVec(kBytes, hn::And(x, hn::Set(kBytes, 127)));
    return hn::IfThenElse(hn::TestBit(x, hn::Set(kBytes, 128)),
                          hn::TwoTablesLookupLanes(kBytes, third, fourth, index),
                          hn::TwoTablesLookupLanes(kBytes, first, second, index));
  });
}
#elif HWY_TARGET == HWY_SCALAR || HWY_TARGET == HWY_SSE2
// These have no shuffle of bytes.
void Apply(const ByteMap& map, const Tile& tile) {
  for (size_t i = 0; i < tile.count; ++i) {
    tile.y[i] = std::byte{map.table[std::to_integer<uint8_t>(tile.x[i])]};
  }
}
#else
// Looks the low four bits up in each of 2^kBits rows of 16 entries, and chooses by the bits above.
template <int kBits>
HWY_INLINE ByteVector LookUpInRows(const uint8_t* rows, ByteVector column, ByteVector x) {
  if constexpr (kBits == 0) {
    return hn::TableLookupBytes(hn::LoadDup128(kBytes, rows), column);
  } else {
    const hn::RebindToSigned<decltype(kBytes)> d;
    const ByteVector doubled = hn::Add(x, x);
    const auto low = hn::BitCast(d, LookUpInRows<kBits - 1>(rows, column, doubled));
    const auto high = hn::BitCast(d, LookUpInRows<kBits - 1>(rows + (8 << kBits), column, doubled));
    return hn::BitCast(kBytes, hn::IfNegativeThenElse(hn::BitCast(d, x), high, low));
  }
}

// Interleaving with zeros multiplies by 256. Where that mixes up the order, the packing undoes it.
void FollowLine(ByteLine line, const Tile& tile) {
  const hn::RebindToSigned<decltype(kBytes)> d;
  const hn::Repartition<int16_t, decltype(kBytes)> wide;
  const auto follow = [&](hn::Vec<decltype(d)> x_times_256) HWY_ATTR {
    const auto product = hn::MulHigh(hn::BitCast(wide, x_times_256), hn::Set(wide, line.slope));
    return hn::ShiftRightSame(hn::Add(product, hn::Set(wide, line.bias)), line.shift);
  };
  MapBytes(tile, [&](ByteVector bytes) HWY_ATTR {
    const auto x = hn::BitCast(d, hn::Xor(bytes, hn::Set(kBytes, line.x_flip)));
    const auto y =
        PackInAnyOrder(d, follow(InterleaveInAnyOrder</*kUpper=*/false>(d, hn::Zero(d), x)),
                       follow(InterleaveInAnyOrder</*kUpper=*/true>(d, hn::Zero(d), x)));
    const auto clamped = hn::Clamp(y, hn::Set(d, line.lowest), hn::Set(d, line.highest));
    return hn::Xor(hn::BitCast(kBytes, clamped), hn::Set(kBytes, line.y_flip));
  });
}

void Apply(const ByteMap& map, const Tile& tile) {
  if (map.line) return FollowLine(*map.line, tile);
  const ByteTable table = map.table;
  MapBytes(tile, [&](ByteVector x) HWY_ATTR {
    return LookUpInRows<4>(table.data(), hn::And(x, hn::Set(kBytes, 15)), x);
  });
}
#endif

}  // namespace
}  // namespace qverify::kernels::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace qverify::kernels::internal {

HWY_EXPORT(Apply);

ByteMapStage ByteMapStageFor(Target target) { return QVERIFY_FOR_TARGET(Apply, target); }

}  // namespace qverify::kernels::internal
#endif  // HWY_ONCE
