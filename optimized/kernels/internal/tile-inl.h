// How a stage reads a tile and its parameters, and writes real results.
#if defined(QVERIFY_OPTIMIZED_KERNELS_INTERNAL_TILE_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef QVERIFY_OPTIMIZED_KERNELS_INTERNAL_TILE_INL_H_
#undef QVERIFY_OPTIMIZED_KERNELS_INTERNAL_TILE_INL_H_
#else
#define QVERIFY_OPTIMIZED_KERNELS_INTERNAL_TILE_INL_H_
#endif

#include <hwy/cache_control.h>

#include "optimized/kernels/internal/tile.h"
#include "optimized/kernels/internal/vector_math-inl.h"

HWY_BEFORE_NAMESPACE();
namespace qverify::kernels::internal::HWY_NAMESPACE {

// A parameter of each lane. A uniform one stays in a register.
template <class T, Spacing kSpacing>
class LaneParameter {
 public:
  LaneParameter(const T* values, const Tile& tile)
      : values_(values), first_lane_(tile.first_lane), shift_(tile.block_shift), first_(*values) {}

  HWY_INLINE auto At(size_t i) const {
    const hn::Rebind<T, Int32Tag> d;
    if constexpr (kSpacing == Spacing::kUniform) return hn::Set(d, first_);
    if constexpr (kSpacing == Spacing::kBlocks)
      return hn::Set(d, values_[(first_lane_ + i) >> shift_]);
    return hn::LoadU(d, values_ + first_lane_ + i);
  }

 private:
  const T* values_;
  size_t first_lane_;
  int shift_;
  T first_;
};

// The vector of 32-bit elements from element i on. A loop that narrows them does too much work for
// each line to keep enough loads from memory in flight, so this asks for a later line too.
template <class D>
HWY_INLINE hn::Vec<D> LoadAndPrefetch(D d, const std::byte* x, size_t i) {
  constexpr size_t kBytesAhead = 2048;
  hwy::Prefetch(x + i * sizeof(int32_t) + kBytesAhead);  // It never faults.
  return LoadElements(d, x, i);
}

// The vector of integers from element i on, for a T of at most 32 bits.
template <class T>
HWY_INLINE Int32s LoadCodes(const std::byte* x, size_t i) {
  if constexpr (sizeof(T) == sizeof(int32_t)) {
    return LoadAndPrefetch(Int32Tag(), x, i);
  } else {
    return hn::PromoteTo(Int32Tag(), LoadElements(hn::Rebind<T, Int32Tag>(), x, i));
  }
}

// Writes y = reals(i) for the vector from each element i on.
template <class Reals>
HWY_INLINE void StoreReals(const Tile& tile, const Reals& reals) {
  const Float32Tag d;
  HWY_UNROLL(1)
  for (size_t i = 0; i < tile.count; i += 2 * hn::Lanes(d)) {
    const Float32s first = reals(i);
    const Float32s second = reals(i + hn::Lanes(d));
    WriteElements(first, d, tile.y, i, tile.streams);
    WriteElements(second, d, tile.y, i + hn::Lanes(d), tile.streams);
  }
}

}  // namespace qverify::kernels::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
