// The inner loops, which are compiled once for each target. All else is compiled once.
#ifndef QVERIFY_OPTIMIZED_KERNELS_CONV_ROUTINES_H_
#define QVERIFY_OPTIMIZED_KERNELS_CONV_ROUTINES_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

#include "optimized/kernels/conv/epilogue.h"
#include "optimized/kernels/conv/tiling.h"
#include "optimized/kernels/target.h"

namespace qverify::kernels::internal::conv {

// A strip is one panel of as many blocks as give this many vectors of sums. It stays in the first
// cache from its products to its output.
inline constexpr size_t kStripVectors = 192;
inline constexpr size_t kMaxTileBlocks = 8;

// One pass over a strip.
struct Product {
  const uint8_t* staged = nullptr;
  // The place of each block in `staged`. A last tile may use kMaxTileBlocks entries more.
  const size_t* sources = nullptr;
  size_t blocks = 0;
  std::span<const size_t> quad_offsets;
  const int8_t* weights = nullptr;  // [step][lane][byte of the quad].
  const int32_t* start = nullptr;   // [lane].
  int32_t* sums = nullptr;          // [block][lane], with room for a whole strip.
};

// Where the elements of a block go. The last block of a row may have fewer than the others.
struct Destination {
  int64_t offset = 0;  // In elements.
  int64_t elements = 0;
};

struct Strip {
  Panel panel;
  std::span<const Destination> blocks;
  std::byte* out = nullptr;
};

// to[column][row] = from[row][column]. Pitches are in elements.
struct Transposition {
  const std::byte* from = nullptr;
  size_t from_pitch = 0;
  std::byte* to = nullptr;
  size_t to_pitch = 0;
  size_t rows = 0;
  size_t columns = 0;
};

struct Routines {
  Machine machine;
  bool has_dot_product = false;

  // to = from ^ flip.
  void (*copy_bytes)(const uint8_t* from, size_t count, uint8_t flip, uint8_t* to);
  // Parts `count` 16-bit values into low bytes, and high bytes ^ flip.
  void (*split_bytes)(const uint8_t* from, size_t count, uint8_t flip, uint8_t* low, uint8_t* high);
  // Each byte is XORed with `flip` on the way.
  void (*transpose_bytes)(const Transposition& transposition, uint8_t flip);

  // to[4 * i + k] = from[i + k * pitch], for i up to `count` rounded up to a cache line at most.
  void (*expand_to_quads)(const uint8_t* from, size_t count, size_t pitch, uint8_t* to);

  // For panels of 1 to 4 vectors: sums = start + products.
  std::array<void (*)(const Product& product), kMaxPanelVectors> multiply;
  void (*multiply_lanewise)(const Product& product);
  // totals += sums * 2^shift. Both arrays have room for PaddedLanes(count).
  void (*add_shifted)(const int32_t* sums, int shift, size_t count, int64_t* totals);

  // Writes the output codes, for any Finish but kGeneral. May overwrite the sums.
  void (*finish)(const Epilogue& epilogue, const Strip& strip, int32_t* sums);
};

Routines RoutinesFor(Target target);

}  // namespace qverify::kernels::internal::conv

#endif  // QVERIFY_OPTIMIZED_KERNELS_CONV_ROUTINES_H_
