// Runs qverify-fuzzer, and is the only part of `qverify fuzz` that knows libFuzzer's flags.
#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "tools/campaign/job.h"

namespace qverify::campaign {

// What the log of a run that failed says.
struct Mishap {
  std::string cause;  // With nothing that varies from run to run.
  std::string log;
  bool is_resource_limit = false;  // Time or memory, which a busy machine may have caused.
};

// Functions throw InputError.
class Worker {
 public:
  using Observer = std::function<void(const Progress& progress, size_t edges)>;

  // `place` becomes its folder. What an earlier worker left there stays.
  Worker(std::filesystem::path place, Job job);

  // Returns how the program ended, if that was before it was done. Inputs that reach something new
  // go to fresh(), and not into the corpus.
  std::string Fuzz(const std::filesystem::path& corpus, uint32_t seed,
                   const Observer& observe) const;

  // Puts into fresh() a few inputs that reach all that the corpus does. False if it was cut short.
  bool Merge(const std::filesystem::path& corpus) const;

  // Absent if the failed inputs end the program.
  std::optional<Examination> Examine() const;

  // Absent if the input passes, or if the run was interrupted.
  std::optional<Mishap> Rerun(const std::string& input) const;

  // Whether the last Rerun() checked nothing.
  bool Skipped() const;

  // A shorter input that fails too, or the same one.
  std::string Shorten(const std::string& input) const;

  std::optional<Mishap> LastMishap() const;
  std::filesystem::path fresh() const { return place_ / "fresh"; }
  std::filesystem::path failed() const { return place_ / kFailedInputs; }
  const Job& job() const { return job_; }

 private:
  std::vector<std::string> Command(const char* mode, std::vector<std::string> more) const;
  void Link(const std::filesystem::path& target, const char* name) const;
  std::string RunToEnd(const std::vector<std::string>& command, double seconds) const;
  std::string EndOfLog() const;
  double timeout() const;

  std::filesystem::path place_;
  Job job_;
};

}  // namespace qverify::campaign
