#include "optimized/kernels/layout.h"

#include <algorithm>
#include <limits>

namespace qverify::kernels {

Layout Layout::PerTensor(size_t elements) {
  Layout layout;
  layout.inner_ = elements;
  return layout;
}

Result<Layout> Layout::PerAxis(std::span<const int64_t> shape, size_t axis) {
  if (axis >= shape.size()) return Status::Invalid("the axis must be less than the rank");
  const int64_t smallest = *std::min_element(shape.begin(), shape.end());
  if (smallest < 0) return Status::Invalid("the shape has a negative extent");

  Layout layout;
  layout.extent_ = static_cast<size_t>(shape[axis]);
  if (smallest == 0) return layout;

  // The size in bytes must fit too, for the widest type.
  uint64_t room = std::numeric_limits<size_t>::max() / sizeof(int64_t);
  layout.inner_ = 1;
  for (size_t i = 0; i < shape.size(); ++i) {
    room /= static_cast<uint64_t>(shape[i]);
    if (room == 0) return Status::Invalid("the shape has too many elements");
    if (i < axis) layout.outer_ *= static_cast<size_t>(shape[i]);
    if (i > axis) layout.inner_ *= static_cast<size_t>(shape[i]);
  }
  return layout;
}

Result<Layout> Layout::PerBlock(std::span<const int64_t> shape, size_t axis, size_t block_size) {
  if (block_size == 0) return Status::Invalid("the block size must be positive");
  Result<Layout> layout = PerAxis(shape, axis);
  if (layout.ok()) layout->block_size_ = block_size;
  return layout;
}

}  // namespace qverify::kernels
