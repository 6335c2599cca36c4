// A check in parts that separate machines can run, and that add up to the whole check's report.
#pragma once

#include <string>
#include <vector>

#include "core/report/report.h"

namespace qverify {

// One shard's cases of one operator.
struct CheckPart {
  std::string op;
  // It holds every case, so the other shards' parts are not needed. Causes are found from all the
  // failures together, which is why a shard that meets one runs the whole operator.
  bool is_whole = false;
  Report report;
};

// The parts that each shard made of one subject. Throws InputError if they do not correspond.
Report JoinParts(const std::vector<std::vector<CheckPart>>& shards);

// Gives a check's lists an order that does not depend on how its work was divided.
void PutInOrder(Report& report);

}  // namespace qverify
