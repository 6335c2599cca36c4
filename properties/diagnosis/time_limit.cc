#include "properties/diagnosis/time_limit.h"

#include <chrono>
#include <exception>
#include <limits>
#include <stdexcept>

#include "core/support/interrupt.h"

namespace qverify::diagnosis {
namespace {

// In seconds of the steady clock. Absent outside a step.
thread_local std::optional<double> end_of_step;

double SecondsNow() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

}  // namespace

std::string Attempt(std::optional<double> seconds, const std::function<void()>& step) {
  std::string obstacle;
  end_of_step = SecondsNow() + seconds.value_or(std::numeric_limits<double>::infinity());
  try {
    step();
  } catch (const std::exception& error) {
    obstacle = error.what();
  }
  end_of_step.reset();
  return obstacle;
}

bool MustStop() { return Interrupted() || (end_of_step && SecondsNow() >= *end_of_step); }

void StopIfDue() {
  if (!end_of_step || !MustStop()) return;
  throw std::runtime_error(Interrupted() ? "the run was interrupted"
                                         : "its time ran out (--shrink-calls lifts that limit)");
}

}  // namespace qverify::diagnosis
