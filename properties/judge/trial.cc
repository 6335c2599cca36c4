#include "properties/judge/trial.h"

#include <algorithm>
#include <exception>
#include <tuple>
#include <utility>

#include "properties/generators/traits.h"
#include "reference/error_bound.h"
#include "reference/reference.h"

namespace qverify {
namespace {

Judgement JudgeReply(const Expectation& expectation, const Reply& reply, bool is_outside) {
  if (reply.kind != Reply::Kind::kOutputs) {
    // An implementation may well refuse parameters for which nothing is promised.
    if (!ChecksSomething(expectation)) return NothingToCheck(expectation);
    if (is_outside && reply.kind != Reply::Kind::kUnsupported && !MayBeAsked(expectation)) {
      return {CaseVerdict::kSkipped, "no outputs, on a case that is partly undefined"};
    }
  }
  return Judge(expectation, reply);
}

void Waive(const Subject& subject, Observation& failure, TrialResult& result) {
  for (const Waiver& waiver : subject.waivers) {
    if (!waiver.Matches(failure.input, result.traits) || !waiver.Allows(failure)) continue;
    if (std::ranges::count(result.waived_by, &waiver) == 0) result.waived_by.push_back(&waiver);
    const std::string reason = DescribeFailure(failure);
    failure.judgement = Waived(failure.expectation, failure.judgement);
    if (waiver.is_for_known_bug()) failure.judgement.excused = reason;
    return;
  }
}

// Greater for the judgement that a report must not hide.
auto Gravity(const Judgement& judgement) {
  return std::tuple(judgement.verdict == CaseVerdict::kFailed,
                    judgement.verdict == CaseVerdict::kPassed, !judgement.excused.empty(),
                    judgement.elements.waived);
}

// Of a reply's sets of outputs, the one that decides is left in `outputs`.
void JudgeAndWaive(const Subject& subject, Observation& seen, TrialResult& result) {
  seen.judgement = JudgeReply(seen.expectation, seen.reply, subject.is_outside());
  if (seen.failed()) Waive(subject, seen, result);
  if (seen.judgement.verdict != CaseVerdict::kPassed || seen.reply.other_outputs.empty()) return;
  Observation other = seen;
  other.reply.outputs = std::move(other.reply.other_outputs.back());
  other.reply.other_outputs.pop_back();
  JudgeAndWaive(subject, other, result);
  if (Gravity(other.judgement) >= Gravity(seen.judgement)) seen = std::move(other);
}

void MeasureErrors(const Observation& seen, TrialResult& result) {
  if (seen.failed() || seen.judgement.defect_seen || !seen.judgement.excused.empty()) return;
  // Measuring takes several times as long as judging.
  constexpr size_t kMostElementsToMeasure = size_t{1} << 16;
  const ElementCounts& elements = seen.judgement.elements;
  if (elements.total() > kMostElementsToMeasure && elements.waived == 0) return;
  const auto error =
      reference::MeasureError(seen.input, *seen.profile, seen.expectation, seen.reply.outputs);
  if (!error || !error->typical) return;
  Condition values;
  for (const Trait& trait : TraitsOf(seen.input.op())) {
    const Fact& value = result.traits.at(trait.name);
    const bool is_usual =
        trait.is_number() ? value == Fact(0) : std::ranges::count(trait.usual, value) > 0;
    if (trait.kind == Trait::Kind::kValues && !is_usual)
      values.push_back(Guard::Equal(trait.name, value));
  }
  result.error = {error->bound, error->seen, error->histogram, ConditionText(values)};
}

}  // namespace

Reply Ask(const Implementation& implementation, const Case& input, const Profile& profile) {
  try {
    return implementation.Run(input, profile);
  } catch (const std::exception& error) {
    return Reply::Error(error.what());
  }
}

Reply Ask(const Implementation& implementation, const Trial& trial) {
  for (const auto& call : trial.earlier) Ask(implementation, call->input, *call->profile);
  return Ask(implementation, trial.input, *trial.profile);
}

Reply AskForOneAnswer(const Implementation& implementation, const Case& input,
                      const Profile& profile) {
  Reply reply = Ask(implementation, input, profile);
  if (reply.other_outputs.empty()) return reply;
  return Reply::Error(
      "its outputs change with the buffers' alignment, or with what they held before");
}

std::vector<Reply> Replies(const Trial& trial, const Subject& subject) {
  if (subject.implementations.empty()) return {trial.recorded.value()};
  std::vector<Reply> replies;
  replies.reserve(subject.implementations.size());
  for (const auto& implementation : subject.implementations) {
    replies.push_back(Ask(*implementation, trial));
  }
  return replies;
}

TrialResult JudgeTrial(const Trial& trial, std::vector<Reply> replies, const Subject& subject) {
  TrialResult result = {.traits = Describe(trial.input)};
  const auto declines = [](const Reply& reply) { return reply.kind == Reply::Kind::kUnsupported; };
  // The reference is the slow side, and has nothing to judge if every implementation declines.
  if (std::ranges::all_of(replies, declines)) {
    for (const Reply& reply : replies) result.judgements.push_back(Judge({}, reply));
    return result;
  }
  auto expected =
      trial.expectation ? *trial.expectation : reference::Expect(trial.input, *trial.profile);
  if (const auto* unsupported = std::get_if<reference::Unsupported>(&expected)) {
    result.judgements.assign(replies.size(), {CaseVerdict::kSkipped, unsupported->why});
    return result;
  }
  Observation seen = {trial.input, trial.profile, {}, std::move(std::get<Expectation>(expected))};
  for (Reply& reply : replies) {
    seen.reply = reply;
    JudgeAndWaive(subject, seen, result);
    reply = seen.reply;
    result.judgements.push_back(seen.judgement);
  }
  result.deciding =
      std::ranges::max_element(result.judgements, {}, Gravity) - result.judgements.begin();
  if (result.judgement().verdict == CaseVerdict::kSkipped) return result;
  seen.reply = std::move(replies[result.deciding]);
  seen.judgement = result.judgement();
  if (std::ranges::any_of(result.judgements, &Judgement::defect_seen))
    result.defect = seen.expectation.defect;
  if (trial.is_measured) MeasureErrors(seen, result);
  result.observation = std::move(seen);
  return result;
}

}  // namespace qverify
