// Draws a check's cases until each operator's quota has been judged.
#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "core/support/timing.h"
#include "properties/gate/check.h"
#include "properties/gate/gate.h"
#include "properties/gate/stream.h"

namespace qverify {

// Of the plan's time, or 0 if it has no limit.
inline double ShareOfTimeUsed(const CheckPlan& plan, const Stopwatch& stopwatch) {
  return plan.seconds ? stopwatch.seconds() / *plan.seconds : 0;
}

// Whether a shard has met a failure, whose causes only all of the operator's cases can show; or has
// refuted a learned limit, which changes the cases that follow.
bool NeedsWholeRun(const CheckPlan& plan, Shard shard, const Gate& gate);

// Gives the gate this shard's cases, and then another in the place of each that was not judged.
// `progress` gets the share of the first draws that is done.
void RunDraws(const CheckPlan& plan, Shard shard, const std::vector<Stream>& streams,
              const Stopwatch& stopwatch, Gate& gate, const std::function<void(double)>& progress);

}  // namespace qverify
