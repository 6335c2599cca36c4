// Times contenders in alternating rounds, so that a busy or throttled machine slows all alike.
#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <vector>

namespace qverify {

// Makes this many calls, and says how many seconds they took.
using Contender = std::function<double(int64_t calls)>;

// A contender in this process.
template <class Call>
Contender Local(const Call& call) {
  return [call](int64_t calls) {
    const auto start = std::chrono::steady_clock::now();
    for (int64_t i = 0; i < calls; ++i) call();
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  };
}

// The seconds of one call.
struct Timing {
  double spread() const { return median / fastest - 1; }

  double fastest = 0;
  double median = 0;
};

// Gives each contender `seconds`, and at least three rounds.
std::vector<Timing> TimeInterleaved(const std::vector<Contender>& contenders, double seconds);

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
