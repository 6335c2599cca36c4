// Transposes matrices in lines of 128 bits, within which every target shuffles well.
#if defined(QVERIFY_OPTIMIZED_KERNELS_CONV_TRANSPOSE_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef QVERIFY_OPTIMIZED_KERNELS_CONV_TRANSPOSE_INL_H_
#undef QVERIFY_OPTIMIZED_KERNELS_CONV_TRANSPOSE_INL_H_
#else
#define QVERIFY_OPTIMIZED_KERNELS_CONV_TRANSPOSE_INL_H_
#endif

#include <algorithm>
#include <array>
#include <bit>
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

// x86 shuffles all the lines of a vector for the price of one.
inline constexpr int64_t kMostLines = HWY_ARCH_X86 ? HWY_MAX_BYTES / kLineBytes : 1;

// kRows rows of kLines lines each, interleaved: all their first elements, then all their second
// ones, and so on.
template <class T, int64_t kRows, int64_t kLines>
class Interleaved {
 public:
  static constexpr int64_t kColumns = kLines * kSide<T>;

  // A round zips row i with row i + kRows / 2, which rotates the bits of each element's place (row,
  // column) by one. After log2(kRows) rounds the row's bits are the lowest.
  template <int64_t kRounds = std::countr_zero(uint64_t{kRows}), class RowAt>
  static HWY_INLINE Interleaved Of(const RowAt& row_at) {
    const hn::FixedTag<T, kColumns> d;
    Interleaved zipped;
    HWY_UNROLL(8)
    for (int64_t row = 0; row < kRows / 2; ++row) {
      const auto a = LoadElements(d, row_at(row), 0);
      const auto b = LoadElements(d, row_at(row + kRows / 2), 0);
      StoreElements(hn::InterleaveLower(d, a, b), d, zipped.Vector(2 * row), 0);
      StoreElements(hn::InterleaveUpper(d, a, b), d, zipped.Vector(2 * row + 1), 0);
    }
    if constexpr (kRounds == 1) {
      return zipped;
    } else {
      return Of<kRounds - 1>([&](int64_t row) { return zipped.Vector(row); });
    }
  }

  // Reorders the bytes of every line.
  HWY_INLINE void Shuffle(const uint8_t* sources) {
    const hn::FixedTag<uint8_t, kLines * kLineBytes> d;
    HWY_UNROLL(16)
    for (int64_t k = 0; k < kRows; ++k) {
      const auto bytes = LoadElements(d, Vector(k), 0);
      StoreElements(hn::TableLookupBytes(bytes, hn::LoadDup128(d, sources)), d, Vector(k), 0);
    }
  }

  // Writes its lines in order, `pitch` bytes apart.
  HWY_INLINE void Write(std::byte* to, int64_t pitch) {
    HWY_UNROLL(1)
    for (int64_t line = 0; line < kLines; ++line) {
      HWY_UNROLL(16)
      for (int64_t k = 0; k < kRows; ++k, to += pitch) {
        std::memcpy(to, Vector(k) + line * kLineBytes, kLineBytes);
      }
    }
  }

 private:
  std::byte* Vector(int64_t k) { return &bytes_[k * kLines * kLineBytes]; }

  alignas(kLines* kLineBytes) std::array<std::byte, kRows * kLines * kLineBytes> bytes_;
};

// Needs at least kSide rows and columns. The last piece of each side moves back over its neighbour,
// to end with the matrix.
template <class T, int64_t kLines = kMostLines>
void TransposeSquares(Transposition copy) {
  using Piece = Interleaved<T, kSide<T>, kLines>;
  if constexpr (kLines > 1) {
    if (copy.columns < Piece::kColumns) return TransposeSquares<T, 1>(copy);
  }
  for (int64_t j = 0; j < copy.columns; j += Piece::kColumns) {
    const int64_t column = std::min(j, copy.columns - Piece::kColumns);
    for (int64_t i = 0; i < copy.rows; i += kSide<T>) {
      const int64_t row = std::min(i, copy.rows - kSide<T>);
      const std::byte* const from = copy.from + row * copy.from_pitch + column * kSize<T>;
      Piece piece = Piece::Of([&](int64_t k) { return from + k * copy.from_pitch; });
      piece.Write(copy.to + column * copy.to_pitch + row * kSize<T>, copy.to_pitch);
    }
  }
}

// Needs at most kRows rows, at least kSide columns, and a result without gaps. The last row stands
// in for the missing ones, and a shuffle then drops their bytes. So each line ends in bytes that
// the next one overwrites, and the last lines go through a buffer.
template <class T, int64_t kRows, int64_t kLines = kMostLines>
void TransposeFewRows(Transposition copy) {
  using Piece = Interleaved<T, kRows, kLines>;
  if constexpr (kLines > 1) {
    if (copy.columns < Piece::kColumns) return TransposeFewRows<T, kRows, 1>(copy);
  }
  const int64_t line_bytes = kSide<T> / kRows * copy.to_pitch;
  alignas(kLineBytes) std::array<uint8_t, kLineBytes> kept{};
  for (int64_t byte = 0, source = 0; byte < line_bytes; source += kRows * kSize<T>) {
    for (int64_t i = 0; i < copy.to_pitch; ++i) kept[byte++] = static_cast<uint8_t>(source + i);
  }
  std::array<std::byte, (kRows * kLines + 1) * kLineBytes> last;
  const int64_t last_column = copy.columns - Piece::kColumns;
  for (int64_t j = 0; j < copy.columns; j += Piece::kColumns) {
    const int64_t column = std::min(j, last_column);
    std::byte* const to = copy.to + column * copy.to_pitch;
    const bool is_near_end = (last_column - column) * copy.to_pitch < kLineBytes;
    const std::byte* const from = copy.from + column * kSize<T>;
    Piece piece =
        Piece::Of([&](int64_t k) { return from + std::min(k, copy.rows - 1) * copy.from_pitch; });
    piece.Shuffle(kept.data());
    piece.Write(is_near_end ? last.data() : to, line_bytes);
    if (is_near_end) std::memcpy(to, last.data(), Piece::kColumns * copy.to_pitch);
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
