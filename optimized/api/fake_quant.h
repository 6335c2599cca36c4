// TensorFlow's FakeQuantWithMinMaxArgs and its gradient, for float32.
#pragma once

#include <cstdint>

#include "optimized/api/basics.h"
#include "optimized/api/device.h"

namespace qverify::api {

struct FakeQuantOptions {
  float min = -6;
  float max = 6;
  int64_t num_bits = 8;       // From 2 to 16.
  bool narrow_range = false;  // Leaves out the lowest level.
};

Result<Tensor> FakeQuantWithMinMaxArgs(const Tensor& x, const FakeQuantOptions& options = {},
                                       const Device& device = {});

// gradients * (min <= x <= max), once both bounds are nudged so that 0 is a level.
Result<Tensor> FakeQuantWithMinMaxArgsGradient(const Tensor& gradients, const Tensor& x,
                                               const FakeQuantOptions& options = {},
                                               const Device& device = {});

}  // namespace qverify::api
