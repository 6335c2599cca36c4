#ifndef QVERIFY_PROPERTIES_COUNTEREXAMPLE_H_
#define QVERIFY_PROPERTIES_COUNTEREXAMPLE_H_

#include "core/implementation.h"
#include "core/profile.h"
#include "core/report.h"
#include "properties/diagnosis.h"

namespace qverify {

// Shrinks and diagnoses a failure. Recorded outputs have no `implementation`, and stay as they are.
Counterexample MakeCounterexample(Failure failure, const Observation& found, const Profile& profile,
                                  const Implementation* implementation);

}  // namespace qverify

#endif  // QVERIFY_PROPERTIES_COUNTEREXAMPLE_H_
