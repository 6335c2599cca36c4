// Draws a check's cases until each operator's quota has been judged.
#pragma once

#include <chrono>
#include <functional>
#include <optional>
#include <vector>

#include "properties/gate/check.h"
#include "properties/gate/gate.h"
#include "properties/gate/stream.h"

namespace qverify {

class Stopwatch {
 public:
  explicit Stopwatch(std::optional<double> limit) : limit_(limit) {}

  // Of the limit, or 0 if there is none.
  double ShareUsed() const {
    const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start_;
    return limit_ ? elapsed.count() / *limit_ : 0;
  }

 private:
  std::optional<double> limit_;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

// Whether a shard has met a failure, whose causes only all of the operator's cases can show.
bool NeedsWholeRun(const CheckPlan& plan, Shard shard, const Gate& gate);

// Gives the gate this shard's cases, and then another in the place of each that was not judged.
// `progress` gets the share of the first draws that is done.
void RunDraws(const CheckPlan& plan, Shard shard, const std::vector<Stream>& streams,
              const Stopwatch& stopwatch, Gate& gate, const std::function<void(double)>& progress);

}  // namespace qverify
