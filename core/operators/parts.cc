#include "core/operators/parts.h"
#include <algorithm>

namespace qverify {

Shape ParameterShape(const Shape& data, const Placement& placement) {
  const int64_t extent = data[placement.axis];
  if (placement.granularity == Granularity::kAxis) return {extent};
  Shape blocks = data;
  blocks[placement.axis] = (extent + placement.block_size - 1) / placement.block_size;
  return blocks;
}

Members& Members::With(Rescaling& own) {
  rescaling = &own;
  inputs["output_zero_point"] = &own.output_zero_point;
  if (auto* scales = std::get_if<ScaleRatio>(&own.ratio)) {
    inputs.insert({{"input_scale", &scales->input},
                   {"kernel_scale", &scales->kernel},
                   {"output_scale", &scales->output}});
  } else {
    auto& fixed = std::get<FixedPointRatio>(own.ratio);
    inputs.insert({{"multiplier", &fixed.multiplier}, {"shift", &fixed.shift}});
  }
  return *this;
}

Members& Members::With(std::string_view input, std::optional<Tensor>& own) {
  if (own) inputs[input] = &*own;
  return *this;
}

Tensor* Members::Find(std::string_view input) const {
  const auto found = inputs.find(input);
  return found == inputs.end() ? nullptr : found->second;
}

std::optional<Shape> Broadcast(const Shape& a, const Shape& b) {
  Shape shape(std::max(a.size(), b.size()), 1);
  std::ranges::copy_backward(a, shape.end());
  auto extent = shape.rbegin();
  for (auto other = b.rbegin(); other != b.rend(); ++other, ++extent) {
    if (*extent == 1) *extent = *other;
    if (*other != 1 && *other != *extent) return std::nullopt;
  }
  return shape;
}

size_t BroadcastSource(const Shape& own, const Shape& whole, size_t index) {
  size_t found = 0;
  size_t step = 1;
  for (auto extent = own.rbegin(), stretched = whole.rbegin(); extent != own.rend();
       ++extent, ++stretched) {
    found += index % *extent * step;
    step *= *extent;
    index /= *stretched;
  }
  return found;
}

}  // namespace qverify
