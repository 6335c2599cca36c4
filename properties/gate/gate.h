#pragma once

#include <cstddef>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "core/report/report.h"
#include "properties/diagnosis/causes.h"
#include "properties/gate/coverage.h"
#include "properties/judge/trial.h"

namespace qverify {

struct GateSettings {
  size_t jobs = 1;
  std::vector<RequirementRow> requirements;
  InvestigationLimits investigation;
  // Whether to give up on an operator after many crashes or hangs, each of which is slow.
  bool may_give_up = false;
};

// Runs trials, and adds up their results in order. So a report is the same for any number of jobs.
class Gate {
 public:
  // Without implementations, it judges each trial's recorded reply.
  Gate(const Subject& subject, GateSettings settings);

  // Runs trials 0 to count - 1. `make_trial` is called from several threads, and may return none.
  // Returns the verdict of each, and for a failure or a skip its reason.
  std::vector<Judgement> Run(size_t count,
                             const std::function<std::optional<Trial>(size_t)>& make_trial);

  // Runs a trial outside the budget. It is counted only if it fails in a way that no other does.
  TrialResult Probe(const Trial& trial);

  // The crashes and hangs of a probe are not held against the run that follows it.
  void EndProbe(std::string_view op) { restart_costs_.find(op)->second = 0; }

  // For the report. Any later case that is taken in spite of it counts against it.
  void AddLimit(LimitRow limit) { report_.limits.push_back(std::move(limit)); }

  // Gives the implementations a case that is not valid, and so passes by being refused. Returns
  // false, and counts nothing, if it cannot reach them.
  bool RunInvalid(const CaseData& invalid, const std::string& spoilt, const Profile& profile,
                  const std::string& where, const std::string& name = "");

  // Counts a case that was not run. A skip has its `reason`, and so has a failure.
  void Count(const std::string& op, const std::string& profile, CaseVerdict verdict,
             const std::string& where, const std::string& reason, const std::string& name = "");

  bool GaveUpOn(std::string_view op) const;

  // Also if only a probe has.
  bool HasSeenFailure() const;
  // Whether a case was taken in spite of a learned limit.
  bool HasRefuted(std::string_view op, const Condition& limit) const;
  bool HasRefutedALimit() const;

  // Some small cases of an operator that passed.
  std::vector<Observation> Passes(std::string_view op) const;

  // Groups the failures by cause, and shrinks and diagnoses one of each.
  Report Finish() &&;

 private:
  struct Ledger {
    explicit Ledger(const Operator& op) : coverage(op) {}

    Coverage coverage;
    Findings findings;
    std::vector<Observation> passes;
    std::map<FailureKind, std::pair<Trial, TrialResult>> probe_failures;
  };

  Ledger& LedgerOf(const Operator& op);
  std::optional<std::vector<Reply>> AskUnlessStopped(const Trial& trial);
  void Record(const Trial& trial, TrialResult result);
  void RecordTraits(const Trial& trial, const TrialResult& result);
  void RecordFailure(const Trial& trial, TrialResult result);
  void RecordProbeFailures(Ledger& ledger);
  void Remember(const Trial& trial);
  void List(const Failure& failure);

  const Subject& subject_;
  GateSettings settings_;
  Report report_;
  Calls latest_calls_;                    // Of an outside implementation.
  std::map<std::string, size_t> listed_;  // Failures, by operator.
  std::map<const Operator*, Ledger> ledgers_;
  // Of the crashes and hangs of each operator. Only the thread whose turn it is to ask adds to it.
  std::map<std::string, size_t, std::less<>> restart_costs_;
};

}  // namespace qverify
