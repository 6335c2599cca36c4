// Which weights meet in one output of a convolution. A product of matrices counts as one of a
// single pixel, with a channel for each column of each matrix of weights.
//
// An output's taps along one axis depend on its phase and on how near a border it is. Outputs with
// the same taps along both axes have the same set of possible sums, so one stands for them all.

#pragma once

#include <cstdint>
#include <vector>

#include "core/case.h"
#include "core/operations.h"

namespace qverify::reference {

struct TapSet {
  int64_t output = 0;  // The first row or column that has exactly these taps.
  std::vector<int64_t> taps;
};

// A class of outputs with the same possible sums: a channel, and the taps along each axis.
struct ConvPlace {
  size_t channel = 0;
  const TapSet* row = nullptr;
  const TapSet* column = nullptr;
};

struct WeightedInput {
  size_t input = 0;    // Into one group's image, as [channel][row][column].
  int64_t weight = 0;  // Less its zero point.
};

// The sums of a place lie in `range`, and reach both its ends.
struct Reachable {
  ConvPlace place;
  IntRange range;
};

class ConvTerms {
 public:
  explicit ConvTerms(const Case& layer);
  ConvTerms(const ConvTerms&) = delete;
  ConvTerms& operator=(const ConvTerms&) = delete;

  const ConvOp& op() const { return op_; }
  int64_t group_inputs() const { return op_.input_channels / op_.groups; }
  int64_t GroupOf(size_t channel) const { return static_cast<int64_t>(channel) / group_outputs(); }
  // The range of x - zx over the type of x. It includes 0.
  IntRange data() const { return data_; }

  // A weight, with its zero point still in it. `input` counts within the channel's group.
  int64_t Stored(size_t channel, int64_t input, int64_t row_tap, int64_t column_tap) const;
  int64_t ZeroPointOf(size_t channel) const;

  // Calls action(row tap, column tap) for each tap that reaches some output.
  template <class Action>
  void ForEachUsedTap(const Action& action) const {
    for (const int64_t row : used_rows_) {
      for (const int64_t column : used_columns_) action(row, column);
    }
  }

  // No two terms have the same input.
  std::vector<WeightedInput> TermsAt(const ConvPlace& place) const;

  // The least and greatest sum, without the bias, of each place in that channel.
  std::vector<Reachable> RangesOf(size_t channel) const;

 private:
  int64_t group_outputs() const { return op_.output_channels / op_.groups; }

  ConvOp op_;
  IntRange data_;
  std::vector<TapSet> rows_;
  std::vector<TapSet> columns_;
  std::vector<int64_t> used_rows_;
  std::vector<int64_t> used_columns_;
  std::vector<int32_t> weights_;  // [O][H][W][I], as the kernel's layout counts O and I.
};

// The places with the least sum and with the greatest. Needs at least one.
struct Extremes {
  explicit Extremes(const std::vector<Reachable>& ranges);

  IntRange range() const { return {least.range.min, greatest.range.max}; }

  Reachable least;
  Reachable greatest;
};

// How short the input can be made along this axis without losing a tap set. It keeps two positions
// if it has two.
int64_t FewestInputs(const ConvExtent& extent);

}  // namespace qverify::reference
