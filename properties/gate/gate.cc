#include "properties/gate/gate.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "core/operator.h"
#include "core/support/interrupt.h"
#include "properties/gate/parallel.h"
#include "properties/generators/traits.h"

namespace qverify {
namespace {

constexpr size_t kMostFailures = 1000;
constexpr size_t kMostPassesKept = 48;
constexpr int64_t kSmallCaseBytes = 2048;

// What is kept of the calls before a failure, in case it needs one of them.
constexpr size_t kMostCallsKept = 32;
constexpr size_t kMostCostOfACallKept = 32;

// That of 50 crashes, or 10 hangs.
constexpr size_t kMostRestartCost = 1000;

}  // namespace

Gate::Gate(const Subject& subject, GateSettings settings)
    : subject_(subject), settings_(std::move(settings)) {
  for (const auto& implementation : subject.implementations) {
    report_.implementations.push_back(
        {implementation->name(), {}, implementation->introduction().version});
  }
  for (const Waiver& waiver : subject.waivers) {
    report_.waivers.push_back({waiver.where, waiver.op, waiver.reason});
  }
  report_.requirements = settings_.requirements;
  for (const Operator& op : AllOperators()) restart_costs_.emplace(op.name, 0);
}

Gate::Ledger& Gate::LedgerOf(const Operator& op) {
  return ledgers_.try_emplace(&op, op).first->second;
}

bool Gate::GaveUpOn(std::string_view op) const {
  return settings_.may_give_up && restart_costs_.find(op)->second >= kMostRestartCost;
}

bool Gate::HasSeenFailure() const {
  const auto probe_failed = [](const auto& entry) { return !entry.second.probe_failures.empty(); };
  return report_.Cases().failed > 0 || std::ranges::any_of(ledgers_, probe_failed);
}

bool Gate::HasRefuted(std::string_view op, const Condition& limit) const {
  return std::ranges::any_of(report_.limits, [&](const LimitRow& row) {
    return row.taken > 0 && row.op == op && row.refused == limit;
  });
}

bool Gate::HasRefutedALimit() const {
  return std::ranges::any_of(report_.limits, [](const LimitRow& row) { return row.taken > 0; });
}

void Gate::Remember(const Trial& trial) {
  if (!subject_.is_outside() || subject_.implementations.empty() ||
      CostOf(trial.input) > kMostCostOfACallKept)
    return;
  if (latest_calls_.size() == kMostCallsKept) latest_calls_.erase(latest_calls_.begin());
  latest_calls_.push_back(std::make_shared<PriorCall>(PriorCall{trial.input, trial.profile}));
}

std::vector<Observation> Gate::Passes(std::string_view op) const {
  const auto found = ledgers_.find(&OperatorNamed(op));
  return found == ledgers_.end() ? std::vector<Observation>() : found->second.passes;
}

std::optional<std::vector<Reply>> Gate::AskUnlessStopped(const Trial& trial) {
  const std::string& op = trial.input.data().op;
  if (GaveUpOn(op)) return std::nullopt;
  std::vector<Reply> replies = Replies(trial, subject_);
  // The signal may be what ended the implementation.
  if (Interrupted()) return std::nullopt;
  const size_t cost = CostOf(replies.front());
  // Giving up because of a known bug would leave the other cases unjudged.
  const auto excuses = [&](const Waiver& waiver) {
    return waiver.Excuses(replies.front()) && waiver.Matches(trial.input, Describe(trial.input));
  };
  if (subject_.is_outside() && cost > 1 && std::ranges::none_of(subject_.waivers, excuses))
    restart_costs_.at(op) += cost;
  return replies;
}

std::vector<Judgement> Gate::Run(size_t count,
                                 const std::function<std::optional<Trial>(size_t)>& make_trial) {
  std::vector<std::optional<Trial>> trials(count);
  std::vector<std::optional<TrialResult>> results(count);
  Turns turns;
  ParallelFor(count, settings_.jobs, [&](size_t index) {
    std::optional<Turns::Turn> turn;
    if (subject_.is_outside()) turn.emplace(turns, index);
    if (!Interrupted()) trials[index] = make_trial(index);
    if (!trials[index]) return;
    if (turn) turn->Wait();
    std::optional<std::vector<Reply>> replies = AskUnlessStopped(*trials[index]);
    turn.reset();
    if (replies) results[index] = JudgeTrial(*trials[index], std::move(*replies), subject_);
  });
  std::vector<Judgement> verdicts(count);
  for (size_t index = 0; index < count; ++index) {
    if (!results[index]) continue;
    verdicts[index] = {results[index]->judgement().verdict, results[index]->judgement().reason};
    Record(*trials[index], std::move(*results[index]));
    Remember(*trials[index]);
  }
  return verdicts;
}

TrialResult Gate::Probe(const Trial& trial) {
  std::optional<std::vector<Reply>> replies = AskUnlessStopped(trial);
  if (!replies) return {.judgements = {{CaseVerdict::kSkipped}}};
  TrialResult result = JudgeTrial(trial, std::move(*replies), subject_);
  if (result.judgement().verdict == CaseVerdict::kFailed) {
    const FailureKind kind = KindOfFailure(result.observation->reply);
    LedgerOf(trial.input.op()).probe_failures.try_emplace(kind, trial, result);
  }
  return result;
}

bool Gate::RunInvalid(const CaseData& invalid, const std::string& spoilt, const Profile& profile,
                      const std::string& where, const std::string& name) {
  if (subject_.implementations.empty()) return false;
  const Implementation& implementation = *subject_.implementations.front();
  const std::optional<Reply> reply = implementation.RunInvalid(invalid, profile);
  if (!reply || Interrupted()) return reply.has_value();
  const bool refused =
      reply->kind == Reply::Kind::kError || reply->kind == Reply::Kind::kUnsupported;
  const CaseVerdict verdict = refused ? CaseVerdict::kPassed : CaseVerdict::kFailed;
  report_.Row(invalid.op, "").cases.Add(verdict);
  report_.implementations.front().cases.Add(verdict);
  if (refused) return true;
  if (CostOf(*reply) > 1) restart_costs_.at(invalid.op) += CostOf(*reply);
  const Counterexample found = InvalidCounterexample(
      {where, invalid.op, profile.Spelling(), {implementation.name()}, {}, {}, name}, invalid,
      spoilt, *reply);
  List(found.failure);
  const bool is_known =
      std::ranges::any_of(report_.counterexamples, [&](const Counterexample& known) {
        return known.failure.op == invalid.op && known.failure.reason == found.failure.reason;
      });
  if (!is_known) report_.counterexamples.push_back(found);
  return true;
}

void Gate::Count(const std::string& op, const std::string& profile, CaseVerdict verdict,
                 const std::string& where, const std::string& reason, const std::string& name) {
  report_.Row(op, profile).cases.Add(verdict);
  for (ImplementationRow& row : report_.implementations) row.cases.Add(verdict);
  if (verdict == CaseVerdict::kSkipped) ++report_.skips[reason];
  if (verdict == CaseVerdict::kFailed)
    List({where, op, profile, {}, reason, FailureKind::kAcceptedInvalid, name});
}

void Gate::List(const Failure& failure) {
  if (++listed_[failure.op] <= kMostFailures) report_.failures.push_back(failure);
}

void Gate::Record(const Trial& trial, TrialResult result) {
  const Judgement& judgement = result.judgement();
  ResultRow row = {.error = result.error};
  row.cases.Add(judgement.verdict);
  if (result.observation) {
    row.clampable = result.observation->expectation.clampable;
    row.clamped = result.observation->expectation.clamped;
  }
  for (size_t i = 0; i < report_.implementations.size(); ++i) {
    report_.implementations[i].cases.Add(result.judgements[i].verdict);
    row.by_implementation[report_.implementations[i].name].Add(result.judgements[i].verdict);
  }
  report_.Row(trial.input.data().op, trial.profile->name) += row;
  report_.elements += judgement.elements;
  report_.AddDefects(result.defect);
  if (judgement.verdict == CaseVerdict::kSkipped) ++report_.skips[judgement.reason];
  RecordTraits(trial, result);
  if (judgement.verdict == CaseVerdict::kFailed) RecordFailure(trial, std::move(result));
}

void Gate::RecordTraits(const Trial& trial, const TrialResult& result) {
  const CaseVerdict verdict = result.judgement().verdict;
  Ledger& ledger = LedgerOf(trial.input.op());
  ledger.coverage.Add(result.traits, verdict);
  if (verdict == CaseVerdict::kSkipped) return;
  const bool is_excused = !result.judgement().excused.empty();
  for (RequirementRow& row : report_.requirements) {
    if (!is_excused && row.op == trial.input.data().op && Holds(row.when, result.traits))
      ++row.checked;
  }
  for (LimitRow& limit : report_.limits) {
    if (limit.op == trial.input.data().op && Holds(limit.refused, result.traits)) ++limit.taken;
  }
  for (size_t i = 0; i < subject_.waivers.size(); ++i) {
    const Waiver& waiver = subject_.waivers[i];
    if (waiver.Matches(trial.input, result.traits)) ++report_.waivers[i].matched;
    if (std::ranges::count(result.waived_by, &waiver) == 0) continue;
    ++report_.waivers[i].waived;
    if (waiver.is_for_known_bug() && is_excused) {
      report_.waivers[i].Excuse({trial.where,
                                 waiver.op,
                                 trial.profile->Spelling(),
                                 {},
                                 result.judgement().excused,
                                 KindOfFailure(result.observation->reply),
                                 trial.name});
    }
  }
  if (verdict == CaseVerdict::kFailed || is_excused) return;
  ledger.findings.AddPass(result.traits);
  const bool is_small = std::get<int64_t>(result.traits.at("bytes")) <= kSmallCaseBytes;
  if (ledger.passes.empty() || (is_small && ledger.passes.size() < kMostPassesKept)) {
    ledger.passes.push_back(*result.observation);
  }
}

void Gate::RecordFailure(const Trial& trial, TrialResult result) {
  Observation& seen = *result.observation;
  Failure failure = {trial.where, trial.input.data().op, trial.profile->Spelling(),
                     {},          DescribeFailure(seen), KindOfFailure(seen.reply),
                     trial.name};
  for (size_t i = 0; i < subject_.implementations.size(); ++i) {
    if (result.judgements[i].verdict != CaseVerdict::kFailed) continue;
    failure.implementations.push_back(subject_.implementations[i]->name());
  }
  List(failure);
  const Implementation* culprit =
      subject_.implementations.empty() ? nullptr : subject_.implementations[result.deciding].get();
  Findings& findings = LedgerOf(trial.input.op()).findings;
  if (findings.failures.empty() && settings_.investigation.announce)
    settings_.investigation.announce(AsCounterexample(failure, seen));
  findings.AddFailure({std::move(failure), std::move(seen), std::move(result.traits), culprit,
                       trial.earlier.empty() ? latest_calls_ : trial.earlier});
}

void Gate::RecordProbeFailures(Ledger& ledger) {
  for (auto& [kind, probe] : ledger.probe_failures) {
    const auto kind_of = [](const Finding& finding) { return finding.failure.kind; };
    if (std::ranges::count(ledger.findings.failures, kind, kind_of) > 0) continue;
    Record(probe.first, std::move(probe.second));
  }
}

Report Gate::Finish() && {
  for (auto& [op, ledger] : ledgers_) {
    RecordProbeFailures(ledger);
    std::ranges::copy(ledger.coverage.Rows(), std::back_inserter(report_.coverage));
    std::ranges::move(FindCauses(ledger.findings, subject_, settings_.investigation),
                      std::back_inserter(report_.counterexamples));
    if (GaveUpOn(op->name)) {
      report_.notes.push_back(
          fmt::format("The check of {} was cut short, since the implementation had to be started "
                      "again so often.",
                      op->name));
    }
  }
  report_.interrupted = Interrupted();
  return std::move(report_);
}

}  // namespace qverify
