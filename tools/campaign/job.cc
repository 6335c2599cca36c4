#include "tools/campaign/job.h"

#include <algorithm>

#include "core/operator.h"
#include "tools/hosts/files.h"
#include "tools/saved/sealed.h"

namespace qverify {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(InvestigationLimits, calls, seconds)

namespace config {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Wanted, impl, config, timeout, start_timeout)
}

namespace campaign {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Job, target, folder, wanted, profile, investigation, seconds,
                                   executions, ends_at_failure, build)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Progress, executions, passed, skipped, megabytes, done, obstacle)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Examination, counterexamples, profiles, unexplained)

bool IsOperatorTarget(std::string_view target) {
  return std::ranges::count(AllOperators(), target, &Operator::name) > 0;
}

std::string JobJson(const Job& job) { return saved::Sealed(job); }
Job ParseJob(std::string_view json) { return saved::ParseSealed<Job>(json); }
std::string ProgressJson(const Progress& progress) { return saved::Sealed(progress); }
Progress ParseProgress(std::string_view json) { return saved::ParseSealed<Progress>(json); }
std::string ExaminationJson(const Examination& examination) { return saved::Sealed(examination); }
Examination ParseExamination(std::string_view json) {
  return saved::ParseSealed<Examination>(json);
}

std::string DrawnProfileName(const std::string& toml) {
  return "drawn-" + hosts::HexDigest(toml) + ".toml";
}

bool IsDrawnProfile(const std::string& spelling) {
  return spelling.starts_with("drawn-") && spelling.size() == DrawnProfileName("").size() &&
         spelling.find('/') == std::string::npos;
}

}  // namespace campaign
}  // namespace qverify
