// Cases that differ from another in one thing. Kernels keep packed weights, multipliers and tables
// of pointers from call to call, and only such a pair shows that the key of a cache lacks that
// thing.

#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/case.h"
#include "core/guard.h"
#include "properties/generators/dice.h"

namespace qverify {

struct Change {
  enum class Kind : uint8_t {
    kNothing,
    kValues,  // Of the input `name`.
    kAttr,
    kBatch,   // The first extent of the data.
    kExtent,  // Any later one.
  };

  // For example "the values of w".
  std::string Text() const;

  Kind kind = Kind::kNothing;
  std::string_view name;
};

std::vector<Change> AllChangesOf(const Operator& op);

// Absent if no such case was found in the subset. Dice that give 0 make the least change.
std::optional<Case> Sibling(const Case& base, const Change& change, const Subset& subset,
                            Dice& dice);

// The one change that leads from one case to the other. Absent if it takes more.
std::optional<Change> OnlyChange(const Case& first, const Case& second);

}  // namespace qverify
