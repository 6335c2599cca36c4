// The sizes, strides and paddings of a convolution or a pool.

#pragma once

#include <cstdint>
#include <optional>

#include "core/operations.h"
#include "properties/generators/dice.h"
#include "properties/generators/internal/aim.h"

namespace qverify::generators {

enum class WindowKind : uint8_t { kTransposed, kPlain, kDepthwise, kPool };

WindowKind WindowKindOf(const Operator& op);

struct Geometry {
  int64_t batch = 1;
  int64_t groups = 1;
  int64_t inputs = 1;   // Channels of one group.
  int64_t outputs = 1;  // Channels of one group.
  ConvExtent height;
  ConvExtent width;
};

// Absent if what the aim asks for adds up to a case too large to check.
std::optional<Geometry> DrawGeometry(Dice& dice, const Aim& aim, WindowKind kind);

// Past several register tiles, and now and then past a cache block.
int64_t DrawManyChannels(Dice& dice);

// `extents` are in the order of `letters`.
Shape InLayout(std::string_view layout, std::string_view letters, const Shape& extents);

// TensorFlow's SAME: the strided side is the other over `stride`, rounded up.
void PadAsSame(ConvExtent& extent);

}  // namespace qverify::generators
