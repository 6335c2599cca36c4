// Divides a run's time evenly among its targets.
#pragma once

#include <chrono>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

namespace qverify::campaign {

struct Limits {
  std::optional<double> seconds;
  std::optional<size_t> executions;  // For each target.
  size_t jobs = 1;
};

struct Turn {
  std::string target;
  double seconds = 0;
  size_t executions = 0;
};

// What one turn did, or all of a run's turns at one target.
struct Effort {
  double seconds = 0;  // Those spent on its findings too.
  size_t executions = 0;
  size_t passed = 0;
  size_t crashes = 0;
  std::string obstacle;  // Why the target can be given no case.
};

// May be called from several threads.
class Schedule {
 public:
  Schedule(const std::vector<std::string>& targets, Limits limits);

  // Absent once there is nothing more for the caller to do.
  std::optional<Turn> Next();
  void Finish(const Turn& turn, const Effort& effort);

  Effort EffortOn(const std::string& target);
  double elapsed() const;

 private:
  struct Account {
    std::string target;
    Effort effort;
    double promised = 0;  // The seconds of its turns that are under way.
    size_t running = 0;
  };

  bool WantsMore(const Account& account) const;
  double SecondsFor(const Account& account, size_t rivals) const;

  Limits limits_;
  std::vector<Account> accounts_;
  std::mutex mutex_;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

}  // namespace qverify::campaign
