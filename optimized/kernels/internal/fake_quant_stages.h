// The stages of both fake-quant families, on float32 data. Arrays of parameters are indexed as Tile
// describes, but never by blocks.
#pragma once

#include "core/arithmetic.h"
#include "core/dtype.h"
#include "optimized/kernels/internal/fused_stages.h"
#include "optimized/kernels/internal/tile.h"
#include "optimized/kernels/target.h"

namespace qverify::kernels::internal {

struct FakeQuantRule {
  QuantizeArithmetic level;
  // f(qmin) and f(qmax).
  float lowest = 0;
  float highest = 0;
  // The least and the greatest float32 from qmin to qmax.
  float lowest_inside = 0;
  float highest_inside = 0;
  IntRange levels;
  // Whether the output is f(d(d(clamp(level) - z) * s)).
  bool needs_doubles = false;
};

struct FakeQuantLanes {
  const float* factor = nullptr;  // From QuotientFactor.
  const float* scale = nullptr;
  const float* zero_point = nullptr;  // Never -0.
  const float* reciprocal = nullptr;  // f(1 / scale).
};

// The nudged range. A scale of 0 marks a channel whose bounds are both 0.
// For a backward pass, a bound of 0 lies just past the subnormal values, which count as 0.
struct MinMaxLanes {
  bool are_ordinary = false;  // Whether every scale is at least 2^-64.
  const float* low = nullptr;
  const float* high = nullptr;
  const float* scale = nullptr;
  const float* inverse = nullptr;
  const float* zero_level = nullptr;
};

inline constexpr size_t kUniformSums = 32;

// The running sums of two gradients, or null for none. Element i of a tile adds to entry
// first_lane + i, or i % kUniformSums if the tile is uniform, so the order is that of every target.
struct LaneSums {
  double* first = nullptr;
  double* second = nullptr;
};

struct FakeQuantStages {
  void (*forward)(const FakeQuantRule& rule, const FakeQuantLanes& lanes, const Tile& tile);
  // The sums are dscale and dzero_point.
  void (*backward)(const FakeQuantRule& rule, const FakeQuantLanes& lanes, float grad_factor,
                   LaneSums sums, const Tile& tile);
};

struct MinMaxStages {
  void (*forward)(MinMaxArithmetic arithmetic, const MinMaxLanes& lanes, const Tile& tile);
  // The sums are dmin and dmax. They mean nothing where the scale is 0.
  void (*backward)(const MinMaxLanes& lanes, LaneSums sums, const Tile& tile);
};

FakeQuantStages FakeQuantStagesFor(Target target);
MinMaxStages MinMaxStagesFor(Target target);

}  // namespace qverify::kernels::internal
