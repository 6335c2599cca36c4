// Cases aimed at where kernels break. docs/generators.md lists the aims.
#ifndef QVERIFY_PROPERTIES_GENERATORS_GENERATE_H_
#define QVERIFY_PROPERTIES_GENERATORS_GENERATE_H_

#include <cstdint>

#include "core/case.h"
#include "core/operator.h"
#include "core/profile.h"
#include "properties/generators/choices.h"

namespace qverify {

// Always valid. If the profile has rules for the operator, then nearly always one of them applies
// and leaves most of the outputs defined.
Case Generate(const Operator& op, const Profile& profile, Choices& choices);

// Case number `index` of a seed: the same on every machine, in whatever order cases are asked for.
Case Generate(const Operator& op, const Profile& profile, uint64_t seed, uint64_t index);

}  // namespace qverify

#endif  // QVERIFY_PROPERTIES_GENERATORS_GENERATE_H_
