#include "core/model.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <utility>

namespace qverify {

Case Layer::UsualCase() const {
  TensorList usual;
  for (size_t place = 0; place < inputs.size(); ++place) {
    const DType dtype = inputs[place].dtype.value();
    const Shape& shape = usual_shapes[place];
    // A scale that is computed must not be 0.
    if (IsFloat(dtype) && ElementCount(shape) == 1) {
      usual.push_back(Tensor::OfFloats(dtype, shape, {1}));
    } else {
      usual.emplace_back(dtype, shape, std::vector<std::byte>(ElementCount(shape) * Bytes(dtype)));
    }
  }
  return CaseOn(usual);
}

Shape Layer::ShapeOf(const OutputSpec& output) const {
  Shape shape = output.shape;
  if (has_one_spatial_axis) shape.erase(shape.end() - 2);
  return shape;
}

std::string Model::PlaceOf(const Layer& layer) const {
  return path.empty() ? layer.name : path + ": " + layer.name;
}

bool IsFixed(const std::optional<Shape>& pattern) {
  return pattern && std::ranges::all_of(*pattern, [](int64_t extent) { return extent >= 0; });
}

Shape FilledIn(Shape shape) {
  constexpr int64_t kUsualExtent = 16;
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    const bool is_batch = axis == 0 && shape.size() > 1;
    if (shape[axis] == kOpenExtent) shape[axis] = is_batch ? 1 : kUsualExtent;
  }
  return shape;
}

bool Meets(const Shape& shape, const Shape& pattern) {
  return std::ranges::equal(shape, pattern, [](int64_t extent, int64_t wanted) {
    return wanted == kOpenExtent || extent == wanted;
  });
}

std::string PatternText(const Shape& pattern) {
  std::vector<std::string> extents;
  extents.reserve(pattern.size());
  for (const int64_t extent : pattern)
    extents.push_back(extent == kOpenExtent ? "?" : std::to_string(extent));
  return fmt::format("[{}]", fmt::join(extents, ", "));
}

}  // namespace qverify
