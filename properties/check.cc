#include "properties/check.h"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <limits>
#include <utility>

#include "core/operator.h"
#include "properties/gate.h"
#include "properties/generators/generate.h"

namespace qverify {
namespace {

struct Stream {
  const Operator* op;
  std::vector<ProfilePtr> profiles;

  Trial TrialAt(uint64_t seed, size_t index) const {
    const ProfilePtr& profile = profiles[index % profiles.size()];
    return {Generate(*op, *profile, seed, index), profile,
            fmt::format("seed {}, case {}", seed, index)};
  }
};

std::vector<ProfilePtr> ProfilesFor(const Operator& op, const CheckPlan& plan) {
  if (plan.profile) return {plan.profile};
  std::vector<ProfilePtr> profiles = BuiltinProfiles();
  std::erase_if(profiles, [&](const ProfilePtr& profile) {
    return std::ranges::count(profile->rules, op.name, &Rule::op) == 0;
  });
  return profiles;
}

std::vector<Stream> Streams(const CheckPlan& plan) {
  for (const std::string& name : plan.ops) OperatorNamed(name);
  std::vector<Stream> streams;
  for (const Operator& op : AllOperators()) {
    // An operator that was asked for runs even if the profile lacks it, so the report says so.
    const bool wanted = plan.ops.empty() ? !plan.profile || !plan.profile->RulesFor(op.name).empty()
                                         : std::ranges::count(plan.ops, op.name) > 0;
    if (wanted) streams.push_back({&op, ProfilesFor(op, plan)});
  }
  return streams;
}

}  // namespace

Report Check(const CheckPlan& plan, const Implementations& implementations,
             const std::function<void(double)>& progress) {
  using Clock = std::chrono::steady_clock;
  const Clock::time_point start = Clock::now();
  const std::vector<Stream> streams = Streams(plan);
  const size_t cases =
      plan.cases.value_or(plan.seconds ? std::numeric_limits<size_t>::max() : kDefaultCases);

  // The operators take turns, so that a time limit cuts them all short alike.
  const size_t round = 32 * plan.jobs;
  Gate gate(implementations, plan.jobs);
  for (size_t first = 0; first < cases && !streams.empty(); first += round) {
    const size_t count = std::min(round, cases - first);
    gate.Run(count * streams.size(), [&](size_t i) {
      return streams[i % streams.size()].TrialAt(plan.seed, first + i / streams.size());
    });
    double done = static_cast<double>(first + count) / static_cast<double>(cases);
    const std::chrono::duration<double> elapsed = Clock::now() - start;
    if (plan.seconds) done = std::max(done, elapsed.count() / *plan.seconds);
    if (progress) progress(std::min(done, 1.0));
    if (done >= 1) break;
  }
  Report report = std::move(gate).Finish();
  report.command = "check";
  report.seed = plan.seed;
  report.required_ops = plan.ops;
  return report;
}

}  // namespace qverify
