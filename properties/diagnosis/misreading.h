// Hypotheses that the kernel computes the right thing from the wrong inputs.

#pragma once

#include <functional>
#include <string>
#include <vector>

#include "core/operations.h"
#include "properties/diagnosis/hypothesis.h"

namespace qverify::diagnosis {

// Turns an operation into what the kernel makes of it. Returns false where it does not apply.
using Misreader = std::function<bool(Operation&, const Observation&)>;

Hypothesis Misreading(std::string text, std::vector<Misreader> variants);

// A tensor of that shape, whose element i is element `source(i)` of `tensor`.
Tensor Rearranged(const Tensor& tensor, const Shape& shape,
                  const std::function<size_t(size_t)>& source);

}  // namespace qverify::diagnosis
