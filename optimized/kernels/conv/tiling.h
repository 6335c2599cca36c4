// Decides how the output is cut up: rows into blocks, blocks into panels, the tensor into bands.
#ifndef QVERIFY_OPTIMIZED_KERNELS_CONV_TILING_H_
#define QVERIFY_OPTIMIZED_KERNELS_CONV_TILING_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "optimized/kernels/conv/axis.h"
#include "optimized/kernels/conv2d_transpose.h"

namespace qverify::kernels::internal::conv {

inline constexpr int64_t kQuad = 4;  // The bytes that one lane multiplies and sums at a time.
inline constexpr int64_t kMaxPanelVectors = 4;
inline constexpr size_t kCacheLine = 64;

// What the cost model knows of a target.
struct Machine {
  int64_t lanes = 1;  // Of int32.
  // The cycles that one block spends on one quad, for panels of 1 to 4 vectors.
  std::array<double, kMaxPanelVectors> quad_cycles{};
};

// The geometry, in the terms of a gather.
struct Layer {
  explicit Layer(const ConvGeometry& geometry);

  int64_t GroupOf(int64_t output_channel) const { return output_channel / group_outputs; }

  int64_t batch;
  int64_t input_channels;
  int64_t output_channels;
  int64_t group_inputs;
  int64_t group_outputs;
  PhasedAxis rows;
  PhasedAxis columns;
};

// Consecutive elements of a block, which are summed together in one to four vectors.
struct Panel {
  int64_t first = 0;
  int64_t elements = 0;
  int64_t vectors = 0;
  int64_t slot = 0;  // Where it starts in the arrays that have an entry for every lane.
};

// A block is all that `positions` neighbouring column positions give to one output row: in NHWC
// order, positions * stride * channels consecutive elements. Every block of a row phase applies the
// same weights to its own stretch of input.
struct Blocking {
  int64_t positions = 1;
  int64_t elements = 0;
  int64_t slots = 0;  // The lanes of all panels, idle ones included.
  std::vector<Panel> panels;
  // The lanes of a depthwise layer share no input, so each reads a quad of its own: its channel in
  // four neighbouring pixels. A panel is then one vector of the channels of one pixel.
  bool lanewise = false;
};

// The blocking with the fewest estimated cycles.
Blocking ChooseBlocking(const Layer& layer, const Machine& machine);

// The bytes from `begin` up to `end`.
struct Interval {
  int64_t begin = 0;
  int64_t end = 0;
};

// The starts, in order, of the fewest quads that cover the intervals. No two overlap.
std::vector<int64_t> CoverWithQuads(std::vector<Interval>& intervals);

// The part of the output whose input is staged at one time, in all its row phases.
struct BandShape {
  int64_t images = 1;
  int64_t rows = 1;  // Positions.
  int64_t blocks = 1;

  int64_t size() const { return images * rows * blocks; }
  bool operator==(const BandShape&) const = default;
};

// A band in its place. Those at the ends of the tensor are smaller than the rest.
struct Band {
  int64_t first_image = 0;
  int64_t first_row = 0;     // A position.
  int64_t first_column = 0;  // A position.
  BandShape shape;
};

// The largest band that stays in the cache. Each of its inputs takes `input_bytes`, and each of its
// blocks `block_bytes` more.
BandShape ChooseBand(const Layer& layer, const Blocking& blocking, int64_t input_bytes,
                     int64_t block_bytes);

}  // namespace qverify::kernels::internal::conv

#endif  // QVERIFY_OPTIMIZED_KERNELS_CONV_TILING_H_
