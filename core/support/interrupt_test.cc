#include "core/support/interrupt.h"

#include <gtest/gtest.h>

#include <chrono>
#include <csignal>
#include <cstdlib>
#include <thread>

namespace qverify {
namespace {

// Exits with the number of the signal that was noted.
[[noreturn]] void SignalTwice(std::chrono::milliseconds pause) {
  CatchInterrupts();
  std::raise(SIGTERM);
  std::this_thread::sleep_for(pause);
  std::raise(SIGTERM);
  std::_Exit(InterruptSignal());
}

TEST(CatchInterruptsDeathTest, AnEchoIsOnlyNoted) {
  EXPECT_EXIT(SignalTwice(std::chrono::milliseconds(0)), testing::ExitedWithCode(SIGTERM), "");
}

TEST(CatchInterruptsDeathTest, ALaterSignalEndsTheProcess) {
  EXPECT_EXIT(SignalTwice(std::chrono::milliseconds(1100)), testing::KilledBySignal(SIGTERM), "");
}

}  // namespace
}  // namespace qverify
