#include "reference/parameters.h"

#include <algorithm>

#include "reference/rounding.h"

namespace qverify::reference {

ParameterMap::ParameterMap(const Shape& data, const Placement& placement) {
  if (placement.granularity == Granularity::kTensor) {
    inner_ = ElementCount(data);
    return;
  }
  for (size_t axis = 0; axis < data.size(); ++axis) {
    if (axis < placement.axis) outer_ *= static_cast<size_t>(data[axis]);
    if (axis > placement.axis) inner_ *= static_cast<size_t>(data[axis]);
  }
  entries_ = extent_ = static_cast<size_t>(data[placement.axis]);
  if (placement.granularity == Granularity::kBlock) {
    block_size_ = static_cast<size_t>(placement.block_size);
    blocks_ = (extent_ + block_size_ - 1) / block_size_;
    entries_ = outer_ * blocks_ * inner_;
  }
}

size_t ParameterMap::EntryOf(size_t index) const {
  const size_t along = index / inner_ % extent_;
  if (block_size_ == 0) return along;
  const size_t before = index / inner_ / extent_;
  return (before * blocks_ + along / block_size_) * inner_ + index % inner_;
}

std::vector<size_t> ParameterMap::ElementsOf(size_t entry) const {
  std::vector<size_t> elements;
  if (block_size_ > 0) {
    const size_t before = entry / inner_ / blocks_;
    const size_t first = entry / inner_ % blocks_ * block_size_;
    for (size_t along = first; along < std::min(first + block_size_, extent_); ++along)
      elements.push_back((before * extent_ + along) * inner_ + entry % inner_);
    return elements;
  }
  for (size_t before = 0; before < outer_; ++before) {
    for (size_t after = 0; after < inner_; ++after) {
      elements.push_back((before * extent_ + entry) * inner_ + after);
    }
  }
  return elements;
}

Real Parameter(const Tensor& parameter, size_t entry) {
  return ValueAt(parameter, parameter.rank() == 0 ? 0 : entry);
}

}  // namespace qverify::reference
