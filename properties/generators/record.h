// What each operator supplies to the generators and the shrinker. operators/ has the rows.
#pragma once

#include <string_view>

#include "core/case.h"
#include "properties/generators/dice.h"
#include "properties/generators/internal/aim.h"
#include "properties/generators/internal/shrinking.h"
#include "properties/generators/traits.h"

namespace qverify::generators {

// A case is drawn in two steps, since its outline chooses the arithmetic at which its values aim.
struct Record {
  std::string_view op;
  // Draws the attributes, types and shapes of a case, which is valid unless the aim asks for what
  // cannot be. Its values only hold places, but a zero point of 0 is to stay 0.
  CaseData (*outline)(Dice& dice, const Aim& aim);
  // Whether an outline is worth filling under an arithmetic. Null if all are.
  bool (*suits)(const Case& outline, const Arithmetic& arithmetic) = nullptr;
  // Draws the values, and leaves the outline's facts as they are.
  CaseData (*fill)(Dice& dice, const Case& outline, const Arithmetic& arithmetic);
  // Tries smaller shapes, and those simplifications that change several fields at once.
  void (*shrink)(Shrinking& shrinking);

  std::vector<Trait> traits;
};

const Record& RecordOf(const Operator& op);

Record QuantizeRecord();
Record DequantizeRecord();
Record RequantizeRecord();
Record ChooseQParamsRecord();
Record MinMaxRecord();
Record MinMaxGradRecord();
Record FakeQuantRecord();
Record FakeQuantGradRecord();
Record ConvRecord();

}  // namespace qverify::generators
