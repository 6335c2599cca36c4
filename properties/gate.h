#ifndef QVERIFY_PROPERTIES_GATE_H_
#define QVERIFY_PROPERTIES_GATE_H_

#include <cstddef>
#include <functional>
#include <string>

#include "core/report.h"
#include "properties/trial.h"

namespace qverify {

// Runs trials, and adds up their results in order. So a report is the same for any number of jobs.
class Gate {
 public:
  // Without implementations, it judges each trial's recorded outputs.
  Gate(const Implementations& implementations, size_t jobs);

  // Runs trials 0 to count - 1. `make_trial` is called from several threads.
  void Run(size_t count, const std::function<Trial(size_t)>& make_trial);

  // Counts a case that is marked invalid, and so passes by being refused.
  void AddInvalid(const std::string& op, const std::string& where, bool refused);

  // Its rows are in the order of the operators, then of the profiles' names.
  Report Finish() &&;

 private:
  void Record(const Trial& trial, const TrialResult& result);
  void RecordFailure(const Trial& trial, const TrialResult& result);
  ResultRow& Row(const std::string& op, const std::string& profile);

  const Implementations& implementations_;
  size_t jobs_;
  Report report_;
};

}  // namespace qverify

#endif  // QVERIFY_PROPERTIES_GATE_H_
