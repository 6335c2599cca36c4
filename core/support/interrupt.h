// Ctrl-C asks a run to wind up, so that what it has found is saved.

#pragma once

namespace qverify {

// From now on, SIGINT, SIGTERM and SIGHUP are noted instead of ending the process. A further
// one, a second or more later, ends it at once: a kernel that loops for ever never winds up.
void CatchInterrupts();

// The signal that was caught, or 0.
int InterruptSignal();

inline bool Interrupted() { return InterruptSignal() != 0; }

}  // namespace qverify
