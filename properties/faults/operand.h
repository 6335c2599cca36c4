#pragma once

#include <array>
#include <string_view>
#include <vector>

#include "core/operators/window.h"

namespace qverify::faults {

// A tensor of rank 4, indexed in the order of `letters` whatever its layout.
class Operand {
 public:
  Operand(const Tensor& tensor, std::string_view layout, std::string_view letters)
      : values_(tensor.Ints()) {
    int64_t stride = 1;
    for (size_t axis = 4; axis-- > 0; stride *= tensor.shape()[axis]) {
      strides_[letters.find(layout[axis])] = stride;
    }
  }

  int64_t operator()(int64_t a, int64_t b, int64_t c, int64_t d) const {
    return values_[a * strides_[0] + b * strides_[1] + c * strides_[2] + d * strides_[3]];
  }

 private:
  std::vector<int64_t> values_;
  std::array<int64_t, 4> strides_{};
};

struct OutputPlace {
  int64_t image;
  int64_t channel;
  int64_t row;
  int64_t column;
};

// The output of an operator on images, from a function of each OutputPlace.
template <class Code>
Tensor ImagesOf(const Windows& op, DType dtype, int64_t channels, const Code& code) {
  const Shape shape = op.OutputShape(channels);
  std::vector<int64_t> y(ElementCount(shape));
  for (size_t i = 0; i < y.size(); ++i) {
    const std::vector<int64_t> at = Coordinates(shape, i);
    y[i] = code(op.out_layout == "NHWC" ? OutputPlace{at[0], at[3], at[1], at[2]}
                                        : OutputPlace{at[0], at[1], at[2], at[3]});
  }
  return Tensor::OfInts(dtype, shape, y);
}

}  // namespace qverify::faults
