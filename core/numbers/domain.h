// All the values of a type of at most 32 bits, numbered in ascending order. For a float type that
// is: the NaNs with a sign bit, -infinity, ..., -0, +0, ..., +infinity, and the other NaNs.

#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "core/dtype.h"
#include "core/numbers/stretch.h"
#include "core/tensor.h"

namespace qverify {

class Domain {
 public:
  explicit Domain(DType dtype) : dtype_(dtype) {}

  DType dtype() const { return dtype_; }
  int64_t size() const { return int64_t{1} << Bits(dtype_); }

  // As a Tensor stores it.
  uint32_t BitsAt(int64_t position) const;
  int64_t PositionOf(const Tensor& tensor, size_t index) const;

  // A tensor of that shape, each element of which is the value at `position`.
  Tensor Filled(const Shape& shape, int64_t position) const;
  std::string TextAt(int64_t position) const { return Filled({}, position).TextAt(0); }

  // Where each kind of value begins, and last size(). The kinds of a float type are NaN, infinite,
  // normal, subnormal and zero, for each sign. An integer type has one, and each code of a small
  // float is its own.
  std::vector<int64_t> KindBoundaries() const;

 private:
  DType dtype_;
};

}  // namespace qverify
