#include "core/formats/model/onnx_conv_geometry.h"

#include <fmt/format.h>

#include <algorithm>
#include <string>

#include "core/formats/model/readers.h"
#include "core/input_error.h"

namespace qverify::internal {
namespace {

// The attributes of the height or the width. A 1-D convolution has the default height.
struct Extent {
  int64_t kernel = 1;
  int64_t stride = 1;
  int64_t dilation = 1;
  int64_t begin = 0;
  int64_t end = 0;
  int64_t output_padding = 0;
  std::optional<int64_t> output;
  std::string auto_pad;
};

Extent ExtentOf(const OnnxNode& conv, const Shape& weights, size_t axis) {
  const size_t axes = weights.size() - 2;
  const auto entry = [&](std::string_view name, size_t count, size_t place, int64_t fallback) {
    const Shape values = conv.Ints(name, Shape(count, fallback));
    if (values.size() != count) throw InputError(name, fmt::format("needs {} values", count));
    if (!RangeOf(DType::kInt32).Contains(values[place])) throw InputError(name, "is too large");
    return values[place];
  };
  Extent extent = {.kernel = weights[2 + axis],
                   .stride = entry("strides", axes, axis, 1),
                   .dilation = entry("dilations", axes, axis, 1),
                   .begin = entry("pads", 2 * axes, axis, 0),
                   .end = entry("pads", 2 * axes, axes + axis, 0),
                   .output_padding = entry("output_padding", axes, axis, 0),
                   .auto_pad = std::string(conv.Text("auto_pad"))};
  // Some exporters put the batch and the channels in front.
  const size_t stated = conv.Ints("output_shape", {}).size();
  if (stated > 0)
    extent.output =
        entry("output_shape", std::max(stated, axes), std::max(stated, axes) - axes + axis, 0);
  if (extent.begin < 0 || extent.end < 0) throw NotCovered{"its padding is negative"};
  return extent;
}

// A stated size of the output overrides the pads. The odd pixel is cropped at the end only under
// SAME_UPPER. A size that the kernel does not reach adds to the end.
Extent ForInput(Extent extent, int64_t input) {
  if (!extent.output && !extent.auto_pad.starts_with("SAME")) return extent;
  const int64_t uncropped = (input - 1) * extent.stride + (extent.kernel - 1) * extent.dilation +
                            1 + extent.output_padding;
  const int64_t excess = uncropped - extent.output.value_or(input * extent.stride);
  const int64_t cropped = std::max<int64_t>(excess, 0);
  extent.begin = extent.auto_pad == "SAME_UPPER" ? cropped / 2 : cropped - cropped / 2;
  extent.end = cropped - extent.begin;
  if (extent.output) extent.output_padding += cropped - excess;
  return extent;
}

}  // namespace

void SetGeometry(const OnnxNode& conv, const Shape& weights, const CaseData& parameters,
                 Layer& layer) {
  const size_t rank = weights.size();
  const Extent height = rank == 4 ? ExtentOf(conv, weights, 0) : Extent();
  const Extent width = ExtentOf(conv, weights, rank - 3);
  layer.bind = [=](const Tensor& x) {
    if (x.rank() != rank) throw InputError(fmt::format("its input must have {} axes", rank));
    const Shape image = {x.shape()[0], x.shape()[1], rank == 4 ? x.shape()[2] : 1,
                         x.shape().back()};
    const Extent rows = ForInput(height, image[2]);
    const Extent columns = ForInput(width, image[3]);
    CaseData data = parameters;
    data.inputs["x"] = x.Reshaped(image);
    data.attrs["strides"] = Shape{rows.stride, columns.stride};
    data.attrs["dilation"] = Shape{rows.dilation, columns.dilation};
    data.attrs["padding"] = Shape{rows.begin, columns.begin, rows.end, columns.end};
    data.attrs["output_padding"] = Shape{rows.output_padding, columns.output_padding};
    return data;
  };

  std::optional<Shape>& pattern = layer.inputs.front().shape;
  if (!pattern || pattern->size() != rank) pattern = Shape(rank, kOpenExtent);
  if ((*pattern)[1] == kOpenExtent) (*pattern)[1] = weights[0];
  layer.usual_shape = FilledIn(*pattern);
  for (size_t axis = 2; axis < rank; ++axis) {
    const Extent& extent = axis + 1 == rank ? width : height;
    if ((*pattern)[axis] != kOpenExtent || !extent.output || extent.stride < 1) continue;
    layer.usual_shape[axis] = (*extent.output + extent.stride - 1) / extent.stride;
  }
}

}  // namespace qverify::internal
