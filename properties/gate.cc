#include "properties/gate.h"

#include <algorithm>
#include <atomic>
#include <future>
#include <optional>
#include <tuple>
#include <utility>

#include "core/operator.h"
#include "properties/counterexample.h"
#include "properties/diagnosis.h"

namespace qverify {
namespace {

constexpr size_t kMostFailures = 1000;

// Calls work(0) to work(count - 1) on up to `jobs` threads, and passes on any exception.
void ParallelFor(size_t count, size_t jobs, const std::function<void(size_t)>& work) {
  std::atomic<size_t> next = 0;
  const auto drain = [&] {
    for (size_t index = next++; index < count; index = next++) work(index);
  };
  std::vector<std::future<void>> workers;
  for (size_t job = 1; job < std::min(jobs, count); ++job) {
    workers.push_back(std::async(std::launch::async, drain));
  }
  drain();
  for (std::future<void>& worker : workers) worker.get();
}

void Widen(std::optional<ErrorSummary>& worst, const std::optional<ErrorSummary>& error) {
  if (!error) return;
  const ErrorSummary before = worst.value_or(ErrorSummary{});
  worst = {std::max(before.bound, error->bound), std::max(before.seen, error->seen)};
}

}  // namespace

Gate::Gate(const Implementations& implementations, size_t jobs)
    : implementations_(implementations), jobs_(jobs) {
  for (const auto& implementation : implementations) {
    report_.implementations.push_back({implementation->name(), {}});
  }
}

void Gate::Run(size_t count, const std::function<Trial(size_t)>& make_trial) {
  std::vector<std::optional<Trial>> trials(count);
  std::vector<TrialResult> results(count);
  ParallelFor(count, jobs_, [&](size_t index) {
    trials[index] = make_trial(index);
    results[index] = RunTrial(*trials[index], implementations_);
  });
  for (size_t index = 0; index < count; ++index) Record(*trials[index], results[index]);
}

void Gate::AddInvalid(const std::string& op, const std::string& where, bool refused) {
  const CaseVerdict verdict = refused ? CaseVerdict::kPassed : CaseVerdict::kFailed;
  Row(op, "").cases.Add(verdict);
  for (ImplementationRow& row : report_.implementations) row.cases.Add(verdict);
  if (refused || report_.failures.size() >= kMostFailures) return;
  report_.failures.push_back({where, op, "", {}, "the case is marked invalid, but was accepted"});
}

ResultRow& Gate::Row(const std::string& op, const std::string& profile) {
  const auto found = std::ranges::find_if(report_.results, [&](const ResultRow& row) {
    return row.op == op && row.profile == profile;
  });
  if (found != report_.results.end()) return *found;
  return report_.results.emplace_back(ResultRow{op, profile});
}

void Gate::Record(const Trial& trial, const TrialResult& result) {
  const Judgement& judgement = result.judgements[result.Deciding()];
  ResultRow& row = Row(trial.input.data().op, trial.profile->name);
  row.cases.Add(judgement.verdict);
  row.clampable += result.clampable;
  row.clamped += result.clamped;
  Widen(row.error, result.error);
  for (size_t i = 0; i < implementations_.size(); ++i) {
    report_.implementations[i].cases.Add(result.judgements[i].verdict);
  }
  report_.elements += judgement.elements;
  if (!result.defect.empty()) report_.defects.insert(result.defect);
  if (judgement.verdict == CaseVerdict::kSkipped) ++report_.skips[judgement.reason];
  if (judgement.verdict == CaseVerdict::kFailed) RecordFailure(trial, result);
}

// One fault shows in many cases, so only each operator's first failure becomes a counterexample.
void Gate::RecordFailure(const Trial& trial, const TrialResult& result) {
  const std::string& op = trial.input.data().op;
  const bool is_first = std::ranges::none_of(
      report_.counterexamples, [&](const Counterexample& known) { return known.failure.op == op; });
  if (!is_first && report_.failures.size() >= kMostFailures) return;

  const size_t deciding = result.Deciding();
  const Observation found = {trial.input, result.replies[deciding], *result.expectation,
                             result.judgements[deciding]};
  Failure failure = {trial.where, op, trial.profile->Spelling(), {}, DescribeFailure(found)};
  for (size_t i = 0; i < implementations_.size(); ++i) {
    if (result.judgements[i].verdict != CaseVerdict::kFailed) continue;
    failure.implementations.push_back(implementations_[i]->name());
  }
  if (report_.failures.size() < kMostFailures) report_.failures.push_back(failure);
  if (!is_first) return;
  const Implementation* culprit =
      implementations_.empty() ? nullptr : implementations_[deciding].get();
  report_.counterexamples.push_back(
      MakeCounterexample(std::move(failure), found, *trial.profile, culprit));
}

Report Gate::Finish() && {
  const auto place = [](const ResultRow& row) {
    return std::tuple(std::ranges::find(AllOperators(), row.op, &Operator::name), row.op,
                      row.profile);
  };
  std::ranges::sort(report_.results, {}, place);
  return std::move(report_);
}

}  // namespace qverify
