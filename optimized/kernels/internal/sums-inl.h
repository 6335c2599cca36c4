// Adds the terms of two gradients to their LaneSums.
#if defined(QVERIFY_OPTIMIZED_KERNELS_INTERNAL_SUMS_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef QVERIFY_OPTIMIZED_KERNELS_INTERNAL_SUMS_INL_H_
#undef QVERIFY_OPTIMIZED_KERNELS_INTERNAL_SUMS_INL_H_
#else
#define QVERIFY_OPTIMIZED_KERNELS_INTERNAL_SUMS_INL_H_
#endif

#include <algorithm>
#include <array>

#include "optimized/kernels/internal/fake_quant_stages.h"
#include "optimized/kernels/internal/tile-inl.h"

HWY_BEFORE_NAMESPACE();
namespace qverify::kernels::internal::HWY_NAMESPACE {

// A real product, so that a masked negative gradient gives -0, and a masked infinity NaN.
HWY_INLINE Float32s TimesMask(Float32s gradient, hn::Mask<Float32Tag> mask) {
  return hn::Mul(gradient, hn::IfThenElseZero(mask, hn::Set(Float32Tag(), 1.0F)));
}

// Converting from memory needs no shuffle for the upper half of a vector.
HWY_INLINE Float64s AddTerms(Float64s sums, const float* terms) {
  return hn::Add(sums,
                 hn::PromoteTo(Float64Tag(), hn::LoadU(hn::Rebind<float, Float64Tag>(), terms)));
}

inline void AddToLanes(const float* terms, size_t count, double* sums) {
  const Float64Tag d;
  for (size_t i = 0; i < count; i += hn::Lanes(d)) {
    hn::StoreU(AddTerms(hn::LoadU(d, sums + i), terms + i), d, sums + i);
  }
}

// Term i goes to sum i % kUniformSums. Four vectors of sums stay in registers at a time.
inline void AddUniformly(const float* terms, size_t count, double* sums) {
  const Float64Tag d;
  const size_t lanes = hn::Lanes(d);
  for (size_t first = 0; first < kUniformSums; first += 4 * lanes) {
    Float64s a = hn::LoadU(d, sums + first);
    Float64s b = hn::LoadU(d, sums + first + lanes);
    Float64s c = hn::LoadU(d, sums + first + 2 * lanes);
    Float64s e = hn::LoadU(d, sums + first + 3 * lanes);
    HWY_UNROLL(1)
    for (size_t i = first; i < count; i += kUniformSums) {
      a = AddTerms(a, terms + i);
      b = AddTerms(b, terms + i + lanes);
      c = AddTerms(c, terms + i + 2 * lanes);
      e = AddTerms(e, terms + i + 3 * lanes);
    }
    hn::StoreU(a, d, sums + first);
    hn::StoreU(b, d, sums + first + lanes);
    hn::StoreU(c, d, sums + first + 2 * lanes);
    hn::StoreU(e, d, sums + first + 3 * lanes);
  }
}

// Adds `count` terms of a tile, and leaves out those of the padding.
inline void AddToSums(float* terms, size_t count, const Tile& tile, double* sums) {
  const size_t padded = WholeGranules(count);
  std::fill(terms + count, terms + padded, 0.0F);
  if (tile.uniform()) return AddUniformly(terms, padded, sums);
  AddToLanes(terms, padded, sums + tile.first_lane);
}

// Writes dx = gradient(i, first, second) for the vector from each element i on. That also sets its
// two terms.
template <class Gradient>
HWY_INLINE void StoreAndSum(const Tile& tile, LaneSums sums, const Gradient& gradient) {
  const Float32Tag d;
  alignas(64) std::array<float, kTileLanes> first_terms;
  alignas(64) std::array<float, kTileLanes> second_terms;
  for (size_t start = 0; start < tile.count; start += kTileLanes) {
    const size_t count = std::min(kTileLanes, tile.count - start);
    HWY_UNROLL(2)
    for (size_t i = 0; i < count; i += hn::Lanes(d)) {
      Float32s first;
      Float32s second;
      WriteElements(gradient(start + i, first, second), d, tile.y, start + i, tile.streams);
      hn::StoreU(first, d, &first_terms[i]);
      hn::StoreU(second, d, &second_terms[i]);
    }
    AddToSums(first_terms.data(), count, tile, sums.first);
    AddToSums(second_terms.data(), count, tile, sums.second);
  }
}

}  // namespace qverify::kernels::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
