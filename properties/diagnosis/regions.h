// Where the wrong elements of some failures lie.

#ifndef QVERIFY_PROPERTIES_DIAGNOSIS_REGIONS_H_
#define QVERIFY_PROPERTIES_DIAGNOSIS_REGIONS_H_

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

#endif  // QVERIFY_PROPERTIES_DIAGNOSIS_REGIONS_H_
