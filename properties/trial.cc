#include "properties/trial.h"

#include <algorithm>
#include <exception>

#include "reference/error_bound.h"
#include "reference/reference.h"

namespace qverify {
namespace {

std::vector<Reply> Replies(const Trial& trial, const Implementations& implementations) {
  if (implementations.empty()) return {Reply::Outputs(trial.recorded.value())};
  std::vector<Reply> replies;
  replies.reserve(implementations.size());
  for (const auto& implementation : implementations) {
    replies.push_back(Ask(*implementation, trial.input, *trial.profile));
  }
  return replies;
}

Judgement JudgeReply(const Expectation& expectation, const Reply& reply) {
  // An implementation may well refuse parameters for which nothing is promised.
  if (reply.kind != Reply::Kind::kOutputs && !ChecksSomething(expectation)) {
    return NothingToCheck(expectation);
  }
  return Judge(expectation, reply);
}

void AddMeasures(const Trial& trial, const Expectation& expectation, TrialResult& result) {
  const size_t deciding = result.Deciding();
  const Judgement& judgement = result.judgements[deciding];
  if (judgement.verdict == CaseVerdict::kSkipped) return;
  result.clampable = expectation.clampable;
  result.clamped = expectation.clamped;
  if (std::ranges::any_of(result.judgements, &Judgement::defect_seen)) {
    result.defect = expectation.defect;
  }
  if (judgement.verdict == CaseVerdict::kFailed || judgement.defect_seen) return;
  const auto error = reference::MeasureError(trial.input, *trial.profile, expectation,
                                             result.replies[deciding].outputs);
  if (error && error->typical) result.error = {error->bound, error->seen};
}

}  // namespace

size_t TrialResult::Deciding() const {
  for (const CaseVerdict verdict : {CaseVerdict::kFailed, CaseVerdict::kPassed}) {
    const auto found = std::ranges::find(judgements, verdict, &Judgement::verdict);
    if (found != judgements.end()) return static_cast<size_t>(found - judgements.begin());
  }
  return 0;
}

Reply Ask(const Implementation& implementation, const Case& input, const Profile& profile) {
  try {
    return implementation.Run(input, profile);
  } catch (const std::exception& error) {
    return Reply::Error(error.what());
  }
}

TrialResult RunTrial(const Trial& trial, const Implementations& implementations) {
  TrialResult result = {.replies = Replies(trial, implementations)};
  const auto declines = [](const Reply& reply) { return reply.kind == Reply::Kind::kUnsupported; };
  // The reference is the slow side, and has nothing to judge if every implementation declines.
  if (std::ranges::all_of(result.replies, declines)) {
    for (const Reply& reply : result.replies) result.judgements.push_back(Judge({}, reply));
    return result;
  }

  const auto expected = reference::Expect(trial.input, *trial.profile);
  if (const auto* unsupported = std::get_if<reference::Unsupported>(&expected)) {
    result.judgements.assign(result.replies.size(), {CaseVerdict::kSkipped, unsupported->why});
    return result;
  }
  const auto& expectation = std::get<Expectation>(expected);
  for (const Reply& reply : result.replies) {
    result.judgements.push_back(JudgeReply(expectation, reply));
  }
  AddMeasures(trial, expectation, result);
  if (result.judgements[result.Deciding()].verdict == CaseVerdict::kFailed) {
    result.expectation = expectation;
  } else {
    result.replies.clear();
  }
  return result;
}

}  // namespace qverify
