// What the strategies share whose lanes are consecutive elements of an NHWC output row.
//
// An output row is cut into blocks of positions * stride * channels consecutive elements. The
// pattern of taps repeats from block to block, so all blocks of a row phase use the same weights,
// each on its own stretch of input.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "optimized/kernels/conv/layer.h"
#include "optimized/kernels/conv/strategy.h"

namespace qverify::kernels::internal::conv {

struct Blocking {
  // The elements of a block that one panel computes.
  struct Span {
    int64_t first = 0;
    int64_t elements = 0;
  };

  LaneUse use = LaneUse::kChannels;
  Words words{};
  int64_t positions = 1;
  int64_t elements = 0;
  std::vector<Span> spans;
};

// A longer block needs more packed weights, so it is chosen only if it saves 3% of the cycles.
inline constexpr double kLongerBlockMargin = 0.97;

// Cuts each run of `unit` elements of a block into spans of at most `longest`.
Blocking CutBlock(const Layer& layer, int64_t positions, int64_t unit, int64_t longest);

// The cycles of a run, if the products of one block take `product_cycles`.
double CyclesOfBlocks(const Setup& setup, const Layer& layer, const Blocking& blocking,
                      double product_cycles);

// The positions of the longest block that is worth a try.
int64_t MostPositions(const Layer& layer, int64_t lanes);

Proposal ProposeBlocks(std::string_view name, double cycles, Blocking blocking);

// Whether it is a dense layer with one row of data.
bool IsOneRow(const ConvGeometry& geometry);
Proposal ProposeOneRow(double cycles, Blocking blocking);

}  // namespace qverify::kernels::internal::conv
