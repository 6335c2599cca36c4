// Times contenders in alternating rounds, so that a busy or throttled machine slows all alike.
#pragma once

#include <chrono>
#include <cmath>
#include <cstdint>
#include <functional>
#include <vector>

namespace qverify {

class Stopwatch {
 public:
  // Since it was made.
  double seconds() const { return std::chrono::duration<double>(Clock::now() - start_).count(); }

 private:
  using Clock = std::chrono::steady_clock;
  Clock::time_point start_ = Clock::now();
};

// Makes this many calls, and says how many seconds they took.
using Contender = std::function<double(int64_t calls)>;

// A contender in this process.
template <class Call>
Contender Local(const Call& call) {
  return [call](int64_t calls) {
    const Stopwatch watch;
    for (int64_t i = 0; i < calls; ++i) call();
    return watch.seconds();
  };
}

// The seconds of one call.
struct Timing {
  double spread() const { return median / fastest - 1; }

  double fastest = 0;
  double median = 0;
};

// Gives each contender `seconds` by its own count, and at least three rounds. But once
// `most_seconds` have passed on the clock, one round of any length has to do.
std::vector<Timing> TimeInterleaved(const std::vector<Contender>& contenders, double seconds,
                                    double most_seconds = HUGE_VAL);

// While it lives, this thread and the programs that it starts stay on one core. The cores of a
// shared machine are not equally busy.
class OneCore {
 public:
  OneCore();
  OneCore(const OneCore&) = delete;
  OneCore& operator=(const OneCore&) = delete;
  ~OneCore();

 private:
  std::function<void()> release_;
};

}  // namespace qverify
