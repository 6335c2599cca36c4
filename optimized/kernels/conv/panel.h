// Packs weights in the order in which a microkernel reads them. A filter is the weights of one
// vector of sums. A panel is a few filters that are applied together, so that they share each load
// of data.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <new>
#include <span>
#include <vector>

#include "optimized/kernels/conv/setup.h"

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

// A step multiplies one word of staged data by a word of weights for each output. An output that
// does not use a term has the weight 0 there, which covers groups, odd channel counts and taps
// that only some outputs have.
struct Panel {
  // Steps that are summed in int32. The panel's total is the sum of pass * 2^shift over its passes.
  struct Pass {
    size_t first_step = 0;
    size_t steps = 0;
    int shift = 0;
  };

  Microkernel multiply = nullptr;
  Placer place = nullptr;  // If not null, it replaces `multiply` and the finishers.
  size_t filters = 0;
  size_t slot = 0;  // Of the epilogue's constants for its first lane.
  size_t step_bytes = 0;
  size_t step_offsets = 1;  // A depthwise word has one for each of its terms.
  // One pass, unless the sums may leave int32. Then each is kept short enough not to overflow.
  std::vector<Pass> passes;
  std::vector<size_t> offsets;
  std::vector<std::byte, CacheLineAllocator<std::byte>> weights;
  // For each lane, bias - input zero point * the sum of its weights. The second is for sums beyond
  // int32.
  std::vector<int32_t> start;
  std::vector<int64_t> wide_start;
};

// What one tap contributes to one output: weights for consecutive terms of the staged data.
struct Run {
  int64_t output = 0;  // Of the panel: a lane, or under LaneUse::kPixels a filter.
  int64_t first_term = 0;
  std::span<const int32_t> weights;
};

struct PanelSpec {
  LaneUse use = LaneUse::kChannels;
  int64_t filters = 0;
  int64_t slot = 0;
  std::vector<Run> runs;
  // The bytes from a block's place in the staged band to a term.
  std::function<int64_t(int64_t term)> locate;
};

// Where the microkernel keeps an output while it sums.
int64_t LaneOf(const Setup& setup, LaneUse use, int64_t output);

// The slot of an output's constants, counted from that of its panel.
inline int64_t SlotOf(const Setup& setup, LaneUse use, int64_t output) {
  return setup.words == Words::kQuads ? LaneOf(setup, use, output) : output;
}

// Needs an epilogue on which Spread() has been called.
Panel Pack(const Setup& setup, const Epilogue& epilogue, const PanelSpec& spec);

// The terms from `begin` up to `end`.
struct Interval {
  int64_t begin = 0;
  int64_t end = 0;
};

// The first terms, in order, of the fewest words that cover the intervals. No two overlap. Under
// LaneUse::kPixels a word starts only at a multiple of its terms.
std::vector<int64_t> CoverWithWords(std::vector<Interval>& intervals, Words words, LaneUse use);

}  // namespace qverify::kernels::internal::conv
