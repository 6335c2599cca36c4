// One case's way through the gate: implementations and reference, then the judge.

#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/case.h"
#include "core/implementation.h"
#include "core/profile.h"
#include "core/report/report.h"
#include "properties/gate/subject.h"
#include "properties/judge/judge.h"
#include "properties/judge/observation.h"

namespace qverify {

// A case that an implementation was given, or is to be, before another.
struct PriorCall {
  Case input;
  ProfilePtr profile;
};

// Oldest first. Many failures share each.
using Calls = std::vector<std::shared_ptr<const PriorCall>>;

struct Trial {
  Case input;
  ProfilePtr profile;
  std::string where;
  // Judged in place of an implementation's reply, when there are no implementations.
  std::optional<Reply> recorded;
  std::optional<Expectation> expectation;  // If it is known already.
  std::string name;                        // The case's own, if its file gives one.
  bool is_measured = true;  // Whether the error of its outputs is wanted, besides a verdict.
  Calls earlier;            // They are sent first, and their replies are not judged.
};

struct TrialResult {
  // One for each implementation, or one alone for a recorded reply.
  std::vector<Judgement> judgements;
  size_t deciding = 0;  // The first failure; or else the most waived pass; or else the first skip.
  std::optional<Observation> observation;  // The deciding one, unless that is a skip.
  Facts traits;
  std::vector<const Waiver*> waived_by;
  std::string defect;  // The known one that was seen, if any.
  std::optional<ErrorSummary> error;

  const Judgement& judgement() const { return judgements[deciding]; }
};

// An exception that escapes the implementation is its error.
Reply Ask(const Implementation& implementation, const Case& input, const Profile& profile);

// The same for a trial, after its earlier calls.
Reply Ask(const Implementation& implementation, const Trial& trial);

// For a caller that does not judge each set of outputs: a reply with several becomes an error.
Reply AskForOneAnswer(const Implementation& implementation, const Case& input,
                      const Profile& profile);

// Of each implementation, or else the recorded one.
std::vector<Reply> Replies(const Trial& trial, const Subject& subject);

TrialResult JudgeTrial(const Trial& trial, std::vector<Reply> replies, const Subject& subject);

}  // namespace qverify
