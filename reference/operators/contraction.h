// The first half of every operator with weights: the sum behind each output. An operator says which
// terms an output has, and the sums are defined here.
#pragma once

#include <cstddef>
#include <vector>

#include "core/operations.h"
#include "reference/float_sum.h"
#include "reference/real.h"

namespace qverify::reference {

// The terms of one chain of fused multiply-adds, under Order::kTapsOfFusedRuns.
inline constexpr size_t kFusedRun = 128;

// Two codes that are multiplied, as they stand in x and w.
struct Term {
  Real x;
  Real w;
};

// The terms of one position of the kernel, by input channel.
using Tap = std::vector<Term>;

// It refers to the operation. `index` is an output's, in row-major order.
class Contraction {
 public:
  explicit Contraction(const WeightedOp& op) : op_(op) {}
  virtual ~Contraction() = default;

  virtual size_t ChannelOf(size_t index) const = 0;
  virtual std::vector<Tap> TapsOf(size_t index) const = 0;

  // reference/fast/ may give any of these a faster form with the same results.

  // The exact sum of (x - zx) * (w - zw).
  virtual Real Sum(size_t index);

  // By how much that falls if the products x * w are added two at a time, and saturated to int16.
  virtual Real LossOfPairs(size_t index);
  // Whether every x - zx and w - zw of that sum fits int16.
  virtual bool FitsInt16(size_t index);

  // The float32 sum of f32((x - zx) * si) * f32((w - zw) * sk), in any order.
  virtual FloatSum UnorderedSum(size_t index, const ScaleRatio& scales);

  // The same in one order. Each run of a tap is a chain of fused multiply-adds from 0. The runs of
  // a tap are added in turn, and then the taps.
  virtual Real OrderedSum(size_t index, const ScaleRatio& scales);

 private:
  // The same terms, as x - zx and w - zw.
  std::vector<Tap> Differences(size_t index) const;
  // The same terms, as f32((x - zx) * si) and f32((w - zw) * sk).
  std::vector<Tap> Dequantized(size_t index, const ScaleRatio& scales) const;

  const WeightedOp& op_;
};

}  // namespace qverify::reference
