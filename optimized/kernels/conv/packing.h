// Turns the weights into programs for the microkernel, once.
#ifndef QVERIFY_OPTIMIZED_KERNELS_CONV_PACKING_H_
#define QVERIFY_OPTIMIZED_KERNELS_CONV_PACKING_H_

#include <cstddef>
#include <cstdint>
#include <new>
#include <span>
#include <vector>

#include "optimized/kernels/conv/operands.h"
#include "optimized/kernels/conv/staging.h"
#include "optimized/kernels/conv/tiling.h"

namespace qverify::kernels::internal::conv {

// A vector load that straddles two cache lines costs two.
template <class T>
struct CacheLineAllocator {
  using value_type = T;
  static constexpr std::align_val_t kAlignment{kCacheLine};

  T* allocate(size_t count) {
    return static_cast<T*>(::operator new(count * sizeof(T), kAlignment));
  }
  void deallocate(T* data, size_t /*count*/) { ::operator delete(data, kAlignment); }
  bool operator==(const CacheLineAllocator&) const = default;
};

// A weight of this size or less is a sum of at most three int8 values, so repeating its quad is
// enough. Larger ones are cut into digits of base 256, each with a pass of its own.
inline constexpr int32_t kLargestRepeatedWeight = 255;

// A run of steps whose int32 sums count 2^shift times. A step multiplies one quad of staged input
// by four int8 weights in each lane of the panel.
struct Pass {
  size_t first_step = 0;
  size_t steps = 0;
  size_t first_weight = 0;
  int shift = 0;
};

// All that one row phase computes.
struct RowProgram {
  std::span<const Pass> PassesOf(size_t panel) const {
    return std::span(passes).subspan(first_pass[panel], first_pass[panel + 1] - first_pass[panel]);
  }

  std::vector<Pass> passes;
  std::vector<size_t> first_pass;    // Of each panel, and then the end.
  std::vector<size_t> quad_offsets;  // For each step, from the block's place in the staged band.
  std::vector<int8_t, CacheLineAllocator<int8_t>> weights;
  std::vector<int64_t> weight_sums;  // For each slot, of the weights that it applies.
};

// With `single_pass`, each panel has exactly one pass, whose sums may wrap around; that needs
// weights of at most kLargestRepeatedWeight. Without it, no pass can overflow.
RowProgram Pack(const Layer& layer, const Blocking& blocking, const Staging& staging,
                const CenteredWeights& weights, std::span<const Tap> row_taps, int64_t lanes,
                bool single_pass);

}  // namespace qverify::kernels::internal::conv

#endif  // QVERIFY_OPTIMIZED_KERNELS_CONV_PACKING_H_
