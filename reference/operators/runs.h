// Which elements of x and w meet in one output of an operator with weights.

#pragma once

#include <cstdint>
#include <vector>

#include "core/operations.h"

namespace qverify::reference {

// One position of the kernel, over the input channels of a group; or a whole row of a matrix.
struct Run {
  enum class Meets : uint8_t { kInput, kHole, kBorder };  // A hole lies between strided inputs.

  Meets meets = Meets::kInput;
  int64_t x = 0;  // The index of its first element, if it meets the input.
  int64_t w = 0;
};

struct Runs {
  size_t channel = 0;  // Of the output.
  int64_t length = 0;  // Of each run.
  int64_t x_step = 1;
  int64_t w_step = 1;
  std::vector<Run> all;  // By the kernel's row, and then its column.
};

// `index` is an output's, in row-major order.
Runs RunsOf(const ConvOp& op, size_t index);
Runs RunsOf(const DenseOp& op, size_t index);
Runs RunsOf(const Operation& weighted, size_t index);

size_t ChannelOf(const ConvOp& op, size_t index);
inline size_t ChannelOf(const DenseOp& op, size_t index) { return index % op.output_channels; }

}  // namespace qverify::reference
