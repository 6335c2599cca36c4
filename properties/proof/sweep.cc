#include "properties/proof/sweep.h"

#include <algorithm>
#include <atomic>
#include <map>
#include <mutex>

#include "core/support/interrupt.h"
#include "properties/gate/parallel.h"
#include "properties/proof/call.h"

namespace qverify::proof {
namespace {

// With more, each edge gets only the longest tensor and one other.
constexpr size_t kMostEdgesAtEveryLength = 2048;

struct SliceResult {
  Tally tally;
  std::optional<Mishap> mishap;
  std::string refusal;
};

class Worker {
 public:
  Worker(const SweepPlan& plan, const Implementation& implementation)
      : plan_(plan), sweep_(MakeCall(implementation, plan.sweep)) {
    tails_.reserve(plan.tails.size());
    for (const SweepPlan::Length& length : plan.tails)
      tails_.push_back(MakeCall(implementation, length));
  }

  double own_seconds() const { return sweep_.own_seconds(); }

  // Absent if it was interrupted.
  std::optional<SliceResult> Run(Stretch slice) {
    result_ = {};
    wrong_ = {};
    declined_ = {};
    const std::vector<Stretch> inputs = Clipped(plan_.inputs, slice);
    for (const Stretch& stretch : inputs) {
      RunEdges(stretch);
      RunAll(stretch);
    }
    if (Interrupted()) return std::nullopt;
    Count(inputs);
    return result_;
  }

 private:
  Call MakeCall(const Implementation& implementation, const SweepPlan::Length& length) const {
    return {implementation, plan_.function, plan_.profile, length.elements, length.allowance};
  }

  bool MustStop() const { return result_.mishap || Interrupted(); }

  void RunAll(Stretch inputs) {
    for (int64_t begin = inputs.begin; begin < inputs.end && !MustStop();
         begin += sweep_.length()) {
      Check(sweep_, inputs.Within({begin, begin + sweep_.length()}));
    }
  }

  void RunEdges(Stretch inputs) {
    const std::vector<int64_t>& edges = plan_.edges;
    const bool at_every_length = edges.size() <= kMostEdgesAtEveryLength;
    size_t edge = std::ranges::lower_bound(edges, inputs.begin) - edges.begin();
    for (; edge < edges.size() && edges[edge] < inputs.end; ++edge) {
      for (size_t k = 0; k < tails_.size() && !MustStop(); ++k) {
        if (!at_every_length && k + 1 != tails_.size() && k != edge / 2 % tails_.size()) continue;
        Check(tails_[k], {edges[edge], edges[edge] + 1});
      }
    }
  }

  void Check(Call& call, Stretch inputs) {
    std::optional<Reply> reply = call.Check(inputs, wrong_);
    if (!reply) return;
    if (reply->kind != Reply::Kind::kUnsupported) {
      result_.mishap = {*std::move(reply), inputs, call.length()};
      return;
    }
    declined_.push_back(inputs);
    if (result_.refusal.empty()) result_.refusal = reply->message;
  }

  void Count(const std::vector<Stretch>& inputs) {
    Tally& tally = result_.tally;
    for (size_t i = 0; i < wrong_.size(); ++i) tally.wrong[i].Add(Joined(std::move(wrong_[i])));
    if (result_.mishap) return;
    const std::vector<Stretch> checked = Without(inputs, Joined(std::move(declined_)));
    const Allowance& allowance = plan_.sweep.allowance;
    tally.slices = 1;
    tally.checked = SizeOf(checked);
    tally.declined = SizeOf(inputs) - tally.checked;
    for (const Stretch& stretch : checked) {
      tally.either +=
          SizeOf(Differences(*allowance.corrected.body, *allowance.as_framework.body, stretch));
    }
  }

  const SweepPlan& plan_;
  Call sweep_;
  std::vector<Call> tails_;

  // Of the slice that is running.
  SliceResult result_;
  Wrong wrong_;
  std::vector<Stretch> declined_;
};

// Hands out the slices, and adds up their results in order.
class Ledger {
 public:
  Ledger(size_t slices, const Tally& done, const std::function<void(const Tally&)>& progress)
      : slices_(slices), next_(done.slices), progress_(progress), total_{done} {}

  std::optional<size_t> Take() {
    const std::scoped_lock lock(mutex_);
    return next_ < slices_ ? std::optional(next_++) : std::nullopt;
  }

  void Stop() {
    const std::scoped_lock lock(mutex_);
    next_ = slices_;
  }

  void Enter(size_t slice, SliceResult result) {
    if (result.mishap) Stop();
    const std::scoped_lock lock(mutex_);
    waiting_.emplace(slice, std::move(result));
    while (!total_.mishap && waiting_.contains(total_.tally.slices)) {
      const SliceResult next = std::move(waiting_.extract(total_.tally.slices).mapped());
      total_.tally.Add(next.tally);
      total_.mishap = next.mishap;
      if (total_.refusal.empty()) total_.refusal = next.refusal;
      if (!next.mishap) progress_(total_.tally);
    }
  }

  const SweepResult& total() const { return total_; }

 private:
  std::mutex mutex_;
  size_t slices_;
  size_t next_;
  const std::function<void(const Tally&)>& progress_;
  std::map<size_t, SliceResult> waiting_;
  SweepResult total_;
};

// Gives the implementation's own seconds.
double Work(const SweepPlan& plan, const Implementation& implementation, Ledger& ledger) try {
  Worker worker(plan, implementation);
  while (const std::optional<size_t> slice = ledger.Take()) {
    std::optional<SliceResult> result = worker.Run(plan.slices[*slice]);
    if (!result) break;
    ledger.Enter(*slice, *std::move(result));
  }
  return worker.own_seconds();
} catch (...) {
  ledger.Stop();
  throw;
}

}  // namespace

SweepResult Sweep(const SweepPlan& plan, const Tally& done, size_t jobs,
                  const std::function<void(const Tally&)>& progress) {
  jobs = std::clamp<size_t>(plan.slices.size() - done.slices, 1, jobs);
  std::vector<std::unique_ptr<Implementation>> twins;
  while (plan.implementation.is_outside() && twins.size() + 1 < jobs) {
    std::unique_ptr<Implementation> twin = plan.implementation.Twin();
    if (!twin) jobs = twins.size() + 1;
    if (twin) twins.push_back(std::move(twin));
  }

  Ledger ledger(plan.slices.size(), done, progress);
  std::vector<double> own_seconds(jobs);
  ParallelFor(jobs, jobs, [&](size_t job) {
    own_seconds[job] = Work(plan, job < twins.size() ? *twins[job] : plan.implementation, ledger);
  });
  SweepResult result = ledger.total();
  result.threads = jobs;
  result.own_seconds = own_seconds.front();
  return result;
}

}  // namespace qverify::proof
