// One case's way through the gate: implementations and reference, then the judge.
#ifndef QVERIFY_PROPERTIES_TRIAL_H_
#define QVERIFY_PROPERTIES_TRIAL_H_

#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/case.h"
#include "core/implementation.h"
#include "core/profile.h"
#include "core/report.h"
#include "properties/judge.h"

namespace qverify {

using Implementations = std::vector<std::unique_ptr<Implementation>>;

struct Trial {
  Case input;
  ProfilePtr profile;
  std::string where;
  // Judged in place of an implementation's outputs, when there are no implementations.
  std::optional<Tensors> recorded;
};

struct TrialResult {
  // One for each implementation, or one alone for recorded outputs.
  std::vector<Judgement> judgements;
  // These two are kept only for a failure, which is looked at again.
  std::vector<Reply> replies;
  std::optional<Expectation> expectation;

  std::string defect;  // The known one that was seen, if any.
  size_t clampable = 0;
  size_t clamped = 0;
  std::optional<ErrorSummary> error;

  // The first failure; or else the first pass; or else the first skip.
  size_t Deciding() const;
};

TrialResult RunTrial(const Trial& trial, const Implementations& implementations);

// An exception that escapes the implementation is its error.
Reply Ask(const Implementation& implementation, const Case& input, const Profile& profile);

}  // namespace qverify

#endif  // QVERIFY_PROPERTIES_TRIAL_H_
