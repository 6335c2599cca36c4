// What each place of a check is for. The cases come in sequences, which are sent in order, and
// never split among shards.

#pragma once

#include <cstddef>
#include <cstdint>

namespace qverify {

inline constexpr size_t kSequenceLength = 16;

struct Slot {
  enum class Kind : uint8_t {
    kOrdinary,
    kSibling,  // Of an earlier case of the same sequence.
    kPlannedSize,
    kStepsAtEdges,
    kBeyondALimit,  // A learned limit may be wrong.
  };

  Kind kind = Kind::kOrdinary;
  size_t ordinal = 0;  // How many places of its kind precede it in the check.
  size_t base = 0;     // For a sibling, the index of the case that it is made from.
};

Slot SlotAt(size_t index);

// Which entry of a plan of sizes a kPlannedSize slot gets. A default check has each entry once, and
// a shorter one a fair sample. It may be past the plan's end, for none.
size_t EntryOfPlan(size_t ordinal, size_t entries);

}  // namespace qverify
