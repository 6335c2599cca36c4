#include "properties/gate/sequence.h"

#include <algorithm>
#include <array>
#include <numeric>

#include "properties/gate/check.h"

namespace qverify {
namespace {

using enum Slot::Kind;

constexpr std::array<Slot::Kind, kSequenceLength> kSequence = {
    kOrdinary,     kSibling,     kOrdinary,    kPlannedSize, kOrdinary, kSibling,
    kStepsAtEdges, kOrdinary,    kPlannedSize, kOrdinary,    kSibling,  kSibling,
    kOrdinary,     kPlannedSize, kSibling,     kBeyondALimit};

// Three siblings follow their cases at once. The other two come after 3, and after 1 or 11 others.
size_t DistanceToBase(size_t sequence, size_t place) {
  if (place == 14) return sequence % 2 == 0 ? 2 : 12;
  return place == 11 ? 4 : 1;
}

size_t CountBefore(size_t place, Slot::Kind kind) {
  return std::count(kSequence.begin(), kSequence.begin() + static_cast<ptrdiff_t>(place), kind);
}

}  // namespace

Slot SlotAt(size_t index) {
  const size_t sequence = index / kSequenceLength;
  const size_t place = index % kSequenceLength;
  const Slot::Kind kind = kSequence[place];

  return {kind, sequence * CountBefore(kSequenceLength, kind) + CountBefore(place, kind),
          index - DistanceToBase(sequence, place)};
}

size_t EntryOfPlan(size_t ordinal, size_t entries) {
  const size_t period = std::max(
      entries, kDefaultCases / kSequenceLength * CountBefore(kSequenceLength, kPlannedSize));
  // Steps of period / the golden ratio spread most evenly, and reach every entry if they have no
  // factor in common with it.
  size_t step = period * 618 / 1000;
  while (std::gcd(step, period) != 1) ++step;
  return ordinal % period * step % period;
}

}  // namespace qverify
