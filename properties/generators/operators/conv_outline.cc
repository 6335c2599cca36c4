// The shapes, attributes and types of a transposed convolution.
#include <algorithm>
#include <string>
#include <utility>

#include "core/operator.h"
#include "properties/generators/internal/outline.h"
#include "properties/generators/operators/conv2d_transpose.h"

namespace qverify::generators {
namespace {

// The one way in which a case is large. The rest of it is kept small, so that it stays cheap.
enum class Feature : uint8_t {
  kNone,
  kEqualChannels,
  kInputChannels,
  kOutputChannels,
  kBothChannels,
  kGroups,
  kWidth,
  kHeight,
  kImage,
  kKernel,
};

struct Geometry {
  int64_t batch = 1;
  int64_t groups = 1;
  int64_t inputs = 1;   // Channels of one group.
  int64_t outputs = 1;  // Channels of one group.
  ConvExtent height;
  ConvExtent width;
};

int64_t Uncropped(const ConvExtent& extent) {
  return (extent.input - 1) * extent.stride + extent.dilation * (extent.kernel - 1) + 1 +
         extent.output_padding;
}

int64_t Elements(const Geometry& g) {
  return g.batch * g.groups * g.outputs * Uncropped(g.height) * Uncropped(g.width);
}

int64_t Products(const Geometry& g) {
  const int64_t taps = g.height.kernel * g.width.kernel;
  return g.batch * g.height.input * g.width.input * taps * g.groups * g.inputs * g.outputs;
}

ConvExtent DrawExtent(Choices& choices) {
  ConvExtent extent;
  extent.input = choices.OneOf({1, 2, 2, 3, 3, 4, 5, 7});
  extent.kernel = choices.OneOf({1, 1, 2, 2, 3, 3, 3, 4, 4, 5});
  extent.stride = choices.Pick<int64_t>({{8, 1}, {8, 2}, {4, 3}, {2, 4}, {1, 5}});
  extent.dilation = choices.Pick<int64_t>({{13, 1}, {5, 2}, {2, 3}, {1, 4}});
  return extent;
}

// Past several register tiles, and now and then past a cache block.
int64_t DrawManyChannels(Choices& choices) {
  if (choices.Chance(1, 12)) return choices.OneOf({256, 257, 300, 511, 513, 1025});
  return choices.Chance(1, 3) ? choices.Between(5, 140) : DrawNearMultiple(choices, 192);
}

// Returns the size that must not be trimmed, if it is one that could be.
const int64_t* DrawFeature(Choices& choices, Geometry& g) {
  using enum Feature;
  switch (choices.Pick<Feature>({{26, kNone},
                                 {9, kEqualChannels},
                                 {13, kInputChannels},
                                 {14, kOutputChannels},
                                 {8, kBothChannels},
                                 {9, kGroups},
                                 {9, kWidth},
                                 {3, kHeight},
                                 {5, kImage},
                                 {4, kKernel}})) {
    case kNone:
      break;
    case kEqualChannels:
      g.outputs = choices.Between(2, 5);
      g.inputs = g.outputs;
      if (!choices.Chance(1, 4)) g.groups = 1;
      break;
    case kInputChannels:
      g.inputs = DrawManyChannels(choices);
      break;
    case kOutputChannels:
      g.outputs = DrawManyChannels(choices);
      g.groups = std::min<int64_t>(g.groups, 2);
      break;
    case kBothChannels:
      g.inputs = DrawNearMultiple(choices, 64);
      g.outputs = choices.Chance(1, 4) ? g.inputs : DrawNearMultiple(choices, 80);
      g.groups = std::min<int64_t>(g.groups, 2);
      break;
    case kGroups:
      g.groups = DrawNearMultiple(choices, 128);
      g.inputs = choices.OneOf({1, 1, 1, 2, 3});
      g.outputs = choices.OneOf({1, 1, 1, 2, 3});
      break;
    case kWidth:
      g.width.input = DrawLength(choices) % 600 + 1;
      g.outputs = std::min<int64_t>(g.outputs, 2);
      return &g.width.input;
    case kHeight:
      g.height.input = DrawNearMultiple(choices, 64);
      return &g.height.input;
    case kImage:
      g.height.input = choices.Between(4, 12);
      g.width.input = choices.Between(6, 18);
      g.outputs = std::min<int64_t>(g.outputs, 2);
      return &g.width.input;
    case kKernel: {
      ConvExtent& extent = choices.Chance(1, 2) ? g.height : g.width;
      extent.kernel = choices.Between(6, 17);
      extent.stride = choices.Between(1, 9);
      return &extent.kernel;
    }
  }
  return nullptr;
}

// Halves spatial sizes at random until the case is cheap enough. One case in 16 may cost more.
void Trim(Choices& choices, const int64_t* featured, Geometry& g) {
  const auto budget = choices.Pick<int64_t>({{120, 1}, {7, 5}, {1, 20}});
  // Many channels still need several pixels to fill a register tile.
  const int64_t most_elements = budget * std::clamp<int64_t>(16 * g.groups * g.outputs, 500, 1100);
  const int64_t most_products = budget * 30000;
  while (Elements(g) > most_elements || Products(g) > most_products) {
    std::vector<int64_t*> sizes = {&g.batch};
    for (ConvExtent* extent : {&g.height, &g.width}) {
      sizes.insert(sizes.end(), {&extent->input, &extent->kernel});
      if (Elements(g) > most_elements)
        sizes.insert(sizes.end(), {&extent->stride, &extent->dilation});
    }
    std::erase_if(sizes, [&](const int64_t* size) { return *size == 1 || size == featured; });
    if (sizes.empty()) return;
    int64_t& size = *sizes[choices.Index(sizes.size())];
    size = (size + 1) / 2;
  }
}

void DrawPadding(Choices& choices, ConvExtent& extent) {
  if (choices.Chance(2, 5)) {
    extent.output_padding = choices.Between(0, std::max(extent.stride, extent.dilation) - 1);
  }
  // Padding past the kernel's reach crops whole inputs.
  const int64_t reach = extent.dilation * (extent.kernel - 1);
  const int64_t most =
      choices.OneOf({int64_t{0}, int64_t{1}, int64_t{2}, reach, reach + extent.stride});
  const int64_t spare = Uncropped(extent) - 1;
  extent.pad_begin = choices.Between(0, std::min(most, spare));
  extent.pad_end = choices.Between(0, std::min(most, spare - extent.pad_begin));
  if (choices.Chance(1, 2)) std::swap(extent.pad_begin, extent.pad_end);
}

// A plain geometry with exactly that many outputs.
Geometry DrawWithElements(Choices& choices, int64_t elements) {
  Geometry g;
  g.inputs = choices.Between(1, 4);
  g.outputs = DrawDivisor(choices, elements);
  g.height.input = DrawDivisor(choices, elements / g.outputs);
  g.width.input = elements / g.outputs / g.height.input;
  return g;
}

Geometry DrawGeometry(Choices& choices, const Aim& aim) {
  if (const auto elements = aim.Boundary(choices, "elements"))
    return DrawWithElements(choices, *elements);
  Geometry g;
  g.batch = choices.Pick<int64_t>({{14, 1}, {5, 2}, {1, 3}});
  g.groups = choices.Pick<int64_t>({{13, 1}, {4, 2}, {2, 3}, {1, 4}});
  g.inputs = choices.OneOf({1, 1, 2, 2, 3, 4, 5, 8});
  g.outputs = choices.OneOf({1, 1, 2, 2, 3, 4, 5, 9});
  g.height = DrawExtent(choices);
  g.width = DrawExtent(choices);
  const int64_t* featured = nullptr;
  if (const auto groups = aim.Boundary(choices, "groups")) {
    g.groups = *groups;
    g.outputs = std::min<int64_t>(g.outputs, 2);
  } else if (const auto channels = aim.Boundary(choices, "channels")) {
    g.groups = 1;
    g.outputs = *channels;
  } else {
    featured = DrawFeature(choices, g);
  }
  Trim(choices, featured, g);
  if (const auto pixels = aim.Boundary(choices, "input_pixels")) {
    g.height.input = DrawDivisor(choices, *pixels);
    g.width.input = *pixels / g.height.input;
  }
  DrawPadding(choices, g.height);
  DrawPadding(choices, g.width);
  return g;
}

std::string DrawKernelLayout(Choices& choices) {
  std::string layout = choices.OneOf({"IOHW", "OHWI", "OIHW", "HWOI", "HWIO"});
  if (!choices.Chance(1, 3)) return layout;
  for (size_t i = 1; i < layout.size(); ++i) std::swap(layout[i], layout[choices.Index(i + 1)]);
  return layout;
}

// `extents` are in the order of `letters`.
Shape InLayout(std::string_view layout, std::string_view letters, const Shape& extents) {
  Shape shape;
  for (const char letter : layout) shape.push_back(extents[letters.find(letter)]);
  return shape;
}

void DrawOperands(Choices& choices, const Aim& aim, const Geometry& g, CaseData& data) {
  const std::string data_layout = choices.OneOf({"NCHW", "NHWC"});
  const std::string out_layout =
      choices.Chance(1, 4) ? choices.OneOf({"NCHW", "NHWC"}) : data_layout;
  const std::string kernel_layout = DrawKernelLayout(choices);
  const DType input = aim.Type(choices, "input",
                               {{40, "int8"},
                                {38, "uint8"},
                                {11, "int16"},
                                {4, "uint16"},
                                {2, "int4"},
                                {3, "uint4"},
                                {1, "int2"},
                                {1, "uint2"}});
  const DType kernel = aim.Type(choices, "kernel",
                                {{64, "int8"},
                                 {input == DType::kUInt8 ? 45 : 10, "uint8"},
                                 {5, "int16"},
                                 {2, "uint16"},
                                 {5, "int4"},
                                 {2, "uint4"},
                                 {1, "int2"},
                                 {1, "uint2"}});
  const int64_t channels = g.groups * g.inputs;
  data.inputs["x"] = Filled(
      input, InLayout(data_layout, "NCHW", {g.batch, channels, g.height.input, g.width.input}), 0);
  data.inputs["w"] = Filled(
      kernel,
      InLayout(kernel_layout, "IOHW", {channels, g.outputs, g.height.kernel, g.width.kernel}), 0);
  data.attrs = {
      {"data_layout", data_layout},
      {"out_layout", out_layout},
      {"kernel_layout", kernel_layout},
      {"groups", g.groups},
      {"strides", Shape{g.height.stride, g.width.stride}},
      {"dilation", Shape{g.height.dilation, g.width.dilation}},
      {"padding", Shape{g.height.pad_begin, g.width.pad_begin, g.height.pad_end, g.width.pad_end}},
      {"output_padding", Shape{g.height.output_padding, g.width.output_padding}},
  };
}

void DrawEpilogue(Choices& choices, const Aim& aim, const Shape& per_channel, CaseData& data) {
  const DType output = aim.Type(choices, "output",
                                {{22, "int32"},
                                 {46, Name(data.inputs["x"].dtype())},
                                 {10, "int8"},
                                 {8, "uint8"},
                                 {4, "int16"},
                                 {2, "uint16"},
                                 {4, "int64"},
                                 {1, "int4"},
                                 {1, "uint4"},
                                 {1, "int2"},
                                 {1, "uint2"}});
  DrawCodes(choices, output, data.attrs);
  const bool raw = Bits(output) >= 32;
  const std::string_view bias =
      aim.Word(choices, "bias",
               {{raw ? 40 : 14, "none"}, {60, "int32"}, {10, "int64"}, {raw ? 0 : 16, "float32"}});
  if (bias != "none") {
    data.inputs["bias"] =
        Filled(ParseDType(bias), choices.Chance(1, 12) ? Shape{} : per_channel, 0);
  }
  if (raw) return;
  const bool per_axis = aim.Word(choices, "granularity", {{1, "tensor"}, {1, "axis"}}) == "axis";
  const DType scale_type = choices.Chance(1, 50) ? DType::kBFloat16 : DType::kFloat32;
  data.inputs["input_scale"] = data.inputs["output_scale"] = Filled(scale_type, {}, 1);
  data.inputs["kernel_scale"] = Filled(scale_type, per_axis ? per_channel : Shape{}, 1);
  DrawZeroPointOutline(choices, aim, "output_zero_point", output, {}, data.inputs);
}

}  // namespace

CaseData OutlineConv(Choices& choices, const Aim& aim) {
  CaseData data = {.op = "conv2d_transpose"};
  const Geometry geometry = DrawGeometry(choices, aim);
  const Shape per_channel = {geometry.groups * geometry.outputs};
  DrawOperands(choices, aim, geometry, data);
  DrawZeroPointOutline(choices, aim, "input_zero_point", data.inputs["x"].dtype(), {}, data.inputs);
  const bool is_signed = IsSigned(data.inputs["w"].dtype());
  const bool has_kernel_zero_point =
      aim.Flag(choices, "has_kernel_zero_point", is_signed ? 35 : 85);
  if (has_kernel_zero_point || choices.Chance(1, 4)) {
    const Shape shape = choices.Chance(2, 5) ? per_channel : Shape{};
    data.inputs["kernel_zero_point"] = Filled(DType::kInt32, shape, has_kernel_zero_point ? 1 : 0);
  }
  DrawEpilogue(choices, aim, per_channel, data);
  return data;
}

}  // namespace qverify::generators
