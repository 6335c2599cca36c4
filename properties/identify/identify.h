// Finds the arithmetic of a black box, or of recorded outputs. docs/identify.md has the method.

#ifndef QVERIFY_PROPERTIES_IDENTIFY_IDENTIFY_H_
#define QVERIFY_PROPERTIES_IDENTIFY_IDENTIFY_H_

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "core/identification.h"
#include "core/report.h"
#include "properties/diagnosis/findings.h"
#include "properties/identify/evidence.h"
#include "properties/subject.h"

namespace qverify::identify {

inline constexpr size_t kDefaultAnswers = 96;

struct Plan {
  std::vector<std::string> ops;  // Empty for all.
  uint64_t seed = 0;
  size_t answers = kDefaultAnswers;  // The most for each operator, from a black box.
  size_t jobs = 1;
  InvestigationLimits investigation;
};

// The subject has one implementation, which takes no notice of the profile that it is given.
// `progress` gets the name of each operator as its turn comes.
Report IdentifyBox(const Plan& plan, const Subject& subject,
                   const std::function<void(std::string_view)>& progress = {});

Report IdentifyRecorded(const Plan& plan, const std::vector<Sample>& samples);

// Only what fits one sample, or else what is nearest.
Identification ArithmeticOf(const Sample& sample);

}  // namespace qverify::identify

#endif  // QVERIFY_PROPERTIES_IDENTIFY_IDENTIFY_H_
