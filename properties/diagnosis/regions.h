// Where the wrong elements of some failures lie.

#pragma once

#include <string>
#include <vector>

#include "properties/diagnosis/hypothesis.h"

namespace qverify::diagnosis {

struct Whereabouts {
  std::vector<std::string> sentences;  // Each holds for every failure, and is unlikely by chance.
  bool is_positional = false;          // One of them is about places, not values.
};

Whereabouts Locate(Failures failures);

// Draws the wrong elements of whichever failure shows them best. Empty if none is of a fair size.
std::vector<std::string> Picture(Failures failures);

}  // namespace qverify::diagnosis
