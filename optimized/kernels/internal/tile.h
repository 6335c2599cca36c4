// The unit of work that the elementwise operators hand to their per-target stages.
#pragma once

#include <cstddef>
#include <cstdint>

namespace qverify::kernels::internal {

// Small enough for a tile's parameters and intermediate values to stay in the first-level cache.
inline constexpr size_t kTileLanes = 512;

// Stages take elements in multiples of this: four of the widest vectors, which pack into one
// vector of bytes.
inline constexpr size_t kGranule = 64;

constexpr size_t WholeGranules(size_t count) {
  return (count + kGranule - 1) / kGranule * kGranule;
}

// Which entry of an array of parameters element i of a tile takes.
enum class Spacing : uint8_t {
  kUniform,  // The first.
  kLanes,    // Entry first_lane + i.
  kBlocks,   // Entry (first_lane + i) >> block_shift. No vector spans two blocks.
};

// Consecutive elements. Each array has room for WholeGranules(count) of them, at any alignment.
struct Tile {
  bool uniform() const { return spacing == Spacing::kUniform; }

  const std::byte* x = nullptr;
  const std::byte* gradients = nullptr;  // Of a backward pass.
  std::byte* y = nullptr;
  size_t count = 0;
  size_t first_lane = 0;
  Spacing spacing = Spacing::kUniform;
  int block_shift = 0;
  // Whether y should be written past the caches. It is then aligned for any vector.
  bool streams = false;
};

}  // namespace qverify::kernels::internal
