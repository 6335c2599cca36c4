#include "properties/generators/internal/tensor_edits.h"

#include <algorithm>
#include <numeric>

namespace qverify::generators {
namespace {

// How far apart neighbours along an axis lie.
size_t StrideOf(const Shape& shape, size_t axis) {
  return ElementCount(Shape(shape.begin() + static_cast<ptrdiff_t>(axis) + 1, shape.end()));
}

}  // namespace

std::vector<int64_t> Sequence(int64_t begin, int64_t end) {
  std::vector<int64_t> positions(static_cast<size_t>(end - begin));
  std::iota(positions.begin(), positions.end(), begin);
  return positions;
}

Tensor Gathered(const Tensor& tensor, size_t axis, const std::vector<int64_t>& positions) {
  Shape shape = tensor.shape();
  const auto extent = static_cast<size_t>(shape[axis]);
  const size_t stride = StrideOf(shape, axis);
  shape[axis] = static_cast<int64_t>(positions.size());
  std::vector<uint64_t> patterns(ElementCount(shape));
  for (size_t i = 0; i < patterns.size(); ++i) {
    const size_t outer = i / stride / positions.size();
    const auto along = static_cast<size_t>(positions[i / stride % positions.size()]);
    patterns[i] = tensor.BitsAt((outer * extent + along) * stride + i % stride);
  }
  return Tensor::OfBits(tensor.dtype(), shape, patterns);
}

Tensor Transposed(const Tensor& tensor, std::string_view from, std::string_view to) {
  Shape shape;
  std::vector<size_t> strides;
  for (const char letter : to) {
    shape.push_back(tensor.shape()[from.find(letter)]);
    strides.push_back(StrideOf(tensor.shape(), from.find(letter)));
  }
  std::vector<uint64_t> patterns(tensor.size());
  for (size_t i = 0; i < patterns.size(); ++i) {
    size_t source = 0;
    size_t rest = i;
    for (size_t axis = shape.size(); axis-- > 0;) {
      source += rest % static_cast<size_t>(shape[axis]) * strides[axis];
      rest /= static_cast<size_t>(shape[axis]);
    }
    patterns[i] = tensor.BitsAt(source);
  }
  return Tensor::OfBits(tensor.dtype(), shape, patterns);
}

Tensor ElementOf(const Tensor& tensor, size_t index) {
  if (tensor.rank() == 0) return tensor;
  return Tensor::OfBits(tensor.dtype(), {}, {tensor.BitsAt(index)});
}

Tensor Taken(const Tensor& tensor, const std::vector<size_t>& donors) {
  std::vector<uint64_t> patterns(donors.size());
  std::ranges::transform(donors, patterns.begin(), [&](size_t i) { return tensor.BitsAt(i); });
  return Tensor::OfBits(tensor.dtype(), tensor.shape(), patterns);
}

}  // namespace qverify::generators
