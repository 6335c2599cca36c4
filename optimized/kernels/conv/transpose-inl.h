// Transposes matrices in 128-bit vectors, which every target shuffles well.
#if defined(QVERIFY_OPTIMIZED_KERNELS_CONV_TRANSPOSE_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef QVERIFY_OPTIMIZED_KERNELS_CONV_TRANSPOSE_INL_H_
#undef QVERIFY_OPTIMIZED_KERNELS_CONV_TRANSPOSE_INL_H_
#else
#define QVERIFY_OPTIMIZED_KERNELS_CONV_TRANSPOSE_INL_H_
#endif

#include <algorithm>
#include <array>
#include <cstring>

#include "optimized/kernels/conv/routines.h"
#include "optimized/kernels/internal/vector_math-inl.h"

HWY_BEFORE_NAMESPACE();
namespace qverify::kernels::internal::HWY_NAMESPACE {

using conv::Transposition;

template <class T>
inline constexpr int64_t kSize = sizeof(T);

template <class T>
void TransposeElements(Transposition copy) {
  HWY_UNROLL(1)
  for (int64_t row = 0; row < copy.rows; ++row) {
    HWY_UNROLL(1)
    for (int64_t column = 0; column < copy.columns; ++column) {
      std::memcpy(copy.to + column * copy.to_pitch + row * kSize<T>,
                  copy.from + row * copy.from_pitch + column * kSize<T>, kSize<T>);
    }
  }
}

#if HWY_TARGET == HWY_SCALAR
template <class T>
void TransposeAs(const Transposition& copy) {
  TransposeElements<T>(copy);
}
#else
inline constexpr int64_t kLineBytes = 16;
template <class T>
inline constexpr int64_t kSide = kLineBytes / kSize<T>;

// Calls store(k, line) for kRows lines that hold the rows interleaved: all their first elements,
// then all their second ones, and so on. A round zips row i with row i + kRows / 2, which rotates
// the bits of each element's place (row, column) by one. After log2(kRows) rounds the row's bits
// are the lowest. The arrays between the rounds end up in registers.
template <class T, int64_t kRows, int64_t kDone = 1, class Load, class Store>
HWY_INLINE void Interleave(const Load& load, const Store& store) {
  const hn::FixedTag<T, kSide<T> > d;
  std::array<std::byte, kRows * kLineBytes> lines;
  const auto keep = [&](int64_t k, hn::Vec<decltype(d)> line) HWY_ATTR {
    if constexpr (2 * kDone == kRows) {
      store(k, line);
    } else {
      StoreElements(line, d, lines.data(), k * kSide<T>);
    }
  };
  HWY_UNROLL(8)
  for (int64_t row = 0; row < kRows / 2; ++row) {
    const auto a = LoadElements(d, load(row), 0);
    const auto b = LoadElements(d, load(row + kRows / 2), 0);
    keep(2 * row, hn::InterleaveLower(d, a, b));
    keep(2 * row + 1, hn::InterleaveUpper(d, a, b));
  }
  if constexpr (2 * kDone < kRows) {
    Interleave<T, kRows, 2 * kDone>([&](int64_t k) { return &lines[k * kLineBytes]; }, store);
  }
}

// Needs at least kSide rows and columns. The last square of each side moves back over its
// neighbour, to end with the matrix.
template <class T>
void TransposeSquares(Transposition copy) {
  const hn::FixedTag<T, kSide<T> > d;
  for (int64_t j = 0; j < copy.columns; j += kSide<T>) {
    const int64_t column = std::min(j, copy.columns - kSide<T>);
    for (int64_t i = 0; i < copy.rows; i += kSide<T>) {
      const int64_t row = std::min(i, copy.rows - kSide<T>);
      const std::byte* const from = copy.from + row * copy.from_pitch + column * kSize<T>;
      std::byte* const to = copy.to + column * copy.to_pitch + row * kSize<T>;
      Interleave<T, kSide<T> >([&](int64_t k) { return from + k * copy.from_pitch; },
                               [&](int64_t k, hn::Vec<decltype(d)> line)
                                   HWY_ATTR { StoreElements(line, d, to + k * copy.to_pitch, 0); });
    }
  }
}

// Needs at most kRows rows, at least kSide columns, and a result without gaps. The last row stands
// in for the missing ones, and a shuffle then drops their bytes. So each line ends in bytes that
// the next one overwrites, and the last lines go through a buffer.
template <class T, int64_t kRows>
void TransposeFewRows(Transposition copy) {
  const hn::FixedTag<uint8_t, kLineBytes> d8;
  const int64_t line_bytes = kSide<T> / kRows * copy.to_pitch;
  std::array<uint8_t, kLineBytes> kept{};
  for (int64_t byte = 0, source = 0; byte < line_bytes; source += kRows * kSize<T>) {
    for (int64_t i = 0; i < copy.to_pitch; ++i) kept[byte++] = static_cast<uint8_t>(source + i);
  }
  const auto shuffle = hn::LoadU(d8, kept.data());
  std::array<std::byte, (kRows + 1) * kLineBytes> last;
  const int64_t last_column = copy.columns - kSide<T>;
  for (int64_t j = 0; j < copy.columns; j += kSide<T>) {
    const int64_t column = std::min(j, last_column);
    std::byte* const to = copy.to + column * copy.to_pitch;
    const bool is_near_end = (last_column - column) * copy.to_pitch < kLineBytes;
    std::byte* const lines = is_near_end ? last.data() : to;
    const std::byte* const from = copy.from + column * kSize<T>;
    Interleave<T, kRows>(
        [&](int64_t k) { return from + std::min(k, copy.rows - 1) * copy.from_pitch; },
        [&](int64_t k, hn::Vec<hn::FixedTag<T, kSide<T> > > line) HWY_ATTR {
          const auto bytes = hn::TableLookupBytes(hn::BitCast(d8, line), shuffle);
          StoreElements(bytes, d8, lines, k * line_bytes);
        });
    if (is_near_end) std::memcpy(to, lines, kRows * line_bytes);
  }
}

template <class T, int64_t kRows = kSide<T> >
void TransposeInFewestRounds(const Transposition& copy) {
  if constexpr (kRows > 2) {
    if (copy.rows <= kRows / 2) return TransposeInFewestRounds<T, kRows / 2>(copy);
  }
  TransposeFewRows<T, kRows>(copy);
}

template <class T>
void TransposeAs(const Transposition& copy) {
  if (copy.columns < kSide<T>) return TransposeElements<T>(copy);
  if (copy.rows >= kSide<T>) return TransposeSquares<T>(copy);
  if (copy.to_pitch == copy.rows * kSize<T>) return TransposeInFewestRounds<T>(copy);
  TransposeElements<T>(copy);
}
#endif

inline void Transpose(const Transposition& copy) {
  if (copy.element_bytes == 1) return TransposeAs<uint8_t>(copy);
  if (copy.element_bytes == 2) return TransposeAs<uint16_t>(copy);
  if (copy.element_bytes == 4) return TransposeAs<uint32_t>(copy);
  TransposeElements<uint64_t>(copy);
}

}  // namespace qverify::kernels::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
