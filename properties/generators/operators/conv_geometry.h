// The sizes, strides and paddings of a transposed convolution.

#ifndef QVERIFY_PROPERTIES_GENERATORS_OPERATORS_CONV_GEOMETRY_H_
#define QVERIFY_PROPERTIES_GENERATORS_OPERATORS_CONV_GEOMETRY_H_

#include <cstdint>
#include <optional>

#include "core/operations.h"
#include "properties/generators/choices.h"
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
std::optional<Geometry> DrawGeometry(Choices& choices, const Aim& aim);

}  // namespace qverify::generators

#endif  // QVERIFY_PROPERTIES_GENERATORS_OPERATORS_CONV_GEOMETRY_H_
