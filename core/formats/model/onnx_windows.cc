// The strides and the padding of convolutions and pools, which may depend on the shape of the
// input.

#include <fmt/format.h>

#include <algorithm>
#include <string>

#include "core/formats/model/moves.h"
#include "core/formats/model/onnx_layers.h"
#include "core/formats/model/readers.h"
#include "core/input_error.h"

namespace qverify::internal {
namespace {

// The attributes of the height or the width. A node with one spatial axis has the default height.
struct Extent {
  int64_t kernel = 1;
  int64_t stride = 1;
  int64_t dilation = 1;
  int64_t begin = 0;
  int64_t end = 0;
  int64_t output_padding = 0;
  std::optional<int64_t> output;
  std::string auto_pad;
  bool rounds_up = false;  // A pool may have a last window that is cut short.
};

Extent ExtentOf(const OnnxNode& conv, const Shape& kernel, size_t axis) {
  const size_t axes = kernel.size();
  const auto entry = [&](std::string_view name, size_t count, size_t place, int64_t fallback) {
    const Shape values = conv.Ints(name, Shape(count, fallback));
    if (values.size() != count) throw InputError(name, fmt::format("needs {} values", count));
    if (!RangeOf(DType::kInt32).Contains(values[place])) throw InputError(name, "is too large");
    return values[place];
  };
  Extent extent = {.kernel = kernel[axis],
                   .stride = entry("strides", axes, axis, 1),
                   .dilation = entry("dilations", axes, axis, 1),
                   .begin = entry("pads", 2 * axes, axis, 0),
                   .end = entry("pads", 2 * axes, axes + axis, 0),
                   .output_padding = entry("output_padding", axes, axis, 0),
                   .auto_pad = std::string(conv.Text("auto_pad")),
                   .rounds_up = conv.Int("ceil_mode", 0) != 0};
  if (extent.stride < 1 || !RangeOf(DType::kInt32).Contains(extent.kernel))
    throw InputError("a stride or a window is out of range");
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
Extent Cropped(Extent extent, int64_t input) {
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

// The odd pixel is padded at the end only under SAME_UPPER.
Extent WithPadding(Extent extent, int64_t input) {
  const int64_t span = (extent.kernel - 1) * extent.dilation + 1;
  if (extent.auto_pad.starts_with("SAME")) {
    const int64_t total = SamePadding(input, span, extent.stride);
    extent.begin = extent.auto_pad == "SAME_UPPER" ? total / 2 : total - total / 2;
    extent.end = total - extent.begin;
  }
  // Under ceil_mode, a last window that is cut short counts if it starts before the image ends.
  const int64_t reach = input + extent.begin + extent.end - span;
  const int64_t missing = extent.stride - reach % extent.stride;
  if (extent.rounds_up && missing < extent.stride && reach + missing < input + extent.begin)
    extent.end += missing;
  return extent;
}

void FitWindows(const Extent& height, const Extent& width, CaseData& data) {
  const Shape& image = data.inputs.at("x").shape();
  const bool is_transposed = data.op == "conv2d_transpose";
  const Extent rows = (is_transposed ? Cropped : WithPadding)(height, image[2]);
  const Extent columns = (is_transposed ? Cropped : WithPadding)(width, image[3]);
  data.attrs["strides"] = Shape{rows.stride, columns.stride};
  data.attrs["padding"] = Shape{rows.begin, columns.begin, rows.end, columns.end};
  data.attrs[data.inputs.contains("w") ? "dilation" : "window"] =
      data.inputs.contains("w") ? Shape{rows.dilation, columns.dilation}
                                : Shape{rows.kernel, columns.kernel};
  if (is_transposed)
    data.attrs["output_padding"] = Shape{rows.output_padding, columns.output_padding};
}

}  // namespace

void SetWindows(const OnnxNode& node, const Shape& kernel, CaseData fixed,
                std::vector<std::pair<std::string, Operand>> operands, int64_t channels,
                Layer& layer) {
  Operand& x = operands.front().second;
  const size_t rank = kernel.empty() ? x.shape().value_or(Shape(4)).size() : kernel.size() + 2;
  if (rank != 3 && rank != 4) throw NotCovered{"it has more than two spatial axes"};
  if (node.Int("channels_last", 0) != 0) throw NotCovered{"its channels come last"};
  const Extent height = kernel.size() == 2 ? ExtentOf(node, kernel, 0) : Extent();
  const Extent width = kernel.empty() ? Extent() : ExtentOf(node, kernel, kernel.size() - 1);
  if (!x.tensor.shape || x.tensor.shape->size() != rank) x.tensor.shape = Shape(rank, kOpenExtent);
  Shape& pattern = *x.tensor.shape;
  if (pattern[1] == kOpenExtent) pattern[1] = channels;

  layer.has_one_spatial_axis = rank == 3;
  SetCase(layer, std::move(fixed), operands, [=, is_global = kernel.empty()](CaseData& data) {
    Tensor& images = data.inputs.at("x");
    if (images.rank() != rank) throw InputError(fmt::format("its input must have {} axes", rank));
    if (rank == 3) images = Unsqueezed(images, {2});
    if (!is_global) return FitWindows(height, width, data);
    data.attrs["window"] = Shape{images.shape()[2], images.shape()[3]};
  });
  for (size_t axis = 2; axis < rank && !x.constant; ++axis) {
    const Extent& extent = axis + 1 == rank ? width : height;
    if (pattern[axis] != kOpenExtent) continue;
    int64_t& usual = layer.usual_shapes.front()[axis];
    if (extent.output) usual = (*extent.output + extent.stride - 1) / extent.stride;
  }
}

}  // namespace qverify::internal
