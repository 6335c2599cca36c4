// Arithmetics that no built-in profile has, but that a user's own may choose.
#pragma once

#include "core/operations.h"
#include "core/operator.h"
#include "core/profile.h"
#include "properties/generators/dice.h"

namespace qverify {

// Any arithmetic of the operator that has no Conflict().
Arithmetic RandomArithmetic(const Operator& op, Dice& dice);

// A profile with one rule, which gives every case of the operator a random arithmetic.
Profile RandomProfile(const Operator& op, Dice& dice);

// Half of the time a built-in profile that has the operator, and otherwise a random arithmetic.
Profile BuiltinOrRandomProfile(const Operator& op, Dice& dice);

}  // namespace qverify
