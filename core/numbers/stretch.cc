#include "core/numbers/stretch.h"

namespace qverify {

void Append(Stretch stretch, std::vector<Stretch>& stretches) {
  if (stretch.empty()) return;
  if (stretches.empty() || stretches.back().end < stretch.begin) stretches.push_back(stretch);
  stretches.back().end = std::max(stretches.back().end, stretch.end);
}

std::vector<Stretch> Joined(std::vector<Stretch> stretches) {
  std::ranges::sort(stretches);
  std::vector<Stretch> joined;
  for (const Stretch& stretch : stretches) Append(stretch, joined);
  return joined;
}

int64_t SizeOf(const std::vector<Stretch>& stretches) {
  int64_t size = 0;
  for (const Stretch& stretch : stretches) size += stretch.size();
  return size;
}

std::vector<Stretch> Clipped(const std::vector<Stretch>& stretches, Stretch window) {
  std::vector<Stretch> clipped;
  for (const Stretch& stretch : stretches) {
    if (!stretch.Within(window).empty()) clipped.push_back(stretch.Within(window));
  }
  return clipped;
}

std::vector<Stretch> Without(const std::vector<Stretch>& stretches,
                             const std::vector<Stretch>& holes) {
  std::vector<Stretch> rest;
  for (Stretch stretch : stretches) {
    for (const Stretch& hole : Clipped(holes, stretch)) {
      if (stretch.begin < hole.begin) rest.push_back({stretch.begin, hole.begin});
      stretch.begin = hole.end;
    }
    if (!stretch.empty()) rest.push_back(stretch);
  }
  return rest;
}

}  // namespace qverify
