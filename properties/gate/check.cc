#include "properties/gate/check.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "core/support/interrupt.h"
#include "properties/gate/draws.h"
#include "properties/gate/gate.h"
#include "properties/gate/judged_share.h"
#include "properties/gate/sequence.h"
#include "properties/gate/stream.h"
#include "properties/generators/invalid.h"

namespace qverify {
namespace {

// Each is a case that passed, spoilt in one way; so that way is the only reason to refuse it.
// Returns false if invalid cases cannot reach the implementation.
bool RunInvalid(const CheckPlan& plan, const Operator& op, Gate& gate) {
  const std::vector<Observation> passes = gate.Passes(op.name);
  const size_t count = std::clamp<size_t>(plan.cases.value_or(kDefaultCases) / 10, 60, 1000);
  for (size_t i = 0; i < count && !passes.empty() && !Interrupted() && !gate.GaveUpOn(op.name);
       ++i) {
    Dice dice(~plan.seed, i);
    const Observation& base = passes[i % passes.size()];
    const InvalidCase invalid = Spoil(base.input, dice);
    const std::string where = fmt::format("seed {}, invalid case {}", plan.seed, i);
    if (!gate.RunInvalid(invalid.data, invalid.spoilt, *base.profile, where)) return false;
  }
  return true;
}

// Only a run that has had its full chance to meet a waiver can call it stale.
void MarkStaleWaivers(const std::vector<std::string>& completed_ops, Report& report) {
  for (WaiverRow& row : report.waivers) {
    row.stale =
        row.waived == 0 && !report.interrupted && std::ranges::count(completed_ops, row.op) > 0;
  }
}

CheckPart CheckStreams(const CheckPlan& plan, const Subject& subject,
                       const std::vector<Stream>& given, Shard shard,
                       const std::function<void(double)>& progress) {
  std::vector<Stream> streams = given;
  Gate gate(subject, {plan.jobs, plan.requirements, plan.investigation, /*may_give_up=*/true});
  const Stopwatch stopwatch;
  const auto may_probe = [&] { return !Interrupted() && ShareOfTimeUsed(plan, stopwatch) < 0.5; };
  OpenStreams(streams, subject, gate, may_probe);
  RunDraws(plan, shard, streams, stopwatch, gate, progress);
  if (NeedsWholeRun(plan, shard, gate) && !Interrupted()) {
    for (const auto& implementation : subject.implementations) implementation->Restart();
    CheckPart whole = CheckStreams(plan, subject, given, Shard(), progress);
    // A failure that does not come again, as from a race, is a failure all the same.
    if (whole.report.Cases().failed > 0 || !gate.HasSeenFailure()) return whole;
  }

  bool sent_invalid = true;
  std::vector<std::string> completed_ops;
  for (const Stream& stream : streams) {
    if (plan.invalid) sent_invalid = RunInvalid(plan, *stream.op, gate) && sent_invalid;
    if (!gate.GaveUpOn(stream.op->name) && plan.cases != 0)
      completed_ops.emplace_back(stream.op->name);
  }
  Report report = std::move(gate).Finish();
  report.command = "check";
  report.seed = plan.seed;
  report.required_ops = plan.ops;
  report.is_of_outside = subject.is_outside();
  MarkStaleWaivers(completed_ops, report);
  if (!sent_invalid) report.unjudged.emplace_back(kNoInvalidCaseWasSent);
  PutInOrder(report);
  return {.is_whole = shard.count == 1 || streams.empty(), .report = std::move(report)};
}

}  // namespace

Report Check(const CheckPlan& plan, const Subject& subject,
             const std::function<void(double)>& progress) {
  const std::vector<Stream> streams = Streams(plan.ops, plan.profile, subject);
  return JoinParts({{CheckStreams(plan, subject, streams, Shard(), progress)}});
}

std::vector<CheckPart> CheckShard(const CheckPlan& plan, const Subject& subject, Shard shard,
                                  const std::function<void(double)>& progress) {
  const std::vector<Stream> streams = Streams(plan.ops, plan.profile, subject);
  const auto count = static_cast<double>(streams.size());
  // The first part has no cases. It lists the implementations, waivers and requirements.
  std::vector<CheckPart> parts = {CheckStreams(plan, subject, {}, shard, {})};
  for (size_t i = 0; i < streams.size() && !Interrupted(); ++i) {
    CheckPlan own = plan;
    if (plan.seconds) own.seconds = *plan.seconds / count;
    // Invalid cases are made from the first ones that pass, so one shard must see them all. And a
    // shard for which no sequence is left runs them all too, or it would have no verdict.
    const bool has_no_share = plan.cases && *plan.cases <= (shard.index - 1) * kSequenceLength;
    own.invalid = plan.invalid && (shard.Owns(i) || has_no_share);
    const auto advance = [&](double done) { progress((static_cast<double>(i) + done) / count); };
    parts.push_back(CheckStreams(own, subject, {streams[i]},
                                 own.invalid || has_no_share ? Shard() : shard, advance));
    parts.back().op = streams[i].op->name;
  }
  return parts;
}

}  // namespace qverify
