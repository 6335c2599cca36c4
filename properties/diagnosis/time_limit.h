// Stops a diagnosis that is interrupted, takes too long or goes wrong, and keeps what it has so
// far.
#pragma once

#include <functional>
#include <optional>
#include <string>

namespace qverify::diagnosis {

// Calls `step`. Returns why that did not finish, or nothing if it did. Steps do not nest.
std::string Attempt(std::optional<double> seconds, const std::function<void()>& step);

// Whether there was a signal, or the time of this thread's step is up.
bool MustStop();

// If so, it ends the step. Outside a step it does nothing.
void StopIfDue();

}  // namespace qverify::diagnosis
