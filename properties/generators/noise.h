// Pseudo-random tensors that are the same on every machine.
#pragma once

#include <cstdint>
#include <vector>

#include "core/tensor.h"

namespace qverify {

class Noise {
 public:
  explicit Noise(uint64_t seed = 1) : state_(seed) {}

  // The high half of a linear congruential generator, scaled to a range of under 2^32 values.
  int64_t Int(IntRange range) {
    state_ = state_ * 6364136223846793005U + 1442695040888963407U;
    const auto count = static_cast<uint64_t>(range.max - range.min + 1);
    return range.min + static_cast<int64_t>(((state_ >> 32) * count) >> 32);
  }

  double Real(double low, double high) {
    constexpr int64_t kSteps = 1 << 30;
    return low + (high - low) * static_cast<double>(Int({0, kSteps})) / kSteps;
  }

  Tensor Ints(DType dtype, const Shape& shape, IntRange range) {
    std::vector<int64_t> values(ElementCount(shape));
    for (int64_t& value : values) value = Int(range);
    return Tensor::OfInts(dtype, shape, values);
  }

  Tensor Floats(const Shape& shape, double low, double high) {
    return Floats(shape, [&] { return Real(low, high); });
  }

  template <class Draw>
  static Tensor Floats(const Shape& shape, const Draw& draw) {
    std::vector<double> values(ElementCount(shape));
    for (double& value : values) value = draw();
    return Tensor::OfFloats(DType::kFloat32, shape, values);
  }

 private:
  uint64_t state_;
};

}  // namespace qverify
