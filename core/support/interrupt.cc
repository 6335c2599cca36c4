#include "core/support/interrupt.h"

#include <atomic>
#include <csignal>
#include <cstdint>
#include <ctime>
#include <initializer_list>

namespace qverify {
namespace {

std::atomic<int> caught = 0;
static_assert(std::atomic<int>::is_always_lock_free, "a signal handler writes it");

std::atomic<int64_t> first_caught_at = 0;
static_assert(std::atomic<int64_t>::is_always_lock_free, "a signal handler writes it");

// `timeout` and some shells send one request twice in quick succession.
constexpr int64_t kEchoMilliseconds = 1000;

// Unlike std::chrono's clocks, clock_gettime may be called from a signal handler.
int64_t Milliseconds() {
  timespec now{};
  clock_gettime(CLOCK_MONOTONIC, &now);
  return int64_t{now.tv_sec} * 1000 + now.tv_nsec / 1'000'000;
}

void Note(int signal) {
  int64_t first = 0;
  const int64_t now = Milliseconds();
  caught = signal;
  if (first_caught_at.compare_exchange_strong(first, now)) return;
  if (now - first < kEchoMilliseconds) return;
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

}  // namespace

void CatchInterrupts() {
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
    // Under nohup, a hangup is meant to change nothing.
    if (std::signal(signal, Note) == SIG_IGN && signal == SIGHUP) std::signal(signal, SIG_IGN);
  }
}

int InterruptSignal() { return caught; }

}  // namespace qverify
