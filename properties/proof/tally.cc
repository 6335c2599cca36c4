#include "properties/proof/tally.h"

#include <algorithm>

namespace qverify::proof {
namespace {

constexpr int64_t kMostSlices = 256;
constexpr int64_t kShortestSlice = 16;
// Joining the shards' ranges may make one of two wherever slices meet.
constexpr size_t kMostRangesKept = kMostRanges + kMostSlices;

// Once one is dropped, no later one touches the last that was kept.
void Keep(const std::vector<Stretch>& more, std::vector<Stretch>& ranges) {
  for (const Stretch& stretch : more) {
    if (ranges.size() == kMostRangesKept && ranges.back().end < stretch.begin) return;
    Append(stretch, ranges);
  }
}

}  // namespace

std::vector<Stretch> SlicesOf(const Domain& domain, Shard shard) {
  const int64_t length = std::max(domain.size() / kMostSlices, kShortestSlice);
  std::vector<Stretch> slices;
  for (int64_t begin = 0; begin < domain.size(); begin += length) {
    if (shard.Owns(begin / length))
      slices.push_back({begin, std::min(begin + length, domain.size())});
  }
  return slices;
}

void Inputs::Add(const std::vector<Stretch>& more) {
  count += SizeOf(more);
  Keep(more, ranges);
}

void Inputs::Add(const Inputs& more) {
  count += more.count;
  Keep(more.ranges, ranges);
}

void Tally::Add(const Tally& later) {
  slices += later.slices;
  checked += later.checked;
  either += later.either;
  declined += later.declined;
  for (size_t i = 0; i < wrong.size(); ++i) wrong[i].Add(later.wrong[i]);
}

}  // namespace qverify::proof
