// The bounds of the operators that have no staircase.

#pragma once

#include "reference/bounds/bounds.h"

namespace qverify::reference {

// The worst error, and the worst difference from `other`. They are attained if the operator is
// tabular and its inputs can be listed, and otherwise derived from the arithmetic. Throws NoBounds.
void AddTableBounds(const Case& input, const Profile& profile, const Profile* other,
                    LayerBounds& layer);

}  // namespace qverify::reference
