// Values for the scales, zero points and ranges of an outline.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "core/case.h"
#include "properties/generators/dice.h"

namespace qverify::generators {

// Gives an input new values, in its own type and shape.
void SetFloats(Tensors& inputs, std::string_view name, const std::vector<double>& values);
void SetInts(Tensors& inputs, std::string_view name, const std::vector<int64_t>& values);

// Fills a scale and returns its values: mostly ordinary, at times extreme, subnormal,
// zero or negative. `data` is the type of the real numbers that it will scale.
std::vector<double> FillScales(Dice& dice, std::string_view name, DType data, Tensors& inputs);

// Fills a zero point of `codes`, if the outline has it and it is not 0, and returns its values:
// mostly within the codes' range, and `percent_central` of the time near its middle.
std::vector<int64_t> FillZeroPoints(Dice& dice, std::string_view name, const Codes& codes,
                                    int percent_central, Tensors& inputs);

struct Bounds {
  double min = 0;
  double max = 0;
};

// A float32 range, min < max, to be spread over `steps` steps. Its step is often exact, and its
// zero point often on a tie.
Bounds DrawBounds(Dice& dice, int64_t steps);

}  // namespace qverify::generators
