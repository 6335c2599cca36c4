#include "core/operators/window.h"

#include <fmt/format.h>

#include "core/operators/validator.h"

namespace qverify {
namespace {

int64_t Spread(const ConvExtent& extent, int64_t strided, int64_t tap, int64_t positions) {
  const int64_t position = strided * extent.stride + tap * extent.dilation - extent.pad_begin;
  return 0 <= position && position < positions ? position : -1;
}

int64_t Strided(const ConvExtent& extent, int64_t spread, int64_t tap, int64_t positions) {
  const int64_t start = spread + extent.pad_begin - tap * extent.dilation;
  const bool hits = start >= 0 && start % extent.stride == 0 && start / extent.stride < positions;
  return hits ? start / extent.stride : -1;
}

}  // namespace

int64_t ConvExtent::Landing(int64_t from_input, int64_t tap) const {
  return (is_forward ? Strided : Spread)(*this, from_input, tap, output);
}

int64_t ConvExtent::Source(int64_t of_output, int64_t tap) const {
  return (is_forward ? Spread : Strided)(*this, of_output, tap, input);
}

std::array<int64_t, 4> Windows::PlaceOf(size_t index, int64_t channels) const {
  const std::array<int64_t, 4> extents = {batch, channels, height.output, width.output};
  std::array<int64_t, 4> at{};
  for (size_t axis = 4; axis-- > 0;) {
    const size_t named = std::string_view("NCHW").find(out_layout[axis]);
    at[named] = static_cast<int64_t>(index % extents[named]);
    index /= extents[named];
  }
  return at;
}

Shape Windows::OutputShape(int64_t channels) const {
  if (out_layout == "NCHW") return {batch, channels, height.output, width.output};
  return {batch, height.output, width.output, channels};
}

const Tensor& ReadImages(const Validator& in, std::string_view name) {
  const Tensor& images = in.CodesInput(name);
  if (images.rank() != 4 || images.size() == 0)
    BadInput(name, fmt::format("needs 4 positive extents, not {}", ShapeText(images.shape())));
  return images;
}

void ReadImageSizes(Validator& in, Windows& windows) {
  const Shape& shape = ReadImages(in, "x").shape();
  windows.data_layout = windows.out_layout = in.Word("data_layout", {"NCHW", "NHWC"});
  const auto extent = [&](char letter) { return shape[windows.data_layout.find(letter)]; };
  windows.batch = extent('N');
  windows.input_channels = extent('C');
  windows.height.input = extent('H');
  windows.width.input = extent('W');
}

void ReadStridesAndPadding(Validator& in, Windows& windows) {
  const std::vector<int64_t> padding = in.IntList("padding", {0, kLargestAttr}, 4, 0);
  const std::vector<int64_t> strides = in.IntList("strides", {1, kLargestAttr}, 2, 1);
  for (const size_t axis : {0, 1}) {
    ConvExtent& extent = axis == 0 ? windows.height : windows.width;
    extent.stride = strides[axis];
    extent.pad_begin = padding[axis];
    extent.pad_end = padding[axis + 2];
    if (!extent.is_forward) continue;
    const int64_t padded = extent.input + extent.pad_begin + extent.pad_end;
    if (padded < extent.span()) {
      BadInput("x", fmt::format("has {} {} with its padding, but a window spans {}", padded,
                                axis == 0 ? "rows" : "columns", extent.span()));
    }
    extent.output = (padded - extent.span()) / extent.stride + 1;
  }
}

std::array<int64_t, 4> StepsOf(const Shape& shape, std::string_view layout,
                               std::string_view letters) {
  std::array<int64_t, 4> steps{};
  int64_t step = 1;
  for (size_t axis = 4; axis-- > 0; step *= shape[axis]) steps[letters.find(layout[axis])] = step;
  return steps;
}

}  // namespace qverify
