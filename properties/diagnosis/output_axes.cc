#include "properties/diagnosis/output_axes.h"

#include "properties/operator_properties.h"

namespace qverify::diagnosis {

OutputAxis Along(std::string_view name, const Shape& shape, size_t axis, OutputAxis::Drawn drawn) {
  const Shape later(shape.begin() + static_cast<ptrdiff_t>(axis) + 1, shape.end());
  return {name, shape[axis], ElementCount(later), drawn};
}

std::vector<OutputAxis> AxesOf(const Case& input) {
  using enum OutputAxis::Drawn;
  if (const auto own = PropertiesOf(input.op()).output_axes) return own(input);
  const Shape& output = input.outputs().front().shape;
  const Shape shape = output.empty() ? Shape{1} : output;
  const bool has_axis = input.placement().granularity != Granularity::kTensor;
  return {
      {"elements", static_cast<int64_t>(ElementCount(shape)), 1, kAsStrip},
      Along("elements of each row", shape, shape.size() - 1, kNot),
      has_axis ? Along("channels", shape, input.placement().axis, kNot) : OutputAxis{"channels"}};
}

std::vector<Landmark> LandmarksOf(const Case& input) {
  const auto own = PropertiesOf(input.op()).landmarks;
  return own != nullptr ? own(input) : std::vector<Landmark>();
}

}  // namespace qverify::diagnosis
