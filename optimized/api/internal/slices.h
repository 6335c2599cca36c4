// Walks over the slices of a tensor: the sets of elements that share their parameters.
#pragma once

#include <algorithm>
#include <cstddef>
#include <span>
#include <vector>

#include "optimized/api/scheme.h"

namespace qverify::api::internal {

// The elements of a tensor of any float type. Those of a float32 tensor are not copied.
class Float32s {
 public:
  explicit Float32s(const Tensor& tensor) : tensor_(tensor) {
    if (tensor.dtype() == DType::kFloat32) return;
    std::vector<float> widened(tensor.size());
    for (size_t i = 0; i < widened.size(); ++i) widened[i] = static_cast<float>(tensor.FloatAt(i));
    tensor_ = *MakeTensor(widened, tensor.shape());
  }

  std::span<const float> values() const {
    return {reinterpret_cast<const float*>(tensor_.bytes().data()), tensor_.size()};
  }

 private:
  Tensor tensor_;
};

// A shape seen as [outer, extent, inner] around one axis.
struct AxisSplit {
  AxisSplit(const Shape& shape, size_t axis) : extent(static_cast<size_t>(shape[axis])) {
    for (size_t i = 0; i < axis; ++i) outer *= static_cast<size_t>(shape[i]);
    for (size_t i = axis + 1; i < shape.size(); ++i) inner *= static_cast<size_t>(shape[i]);
  }

  bool operator==(const AxisSplit&) const = default;

  size_t outer = 1;
  size_t extent;
  size_t inner = 1;
};

// Neighbouring elements of one slice, or neighbouring slices of one element each.
struct Stretch {
  std::span<const float> values;
  size_t slice = 0;   // Of the first element.
  size_t stride = 0;  // From one element's slice to the next one's: 0 or 1.
};

// Calls `visit` with stretches that cover the tensor, and are as long as its layout allows.
template <class Visit>
void ForEachStretch(std::span<const float> values, const Shape& shape, const Scheme& scheme,
                    const Visit& visit) {
  if (scheme.sharing == Sharing::kTensor) return visit(Stretch{values});
  const auto [outer, extent, inner] = AxisSplit(shape, scheme.axis);
  const auto run = static_cast<size_t>(scheme.run);
  const size_t runs = (extent + run - 1) / run;
  const bool blocked = scheme.sharing == Sharing::kBlock;
  for (size_t row = 0; row < outer; ++row) {
    const std::span<const float> slab = values.subspan(row * extent * inner, extent * inner);
    const size_t first_run = blocked ? row * runs : 0;
    if (inner == 1 && run == 1) {
      visit(Stretch{slab, first_run, 1});
    } else if (blocked && inner > 1) {
      for (size_t i = 0; i < extent; ++i) {
        visit(Stretch{slab.subspan(i * inner, inner), (first_run + i / run) * inner, 1});
      }
    } else {
      for (size_t i = 0; i < extent; i += run) {
        const size_t length = std::min(run, extent - i) * inner;
        visit(Stretch{slab.subspan(i * inner, length), first_run + i / run, 0});
      }
    }
  }
}

}  // namespace qverify::api::internal
