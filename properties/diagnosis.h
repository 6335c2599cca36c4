#ifndef QVERIFY_PROPERTIES_DIAGNOSIS_H_
#define QVERIFY_PROPERTIES_DIAGNOSIS_H_

#include <string>
#include <vector>

#include "core/case.h"
#include "core/expectation.h"
#include "core/implementation.h"
#include "core/profile.h"
#include "properties/judge.h"

namespace qverify {

// A case, an answer to it, and the verdict on that answer.
struct Observation {
  Case input;
  Reply reply;
  Expectation expectation;
  Judgement judgement;
};

// For example "y[3] is 5, but should be 4; 12 of 4096 elements differ, all by +1".
std::string DescribeFailure(const Observation& failure);

// The changes of one axis of the profile's arithmetic under which every observation passes, each as
// "axis = value". The observations are of one operator.
std::vector<std::string> ExplainingAxes(const std::vector<Observation>& observations,
                                        const Profile& profile);

}  // namespace qverify

#endif  // QVERIFY_PROPERTIES_DIAGNOSIS_H_
