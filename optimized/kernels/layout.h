#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "optimized/kernels/status.h"

namespace qverify::kernels {

// How parameters, such as scales, spread over row-major data. The data is seen as
// [outer, extent, inner], with the axis in the middle.
//
// An operator takes each parameter as parameters() values, or as one value for all of the data.
class Layout {
 public:
  // No elements.
  Layout() = default;

  static Layout PerTensor(size_t elements);
  // One parameter for each index along `axis`.
  static Result<Layout> PerAxis(std::span<const int64_t> shape, size_t axis);
  // Parameters of the data's shape, but with one for each block along `axis`. The last block may
  // be short.
  static Result<Layout> PerBlock(std::span<const int64_t> shape, size_t axis, size_t block_size);

  size_t elements() const { return outer_ * extent_ * inner_; }
  size_t parameters() const { return block_size_ == 0 ? extent_ : outer_ * blocks() * inner_; }

  size_t outer() const { return outer_; }
  size_t extent() const { return extent_; }
  size_t inner() const { return inner_; }
  // Both are 0 unless the layout is per block.
  size_t block_size() const { return block_size_; }
  size_t blocks() const {
    return block_size_ == 0 || extent_ == 0 ? 0 : (extent_ - 1) / block_size_ + 1;
  }

 private:
  size_t outer_ = 1;
  size_t extent_ = 1;
  size_t inner_ = 0;
  size_t block_size_ = 0;
};

}  // namespace qverify::kernels
