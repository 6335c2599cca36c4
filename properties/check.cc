#include "properties/check.h"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <limits>
#include <utility>

#include "core/interrupt.h"
#include "properties/gate.h"
#include "properties/generators/invalid.h"
#include "properties/judged_share.h"
#include "properties/stream.h"

namespace qverify {
namespace {

class Stopwatch {
 public:
  explicit Stopwatch(std::optional<double> limit) : limit_(limit) {}

  // Of the limit, or 0 if there is none.
  double ShareUsed() const {
    const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start_;
    return limit_ ? elapsed.count() / *limit_ : 0;
  }

 private:
  std::optional<double> limit_;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

// With a time limit, no other run would see the same cases anyway.
bool NeedsWholeRun(const CheckPlan& plan, Shard shard, const Gate& gate) {
  return shard.count > 1 && !plan.seconds && gate.HasSeenFailure();
}

// Draws the cases of some streams, and draws again in the place of each that is not judged. A place
// gets the same cases whichever shard owns it, and whatever the number of jobs.
class Draws {
 public:
  Draws(const CheckPlan& plan, Shard shard, const std::vector<Stream>& streams,
        const Stopwatch& stopwatch, Gate& gate)
      : plan_(plan),
        shard_(shard),
        streams_(streams),
        stopwatch_(stopwatch),
        gate_(gate),
        tallies_(streams.size()),
        // The order in which an outside implementation is asked must not depend on the jobs.
        round_(!streams.empty() && streams.front().for_outside
                   ? 32
                   : 32 * plan.jobs * std::min<size_t>(shard.count, 64)) {}

  // The operators take turns, so that a time limit cuts them all short alike.
  void RunFirst(size_t quota, const std::function<void(double)>& progress) {
    for (size_t first = 0; first < quota && !streams_.empty(); first += round_) {
      const size_t end = std::min(first + round_, quota);
      std::vector<Place> places;
      for (size_t index = first; index < end; ++index) {
        for (size_t stream = 0; stream < streams_.size() && shard_.Owns(index); ++stream)
          places.push_back({stream, index});
      }
      Run(places, 0);
      const double done = static_cast<double>(end) / static_cast<double>(quota);
      if (progress) progress(std::min(std::max(done, stopwatch_.ShareUsed()), 1.0));
      if (MustStop()) return;
    }
  }

  void RunAgain() {
    for (size_t redraw = 1; !open_.empty(); ++redraw) {
      std::vector<Place> places;
      for (const Place& place : std::exchange(open_, {})) {
        if (MustStop()) return;
        if (Spend(place.stream)) places.push_back(place);
        if (places.size() == round_) Run(std::exchange(places, {}), redraw);
      }
      Run(places, redraw);
    }
  }

 private:
  struct Place {
    size_t stream;
    size_t index;
  };

  struct Tally {
    size_t redraws_left = 0;
    bool has_judged = false;
  };

  bool IsOpen(size_t stream) const { return !gate_.GaveUpOn(streams_[stream].op->name); }

  bool MustStop() const {
    return stopwatch_.ShareUsed() >= 1 || Interrupted() || NeedsWholeRun(plan_, shard_, gate_) ||
           std::ranges::all_of(
               streams_, [&](const Stream& stream) { return gate_.GaveUpOn(stream.op->name); });
  }

  // Our own kernels decline an arithmetic as a whole, so drawing again would change nothing.
  bool Spend(size_t stream) {
    Tally& tally = tallies_[stream];
    if (tally.redraws_left == 0 || !(tally.has_judged || streams_[stream].for_outside))
      return false;
    --tally.redraws_left;
    return true;
  }

  void Run(std::vector<Place> places, size_t redraw) {
    std::erase_if(places, [&](const Place& place) { return !IsOpen(place.stream); });
    const std::vector<Judgement> verdicts =
        gate_.Run(places.size(), [&](size_t i) -> std::optional<Trial> {
          const auto [stream, index] = places[i];
          if (index >= shard_.count && stopwatch_.ShareUsed() >= 1) return std::nullopt;
          return streams_[stream].TrialAt(plan_.seed, index, redraw);
        });
    for (size_t i = 0; i < places.size(); ++i) {
      Tally& tally = tallies_[places[i].stream];
      if (redraw == 0) tally.redraws_left += kDrawsForEachJudgedCase - 1;
      if (verdicts[i].verdict != CaseVerdict::kSkipped) {
        tally.has_judged = true;
      } else if (plan_.cases || !plan_.seconds) {
        open_.push_back(places[i]);
      }
    }
  }

  const CheckPlan& plan_;
  Shard shard_;
  const std::vector<Stream>& streams_;
  const Stopwatch& stopwatch_;
  Gate& gate_;
  std::vector<Tally> tallies_;  // One for each stream.
  std::vector<Place> open_;     // Those whose last case was not judged.
  size_t round_;
};

// Each is a case that passed, spoilt in one way; so that way is the only reason to refuse it.
// Returns false if invalid cases cannot reach the implementation.
bool RunInvalid(const CheckPlan& plan, const Operator& op, Gate& gate) {
  const std::vector<Observation> passes = gate.Passes(op.name);
  const size_t count = std::clamp<size_t>(plan.cases.value_or(kDefaultCases) / 10, 60, 1000);
  for (size_t i = 0; i < count && !passes.empty() && !Interrupted() && !gate.GaveUpOn(op.name);
       ++i) {
    Choices choices(~plan.seed, i);
    const Observation& base = passes[i % passes.size()];
    const InvalidCase invalid = Spoil(base.input, choices);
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
  const Stopwatch stopwatch(plan.seconds);
  const auto may_probe = [&] { return !Interrupted() && stopwatch.ShareUsed() < 0.5; };
  OpenStreams(streams, subject, gate, may_probe);
  Draws draws(plan, shard, streams, stopwatch, gate);
  draws.RunFirst(
      plan.cases.value_or(plan.seconds ? std::numeric_limits<size_t>::max() : kDefaultCases),
      progress);
  draws.RunAgain();
  if (NeedsWholeRun(plan, shard, gate) && !Interrupted()) {
    for (const auto& implementation : subject.implementations) implementation->Restart();
    CheckPart whole = CheckStreams(plan, subject, given, Shard(), progress);
    // A failure that does not come again, as from a race, is a failure all the same.
    if (whole.report.Cases().failed > 0) return whole;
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
  if (!sent_invalid) {
    report.notes.emplace_back(
        "No invalid case was sent: only a cmd: program can be given one that qverify has not "
        "validated.");
  }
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
    // Invalid cases are made from the first ones that pass, so one shard must see them all.
    own.invalid = plan.invalid && shard.Owns(i);
    const auto advance = [&](double done) { progress((static_cast<double>(i) + done) / count); };
    parts.push_back(
        CheckStreams(own, subject, {streams[i]}, own.invalid ? Shard() : shard, advance));
    parts.back().op = streams[i].op->name;
  }
  return parts;
}

}  // namespace qverify
