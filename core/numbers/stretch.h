// Sets of inputs, as runs of consecutive positions.

#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

namespace qverify {

// The positions from `begin` up to `end`.
struct Stretch {
  int64_t begin = 0;
  int64_t end = 0;

  int64_t size() const { return end - begin; }
  int64_t last() const { return end - 1; }
  bool empty() const { return end <= begin; }
  Stretch Within(Stretch other) const {
    return {std::max(begin, other.begin), std::min(end, other.end)};
  }
  auto operator<=>(const Stretch&) const = default;
};

// Appends one that begins no earlier than the last, and joins the two if they overlap or touch.
void Append(Stretch stretch, std::vector<Stretch>& stretches);

// Sorts them, and joins those that overlap or touch.
std::vector<Stretch> Joined(std::vector<Stretch> stretches);

// These take stretches that are in order and do not overlap, and keep every boundary between them.
int64_t SizeOf(const std::vector<Stretch>& stretches);
std::vector<Stretch> Clipped(const std::vector<Stretch>& stretches, Stretch window);
std::vector<Stretch> Without(const std::vector<Stretch>& stretches,
                             const std::vector<Stretch>& holes);

}  // namespace qverify
