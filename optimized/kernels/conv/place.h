// Copies the codes of a strip to their places in the output.

#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

namespace qverify::kernels::internal::conv {

// Where the elements of a block go. The last block of a row may have fewer than the others.
struct Destination {
  int64_t offset = 0;  // In bytes, as is the next.
  int64_t size = 0;
};

// The bytes from `begin` up to `end` of each block of a strip.
struct Places {
  std::span<const Destination> blocks;
  std::byte* out = nullptr;
  int64_t begin = 0;
  int64_t end = 0;
};

// Those bytes, a vector from each filter.
struct PanelCodes {
  const std::byte* codes = nullptr;  // [filter][block][byte].
  int64_t vector_bytes = 0;          // A power of two.
  int64_t filter_pitch = 0;
  int64_t begin = 0;
  int64_t end = 0;
};

void Place(PanelCodes panel, std::span<const Destination> blocks, std::byte* out);

}  // namespace qverify::kernels::internal::conv
