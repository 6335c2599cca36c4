// Whether two tensors are the same but for rounding, and if not, whether they have anything in
// common.

#pragma once

#include <cstddef>

#include "core/tensor.h"

namespace qverify::model {

// Adds up how far values lie from those that were expected.
class Nearness {
 public:
  explicit Nearness(DType dtype) : dtype_(dtype) {}

  void Add(double expected, double got);

  // On average within one code, or for real data within 1/64 of their size.
  bool IsNear() const;

 private:
  DType dtype_;
  size_t count_ = 0;
  double distance_ = 0;
  double size_ = 0;
};

// Both need tensors of one type and shape.
bool AreNear(const Tensor& expected, const Tensor& got);
// False too where the tensors are too small or too uniform to say.
bool AreUnrelated(const Tensor& expected, const Tensor& got);

}  // namespace qverify::model
