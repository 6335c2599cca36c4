// Finds the arithmetic of a black box, or of recorded outputs. docs/identify.md has the method.

#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "core/report/identification.h"
#include "core/report/report.h"
#include "properties/diagnosis/findings.h"
#include "properties/gate/subject.h"
#include "properties/identify/evidence.h"

namespace qverify::identify {

inline constexpr size_t kDefaultAnswers = 96;

struct IdentifyPlan {
  std::vector<std::string> ops;  // Empty for all.
  uint64_t seed = 0;
  size_t answers = kDefaultAnswers;  // The most for each operator, from a black box.
  size_t jobs = 1;
  InvestigationLimits investigation;
};

// The subject has one implementation, which takes no notice of the profile that it is given.
// `progress` gets the name of each operator as its turn comes.
Report IdentifyBox(const IdentifyPlan& plan, const Subject& subject,
                   const std::function<void(std::string_view)>& progress = {});

Report IdentifyRecorded(const IdentifyPlan& plan, const std::vector<Sample>& samples);

// The built-in profiles that fit one sample. One that defines under half as much of it as another
// does not count.
Identification ProfilesOf(const Sample& sample);

// For a sample that none fits: an arithmetic without a name that gives its very outputs, if there
// is one, and the nearest profile.
Identification UnnamedArithmeticOf(const Sample& sample);

// Rules that give the very outputs of all the samples, which are of one operator. Empty if none do.
std::vector<Rule> RulesThatGive(std::vector<Sample> samples);

}  // namespace qverify::identify
