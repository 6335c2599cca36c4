#include "core/interrupt.h"

#include <atomic>
#include <csignal>

namespace qverify {
namespace {

std::atomic<int> caught = 0;
static_assert(std::atomic<int>::is_always_lock_free, "a signal handler writes it");

void Note(int signal) { caught = signal; }

}  // namespace

void CatchInterrupts() {
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
    // Under nohup, a hangup is meant to change nothing.
    if (std::signal(signal, Note) == SIG_IGN && signal == SIGHUP) std::signal(signal, SIG_IGN);
  }
}

int InterruptSignal() { return caught; }

}  // namespace qverify
