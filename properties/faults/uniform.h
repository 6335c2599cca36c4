#ifndef QVERIFY_PROPERTIES_FAULTS_UNIFORM_H_
#define QVERIFY_PROPERTIES_FAULTS_UNIFORM_H_

#include "core/case.h"
#include "properties/generators/choices.h"

namespace qverify::faults {

// A case as a usual test would draw it, for comparison. It has the shapes, types and attributes of
// `model`, which must give its ratios as scales, and uniform random values that span the output.
Case WithUniformValues(const Case& model, Choices& choices);

}  // namespace qverify::faults

#endif  // QVERIFY_PROPERTIES_FAULTS_UNIFORM_H_
