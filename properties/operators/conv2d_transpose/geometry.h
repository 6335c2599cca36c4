// The sizes, strides and paddings of a transposed convolution.

#pragma once

#include <cstdint>
#include <optional>

#include "core/operations.h"
#include "properties/generators/dice.h"
#include "properties/generators/internal/aim.h"

namespace qverify::generators {

struct Geometry {
  int64_t batch = 1;
  int64_t groups = 1;
  int64_t inputs = 1;   // Channels of one group.
  int64_t outputs = 1;  // Channels of one group.
  ConvExtent height;
  ConvExtent width;
};

// Absent if what the aim asks for adds up to a case too large to check.
std::optional<Geometry> DrawGeometry(Dice& dice, const Aim& aim);

// TensorFlow's SAME: the output is `stride` times the input.
void PadAsSame(ConvExtent& extent);

}  // namespace qverify::generators
