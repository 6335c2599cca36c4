// What the reference says about one input, and about a run of them.

#pragma once

#include <cstdint>
#include <string_view>

#include "core/numbers/domain.h"

namespace qverify::reference {

// Where the level lies against the range that clamps or masks it. NaN counts as below.
enum class Side : uint8_t { kBelow, kInside, kAbove };

struct Reading {
  uint64_t bits = 0;  // Of the output, even an undefined one. An integer is sign-extended.
  Side side = Side::kInside;
  bool wrapped = false;     // A sum wrapped around on the way.
  std::string_view broken;  // The condition that leaves it undefined, if one does.

  bool defined() const { return broken.empty(); }
  bool operator==(const Reading&) const = default;
};

struct Stair : Stretch {
  Reading reading;
  bool dense = false;  // The output varies within it; `reading` is that of its first input.
};

}  // namespace qverify::reference
