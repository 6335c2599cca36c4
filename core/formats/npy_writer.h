#pragma once

#include <string>

#include "core/tensor.h"

namespace qverify {

// The bytes of a .npy file of version 1. NumPy lacks some types, so integers under 8 bits are
// widened to 8, and bfloat16 and the small floats to float32.
std::string NpyBytes(const Tensor& tensor);

}  // namespace qverify
