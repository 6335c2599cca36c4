// The parts of an outline that operators share: lengths, shapes, types and ranges of codes.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "core/case.h"
#include "properties/generators/dice.h"
#include "properties/generators/internal/aim.h"

namespace qverify::generators {

// From 1 to a few thousand, favouring those next to a multiple of a vector width or a tile.
int64_t DrawLength(Dice& dice);
// Within 2 of a multiple of a power of two, from 2 to `most` + 2. Needs 4 <= most.
int64_t DrawNearMultiple(Dice& dice, int64_t most);
int64_t DrawDivisor(Dice& dice, int64_t number);

// It aims at the traits "rank", "last_extent" and "elements". With `has_axis`, it is no scalar.
Shape DrawShape(Dice& dice, const Aim& aim, bool has_axis);

struct Shapes {
  Shape data;
  Shape parameters;
};

// Sets the attributes "axis" and "block_size" to match.
Shapes DrawShapes(Dice& dice, const Aim& aim, Words granularities, Attrs& attrs);

// For each element of the data, its entry in a parameter that is not a scalar.
std::vector<size_t> ParameterEntries(const Shape& data, const Placement& placement);

// An entry of a parameter, which may be a scalar.
template <class T>
const T& At(const std::vector<T>& parameter, size_t entry) {
  return parameter[parameter.size() == 1 ? 0 : entry];
}

// Every element is `value`.
Tensor Filled(DType dtype, const Shape& shape, int64_t value);

inline constexpr std::array<Odds<std::string_view>, 10> kCodeTypeOdds = {{{30, "int8"},
                                                                          {26, "uint8"},
                                                                          {9, "int16"},
                                                                          {6, "uint16"},
                                                                          {7, "int4"},
                                                                          {5, "uint4"},
                                                                          {8, "int32"},
                                                                          {3, "int2"},
                                                                          {3, "uint2"},
                                                                          {3, "int64"}}};

DType DrawFloatType(Dice& dice, const Aim& aim, std::string_view fact);
DType DrawCodeType(Dice& dice, const Aim& aim, std::string_view fact);
// float32, or the type of the data beside it, or rarely a third.
DType DrawScaleType(Dice& dice, const Aim& aim, DType data);
// The whole of `range`, or a part: symmetric, halved, cut by an activation, or any.
IntRange DrawLevels(Dice& dice, const Aim& aim, IntRange range);
// Sets the attributes "dtype", "qmin" and "qmax".
void DrawCodes(Dice& dice, const Aim& aim, DType dtype, Attrs& attrs);
// Adds the zero point for codes of type `codes`, or leaves it out. `name` is also its trait.
void DrawZeroPointOutline(Dice& dice, const Aim& aim, const std::string& name, DType codes,
                          const Shape& shape, Tensors& inputs);
// Now and then makes the scale a scalar, where the zero point has an entry for each channel or
// block.
void ShareScaleAtTimes(Dice& dice, CaseData& data);

}  // namespace qverify::generators
