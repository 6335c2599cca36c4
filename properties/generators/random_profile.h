// Arithmetics that no built-in profile has, but that a user's own may choose.
#ifndef QVERIFY_PROPERTIES_GENERATORS_RANDOM_PROFILE_H_
#define QVERIFY_PROPERTIES_GENERATORS_RANDOM_PROFILE_H_

#include "core/operations.h"
#include "core/operator.h"
#include "core/profile.h"
#include "properties/generators/choices.h"

namespace qverify {

// Any arithmetic of the operator that has no Conflict().
Arithmetic RandomArithmetic(const Operator& op, Choices& choices);

// A profile with one rule, which gives every case of the operator a random arithmetic.
Profile RandomProfile(const Operator& op, Choices& choices);

// Half of the time a built-in profile that has the operator, and otherwise a random arithmetic.
Profile BuiltinOrRandomProfile(const Operator& op, Choices& choices);

}  // namespace qverify

#endif  // QVERIFY_PROPERTIES_GENERATORS_RANDOM_PROFILE_H_
