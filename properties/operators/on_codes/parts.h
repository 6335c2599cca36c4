// What the records of the operators on codes share.

#pragma once

#include <optional>
#include <string_view>

#include "properties/generators/internal/trait_makers.h"
#include "properties/operator_properties.h"

namespace qverify::generators {

// The types of the data and of the output. The traits are "input", "output" and "same_types".
std::pair<DType, DType> DrawCodeTypes(Dice& dice, const Aim& aim);

// How the output's parameters are usually set.
enum class UsualOutput : uint8_t { kFree, kAsInput, kUnitRange, kSignedUnitRange };

CaseData OutlineOnCodes(Dice& dice, const Aim& aim, const Operator& op, const Shape& shape,
                        UsualOutput usual);

// With `is_nonlinear`, the codes mostly span the few units in which the function bends.
CaseData FillOnCodes(Dice& dice, const Case& outline, UsualOutput usual, bool is_nonlinear);

// Sets "output_scale" so that the outputs about fill their range, and at times so that one of them
// lies on a tie. It is mostly a short multiple or fraction of `base`.
void FitOutputScale(Dice& dice, double base, CaseData& data);

// All of a record that is the same throughout the family. `own` are the operator's other traits.
OperatorProperties CodesProperties(const Operator& op, UsualOutput usual, const Traits& own);

// "left_shift" and "right_shift", for an operator that has those facts.
Traits ShiftTraits();

// Each axis of the data in turn.
void ShrinkExtents(Shrinking& shrinking);
void ShrinkCodeParameters(Shrinking& shrinking);

// "data_layout", "batch" and "input_channels".
Traits ImageTraits();

}  // namespace qverify::generators
