// What the faulty convolutions keep from one call to the next.

#pragma once

#include <cstdint>
#include <map>
#include <mutex>

#include "core/case.h"
#include "properties/faults/bug.h"

namespace qverify::faults {

class Caches {
 public:
  // The case's operation, with whatever is stale in place of its own inputs.
  Operation AsSeen(const Case& input, Bug bug);
  void Clear();

 private:
  std::mutex mutex_;
  std::map<uint64_t, TransposedConvOp> by_key_;
};

}  // namespace qverify::faults
