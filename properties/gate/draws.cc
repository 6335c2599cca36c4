#include "properties/gate/draws.h"

#include <algorithm>
#include <limits>
#include <string>
#include <utility>

#include <future>
#include <thread>
#include "core/support/interrupt.h"
#include "properties/gate/judged_share.h"
#include "properties/gate/sequence.h"

namespace qverify {
namespace {

// A place gets the same cases whichever shard owns it, and whatever the number of jobs.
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
                   ? 4 * kSequenceLength
                   : 2 * kSequenceLength * plan.jobs * std::min<size_t>(shard.count, 64)) {}

  // The operators take turns, a sequence at a time, so that a time limit cuts them all short alike.
  void RunFirst(size_t quota, const std::function<void(double)>& progress) {
    for (size_t first = 0; first < quota && !streams_.empty(); first += round_) {
      const size_t end = std::min(first + round_, quota);
      std::vector<Place> places;
      for (size_t start = first; start < end; start += kSequenceLength) {
        if (!shard_.Owns(start / kSequenceLength)) continue;
        for (size_t stream = 0; stream < streams_.size(); ++stream) {
          for (size_t index = start; index < std::min(start + kSequenceLength, end); ++index)
            places.push_back({stream, index});
        }
      }
      Run(places, 0);
      for (Stream& stream : streams_)
        std::erase_if(stream.limits, [&](const Condition& limit) {
          return gate_.HasRefuted(stream.op->name, limit);
        });
      const double done = static_cast<double>(end) / static_cast<double>(quota);
      if (progress) progress(std::min(std::max(done, ShareOfTimeUsed(plan_, stopwatch_)), 1.0));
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
    return ShareOfTimeUsed(plan_, stopwatch_) >= 1 || Interrupted() ||
           NeedsWholeRun(plan_, shard_, gate_) ||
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
    std::vector<int> is_vain(places.size());
    // Each is drawn once, by whichever thread first needs it for itself or for its sibling.
    std::vector<std::shared_future<std::optional<Trial>>> trials(places.size());
    for (size_t i = 0; i < places.size(); ++i) {
      trials[i] = std::async(std::launch::deferred, [&, i] {
        const auto earlier = [&](size_t index) {
          return std::shared_future(trials[i - (places[i].index - index)]).get();
        };
        return streams_[places[i].stream].TrialAt(plan_.seed, places[i].index, redraw, earlier);
      });
    }
    // An outside implementation is asked in order. A large case would hold up the threads behind
    // it, so one more draws ahead.
    std::jthread ahead;
    if (plan_.jobs > 1 && !places.empty() && streams_.front().for_outside) {
      ahead = std::jthread([&](const std::stop_token& stop) {
        for (size_t i = 0; i < trials.size() && !stop.stop_requested(); ++i)
          std::shared_future(trials[i]).wait();
      });
    }
    const std::vector<Judgement> verdicts =
        gate_.Run(places.size(), [&](size_t i) -> std::optional<Trial> {
          const bool is_first = places[i].index == (shard_.index - 1) * kSequenceLength;
          if (!is_first && ShareOfTimeUsed(plan_, stopwatch_) >= 1) return std::nullopt;
          std::optional<Trial> trial = std::shared_future(trials[i]).get();
          is_vain[i] = trial ? 0 : 1;
          return trial;
        });
    for (size_t i = 0; i < places.size(); ++i) {
      const Stream& stream = streams_[places[i].stream];
      if (is_vain[i] != 0) {
        gate_.Count(std::string(stream.op->name), stream.profiles.front()->name,
                    CaseVerdict::kSkipped, "",
                    "no case was found that it takes and the profile defines");
      }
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
  std::vector<Stream> streams_;  // Each loses the limits that a case refutes.
  const Stopwatch& stopwatch_;
  Gate& gate_;
  std::vector<Tally> tallies_;  // One for each stream.
  std::vector<Place> open_;     // Those whose last case was not judged.
  size_t round_;
};

}  // namespace

// With a time limit, no other run would see the same cases anyway.
bool NeedsWholeRun(const CheckPlan& plan, Shard shard, const Gate& gate) {
  return shard.count > 1 && !plan.seconds && (gate.HasSeenFailure() || gate.HasRefutedALimit());
}

void RunDraws(const CheckPlan& plan, Shard shard, const std::vector<Stream>& streams,
              const Stopwatch& stopwatch, Gate& gate, const std::function<void(double)>& progress) {
  Draws draws(plan, shard, streams, stopwatch, gate);
  draws.RunFirst(
      plan.cases.value_or(plan.seconds ? std::numeric_limits<size_t>::max() : kDefaultCases),
      progress);
  draws.RunAgain();
}

}  // namespace qverify
