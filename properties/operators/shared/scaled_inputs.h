// Integers that a ratio of scales takes to a limit, to a level or to a tie.
#pragma once

#include <cstdint>

#include "core/arithmetic.h"
#include "core/dtype.h"
#include "properties/generators/dice.h"

namespace qverify::generators {

// The integers v that the arithmetic can scale by `ratio`.
IntRange DefinedInputs(const RequantizeArithmetic& arithmetic, double ratio);

// The integers v for which v * ratio is in `levels`, as far as they lie in `bounds`.
IntRange InputsReaching(IntRange levels, double ratio, IntRange bounds);

// A v in `inputs` for which v * ratio is on or next to a tie of one of the arithmetic's roundings.
int64_t DrawTie(Dice& dice, const RequantizeArithmetic& arithmetic, double ratio, IntRange inputs);

}  // namespace qverify::generators
