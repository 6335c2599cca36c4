// The unit of work that the elementwise operators hand to their per-target stages.
#ifndef QVERIFY_OPTIMIZED_KERNELS_INTERNAL_TILE_H_
#define QVERIFY_OPTIMIZED_KERNELS_INTERNAL_TILE_H_

#include <cstddef>

namespace qverify::kernels::internal {

// Small enough for a tile's parameters and intermediate values to stay in the first-level cache.
inline constexpr size_t kTileLanes = 512;

// Stages take elements in multiples of this: four of the widest vectors, which pack into one
// vector of bytes.
inline constexpr size_t kGranule = 64;

constexpr size_t WholeGranules(size_t count) {
  return (count + kGranule - 1) / kGranule * kGranule;
}

// Consecutive elements. Each array has room for WholeGranules(count) of them, at any alignment.
struct Tile {
  const std::byte* x = nullptr;
  const std::byte* gradients = nullptr;  // Of a backward pass.
  std::byte* y = nullptr;
  size_t count = 0;
  // Element i takes the parameters of lane first_lane + i. If `uniform`, all take those of lane 0.
  size_t first_lane = 0;
  bool uniform = false;
};

}  // namespace qverify::kernels::internal

#endif  // QVERIFY_OPTIMIZED_KERNELS_INTERNAL_TILE_H_
