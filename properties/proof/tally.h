// The counts of a proof. A domain is cut into slices, which are the unit of threads, shards and
// resuming, and whose counts simply add up.

#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "core/numbers/domain.h"
#include "core/report/proof.h"

namespace qverify::proof {

// The most ranges of wrong inputs that a report lists.
inline constexpr size_t kMostRanges = 1000;

// The slices of one shard, in order.
std::vector<Stretch> SlicesOf(const Domain& domain, Shard shard);

// A set of inputs, of which only the first ranges are kept.
struct Inputs {
  // They must be in order, and come after all that it holds.
  void Add(const std::vector<Stretch>& more);
  void Add(const Inputs& more);

  int64_t count = 0;
  std::vector<Stretch> ranges;
};

struct Tally {
  void Add(const Tally& later);

  size_t slices = 0;
  int64_t checked = 0;
  int64_t either = 0;
  int64_t declined = 0;
  std::array<Inputs, 2> wrong;  // As in Wrong.
};

}  // namespace qverify::proof
