#pragma once

#include <cstddef>
#include <vector>

#include "core/case.h"
#include "reference/evaluation.h"

namespace qverify::reference {

// For each element of an elementwise case's first output, the first one that has the same data, the
// same parameters and the same arithmetic, and so the same result. Only those need working out.
std::vector<size_t> FirstAlike(const Case& input, const Evaluation& evaluation);

}  // namespace qverify::reference
