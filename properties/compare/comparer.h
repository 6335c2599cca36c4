// Runs the same cases on several implementations, and adds up how their outputs differ.

#pragma once

#include <cstddef>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "core/report/report.h"
#include "properties/diagnosis/findings.h"
#include "properties/gate/subject.h"
#include "properties/judge/trial.h"

namespace qverify::compare {

struct Settings {
  size_t jobs = 1;
  InvestigationLimits investigation;
  // Generated cases have extreme parameters too, whose errors would hide all others.
  bool is_generated = false;
};

// The subject's own profile for the operator, or else the trial's.
const ProfilePtr& ProfileOf(const Subject& side, const Trial& trial);

// Whether every side's profile defines all the outputs.
bool IsDefinedForAll(const std::vector<Subject>& sides, const Trial& trial);

// For the cases of one operator. Each side has one implementation.
class Comparer {
 public:
  Comparer(const std::vector<Subject>& sides, Settings settings, const std::string& op,
           const std::string& layer);

  // Runs trials 0 to count - 1. `make_trial` is called from several threads, and may return none.
  void Run(size_t count, const std::function<std::optional<Trial>(size_t)>& make_trial);

  void Skip(const std::string& reason);

  size_t compared() const { return report_.Cases().checked(); }

  // After many crashes or hangs, each of which is slow.
  bool HasGivenUp() const;

  // The cases that differed stay counted, but none becomes a counterexample.
  void ForgetCases() { separating_.clear(); }

  // Times `typical` if every side takes it, and else the largest case that they all took. Shrinks
  // the cases that differed, and adds everything to the report.
  void Finish(const std::optional<Trial>& typical, Report& report) &&;

 private:
  struct Answers {
    std::vector<Reply> replies;
    std::vector<RealError> errors;
  };

  Reply AskSide(size_t side, const Trial& trial) const;
  Answers AskAll(const Trial& trial) const;
  void Record(const Trial& trial, const Answers& answers);
  bool Time(const Trial& trial);
  Counterexample Shrunk(const Comparison::Pair& pair, const Trial& found) const;

  const std::vector<Subject>& sides_;
  Settings settings_;
  Comparison comparison_;
  Report report_;
  std::map<size_t, Trial> separating_;  // By pair, the smallest trial that did.
  std::optional<Trial> largest_;
  size_t restart_cost_ = 0;  // See CostOf().
};

}  // namespace qverify::compare
