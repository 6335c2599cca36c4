#include "reference/breakpoints/bisection.h"

#include "reference/steps.h"

namespace qverify::reference {
namespace {

struct Point {
  int64_t position = 0;
  Reading reading;
};

// The last of `stairs` holds `low`. Extends them up to `high`.
void Extend(const Point& low, const Point& high, const Reader& read, std::vector<Stair>& stairs) {
  if (low.reading == high.reading) {
    stairs.back().end = high.position + 1;
  } else if (low.position + 1 == high.position) {
    stairs.push_back({{high.position, high.position + 1}, high.reading});
  } else {
    const int64_t position = low.position + (high.position - low.position) / 2;
    const Point middle = {position, read(position)};
    Extend(low, middle, read, stairs);
    Extend(middle, high, read, stairs);
  }
}

// The furthest position from `from` towards `to` that reads the same. `to` itself does not.
int64_t EndOfRun(int64_t from, int64_t to, const Reader& read) {
  const Reading wanted = read(from);
  while (std::abs(to - from) > 1) {
    const int64_t middle = from + (to - from) / 2;
    (read(middle) == wanted ? from : to) = middle;
  }
  return from;
}

}  // namespace

Reading ReadingOf(uint64_t bits, const Steps& steps) {
  const Side outside = steps.is_above() ? Side::kAbove : Side::kBelow;
  return {.bits = bits,
          .side = steps.clamped().value_or(false) ? outside : Side::kInside,
          .wrapped = steps.wrapped(),
          .broken = steps.broken_condition()};
}

std::vector<Stair> Bisect(const std::vector<int64_t>& cuts, const Reader& read) {
  std::vector<Stair> stairs;
  for (size_t i = 1; i < cuts.size(); ++i) {
    if (cuts[i - 1] == cuts[i]) continue;
    const Point first = {cuts[i - 1], read(cuts[i - 1])};
    stairs.push_back({{first.position, first.position + 1}, first.reading});
    Extend(first, {cuts[i] - 1, read(cuts[i] - 1)}, read, stairs);
  }
  return stairs;
}

std::vector<Stair> BisectCoarsely(const std::vector<int64_t>& cuts, const Reader& read) {
  const auto without_bits = [&](int64_t position) {
    Reading reading = read(position);
    reading.bits = 0;
    return reading;
  };
  std::vector<Stair> stairs;
  for (const Stair& part : Bisect(cuts, without_bits)) {
    const Reading first = read(part.begin);
    const Reading last = read(part.last());
    if (first == last || !first.defined()) {
      stairs.push_back({part, first});
      continue;
    }
    const Stretch middle = {EndOfRun(part.begin, part.last(), read) + 1,
                            EndOfRun(part.last(), part.begin, read)};
    stairs.push_back({{part.begin, middle.begin}, first});
    if (!middle.empty()) stairs.push_back({middle, read(middle.begin), /*dense=*/true});
    stairs.push_back({{middle.end, part.end}, last});
  }
  return stairs;
}

}  // namespace qverify::reference
