#pragma once

#include <chrono>

#include "fuzz/target.h"
#include "tools/campaign/job.h"

namespace qverify::fuzz {

// Prints a line for the supervisor.
void Tell(const std::string& json);

// Takes standard output for Tell(), and sends all else that is printed to the log.
void RedirectOutput();

// Runs libFuzzer's inputs on a target, and keeps the supervisor informed.
class Session {
 public:
  // One that is not `fuzzing` ends at the first failure, and reports no progress.
  Session(campaign::Job job, Target target, bool fuzzing);

  // Whether the input may join the corpus. Ends the process once the job is done.
  bool Run(Bytes input);

  // The inputs before the first mutation are those of the corpus, which do not count as work.
  void NoteMutation() { is_past_corpus_ = true; }

  Form form() const { return target_.form; }

 private:
  using Clock = std::chrono::steady_clock;

  InputResult Try(Bytes input) const;
  void Count(CaseVerdict verdict);
  void Keep(Bytes input);
  void Report();

  campaign::Job job_;
  Target target_;
  bool fuzzing_;
  campaign::Progress progress_;
  size_t failures_ = 0;
  bool is_past_corpus_ = false;
  Clock::time_point start_ = Clock::now();
  Clock::time_point reported_ = start_;
};

}  // namespace qverify::fuzz
