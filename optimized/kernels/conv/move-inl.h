// Moves bytes into a staged band, and between layouts.
#if defined(QVERIFY_OPTIMIZED_KERNELS_CONV_MOVE_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef QVERIFY_OPTIMIZED_KERNELS_CONV_MOVE_INL_H_
#undef QVERIFY_OPTIMIZED_KERNELS_CONV_MOVE_INL_H_
#else
#define QVERIFY_OPTIMIZED_KERNELS_CONV_MOVE_INL_H_
#endif

#include <hwy/highway.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "optimized/kernels/conv/routines.h"

HWY_BEFORE_NAMESPACE();
namespace qverify::kernels::internal::conv::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

inline void CopyBytes(const uint8_t* from, size_t count, uint8_t flip, uint8_t* to) {
  const hn::ScalableTag<uint8_t> d;
  const size_t lanes = hn::Lanes(d);
  const auto flips = hn::Set(d, flip);
  size_t i = 0;
  for (; i + lanes <= count; i += lanes) {
    hn::StoreU(hn::Xor(hn::LoadU(d, from + i), flips), d, to + i);
  }
  if (i == count) return;
  hn::StoreN(hn::Xor(hn::LoadN(d, from + i, count - i), flips), d, to + i, count - i);
}

inline void SplitBytes(const uint8_t* from, size_t count, uint8_t flip, uint8_t* low,
                       uint8_t* high) {
  const hn::ScalableTag<uint8_t> d;
  size_t i = 0;
  for (; i + hn::Lanes(d) <= count; i += hn::Lanes(d)) {
    hn::Vec<decltype(d)> lows;
    hn::Vec<decltype(d)> highs;
    hn::LoadInterleaved2(d, from + 2 * i, lows, highs);
    hn::StoreU(lows, d, low + i);
    hn::StoreU(hn::Xor(highs, hn::Set(d, flip)), d, high + i);
  }
  HWY_UNROLL(1)
  for (; i < count; ++i) {
    low[i] = from[2 * i];
    high[i] = from[2 * i + 1] ^ flip;
  }
}

inline void ExpandToQuads(const uint8_t* from, size_t count, size_t pitch, uint8_t* to) {
  const hn::CappedTag<uint8_t, kCacheLine> d;
  for (size_t i = 0; i < count; i += hn::Lanes(d)) {
    hn::StoreInterleaved4(hn::LoadU(d, from + i), hn::LoadU(d, from + i + pitch),
                          hn::LoadU(d, from + i + 2 * pitch), hn::LoadU(d, from + i + 3 * pitch), d,
                          to + i * kQuad);
  }
}

#if HWY_TARGET != HWY_SCALAR
inline constexpr size_t kSide = 16;

// Interleaves row i with row i + 8. That rotates the eight bits of each byte's place (row, column)
// by one, so four rounds exchange the row and the column.
HWY_INLINE void ShuffleRows(const uint8_t* from, size_t from_pitch, uint8_t flip, uint8_t* to,
                            size_t to_pitch) {
  const hn::FixedTag<uint8_t, kSide> d;
  HWY_UNROLL(8)
  for (size_t row = 0; row < kSide / 2; ++row) {
    const auto a = hn::Xor(hn::LoadU(d, from + row * from_pitch), hn::Set(d, flip));
    const auto b = hn::Xor(hn::LoadU(d, from + (row + kSide / 2) * from_pitch), hn::Set(d, flip));
    hn::StoreU(hn::InterleaveLower(d, a, b), d, to + 2 * row * to_pitch);
    hn::StoreU(hn::InterleaveUpper(d, a, b), d, to + (2 * row + 1) * to_pitch);
  }
}

HWY_INLINE void TransposeSquare(const uint8_t* from, size_t from_pitch, uint8_t flip, uint8_t* to,
                                size_t to_pitch) {
  uint8_t odd[kSide * kSide];
  uint8_t even[kSide * kSide];
  ShuffleRows(from, from_pitch, flip, odd, kSide);
  ShuffleRows(odd, kSide, 0, even, kSide);
  ShuffleRows(even, kSide, 0, odd, kSide);
  ShuffleRows(odd, kSide, 0, to, to_pitch);
}
#endif

inline void TransposeBytes(const Transposition& transposition, uint8_t flip) {
  const auto [source, from_pitch, target, to_pitch, rows, columns] = transposition;
  const auto* const from = reinterpret_cast<const uint8_t*>(source);
  auto* const to = reinterpret_cast<uint8_t*>(target);
#if HWY_TARGET != HWY_SCALAR
  if (rows >= kSide && columns >= kSide) {
    // The last square of each side moves back over its neighbour, to end with the matrix.
    for (size_t j = 0; j < columns; j += kSide) {
      for (size_t i = 0; i < rows; i += kSide) {
        const size_t row = std::min(i, rows - kSide);
        const size_t column = std::min(j, columns - kSide);
        TransposeSquare(from + row * from_pitch + column, from_pitch, flip,
                        to + column * to_pitch + row, to_pitch);
      }
    }
    return;
  }
#endif
  for (size_t column = 0; column < columns; ++column) {
    for (size_t row = 0; row < rows; ++row) {
      to[column * to_pitch + row] = from[row * from_pitch + column] ^ flip;
    }
  }
}

}  // namespace qverify::kernels::internal::conv::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif  // QVERIFY_OPTIMIZED_KERNELS_CONV_MOVE_INL_H_
