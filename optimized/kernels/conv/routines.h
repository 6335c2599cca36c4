// The inner loops, which are compiled once for each target. All else is compiled once.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

#include "optimized/kernels/conv/epilogue.h"
#include "optimized/kernels/conv/place.h"
#include "optimized/kernels/conv/words.h"
#include "optimized/kernels/target.h"

namespace qverify::kernels::internal::conv {

// What the lanes of a vector of sums stand for. A filter is the weights of one such vector.
enum class LaneUse : uint8_t {
  kChannels,   // Outputs that read the same word of data, each with its own weights.
  kLoneBlock,  // The same, for one block at a time. Its words are quads, on any target.
  kDepthwise,  // Outputs that each have their own word of data and their own weights.
  kPixels,     // Outputs that each have their own word of data, and share their weights.
};

inline constexpr size_t kMaxFilters = 8;
inline constexpr int64_t kMostPixelFilters = 6;
inline constexpr int64_t kMostDepthwiseFilters = 4;
inline constexpr size_t kMaxTileBlocks = 8;
// The vectors of sums whose codes are packed at one time.
inline constexpr size_t kPackedVectors = 4;

// One pass over a strip: a few filters, each applied to many blocks.
struct Product {
  const std::byte* staged = nullptr;
  // The place of each block in `staged`. A last tile may use kMaxTileBlocks entries more. Under
  // LaneUse::kPixels there is no list, and the blocks are consecutive vectors.
  const size_t* sources = nullptr;
  size_t blocks = 0;
  std::span<const size_t> offsets;     // For each step, from a block to its word, or to each term.
  const std::byte* weights = nullptr;  // [step][filter], a vector or a word each.
  const int32_t* start = nullptr;      // [filter][lane].
  int32_t* sums = nullptr;             // [filter][block][lane].
  size_t filter_pitch = 0;             // In `sums`, which has room for whole tiles.
};

// sums = start + products, wrapping around.
using Microkernel = void (*)(const Product& product);

struct Microkernels {
  int64_t lanes = 1;  // Of int32.
  bool has_dot_product = false;
  bool has_signed_quads = false;  // Whether the data of a quad is int8, and not uint8.
  IntRange quad_weights;          // What a quad can hold.
  // The depthwise filters that share their loads each take so many consecutive outputs in turn.
  int64_t interleaved_run = 1;
  // How many filters of LaneUse::kChannels the registers have room for.
  int64_t most_filters = 1;
  // The microkernel for a panel. Words::kQuads needs has_dot_product, or LaneUse::kLoneBlock.
  Microkernel (*choose)(Words words, LaneUse use, size_t filters) = nullptr;
  // totals += sums * 2^shift, for a whole number of vectors.
  void (*add_shifted)(const int32_t* sums, int shift, size_t count, int64_t* totals) = nullptr;
};

// The sums of one filter, on their way to becoming codes.
struct Finishing {
  size_t slot = 0;  // Of the constants of its first lane.
  int32_t* sums = nullptr;
  size_t count = 0;  // Both arrays have room for whole groups of kPackedVectors.
  std::byte* codes = nullptr;
};

// The sums of a panel's first filters, two by two, whose codes are bytes.
struct PairFinishing {
  size_t slot = 0;
  const int32_t* sums = nullptr;  // With room for an even number of blocks.
  size_t filters = 0;
  size_t filter_pitch = 0;
};

// Both are null for wide sums.
struct Finishers {
  // May overwrite the sums.
  void (*one)(const Epilogue& epilogue, const Finishing& finishing) = nullptr;
  // Writes the codes straight to their places. Only for the usual arithmetics.
  void (*pair)(const Epilogue& epilogue, const PairFinishing& finishing,
               const Places& places) = nullptr;
};

// A microkernel and a finisher in one, for quads. It does not use Product::sums, and a last tile
// may read kMaxTileBlocks places more, whose size must be 0.
using Placer = void (*)(const Product& product, const Epilogue& epilogue, size_t slot,
                        const Places& places);

// All are null but on a target with a dot product, for bytes under the usual arithmetics.
struct Placers {
  std::array<Placer, 4> channels{};  // By the number of filters, from 1.
  Placer lone_block = nullptr;       // For kMaxFilters.
  Placer depthwise = nullptr;        // Its constants are in the order of LaneOf.
};

// to[column][row] = from[row][column]. Pitches are in bytes.
struct Transposition {
  const std::byte* from = nullptr;
  int64_t from_pitch = 0;
  std::byte* to = nullptr;
  int64_t to_pitch = 0;
  int64_t rows = 0;
  int64_t columns = 0;
  int64_t element_bytes = 1;
};

struct Movers {
  // Each of these takes `count` values, and XORs the top byte of each with `flip`. `from` may be
  // the end of `to`.
  using Converter = void (*)(const std::byte* from, size_t count, uint8_t flip, std::byte* to);
  Converter bytes_to_bytes;
  Converter bytes_to_pairs;  // Extends with zeros.
  Converter pairs_to_pairs;

  // Touches nothing but the elements.
  void (*transpose)(const Transposition& transposition);
};

Microkernels MicrokernelsFor(Target target);
Finishers FinishersFor(Target target, const Epilogue& epilogue);
Placers PlacersFor(Target target, const Epilogue& epilogue);
Movers MoversFor(Target target);

}  // namespace qverify::kernels::internal::conv
