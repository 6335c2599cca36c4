#pragma once

#include "core/case.h"
#include "properties/generators/dice.h"

namespace qverify::faults {

// A case as a usual test would draw it, for comparison. It has the shapes, types and attributes of
// `model`, which must give its ratios as scales, and uniform random values that span the output.
Case WithUniformValues(const Case& model, Dice& dice);

}  // namespace qverify::faults
