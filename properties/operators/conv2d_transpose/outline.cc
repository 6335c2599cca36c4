// The types, layouts and optional inputs of a transposed convolution.
#include <algorithm>
#include <string>

#include "core/operator.h"
#include "properties/generators/internal/outline.h"
#include "properties/operators/conv2d_transpose/geometry.h"
#include "properties/operators/conv2d_transpose/parts.h"

namespace qverify::generators {
namespace {

// Any order of the letters, but mostly one that a framework uses.
std::string DrawKernelLayout(Dice& dice, const Aim& aim) {
  const Trait& trait = TraitNamed(OperatorNamed("conv2d_transpose"), "kernel_layout");
  std::vector<Odds<std::string_view>> options;
  options.reserve(trait.words.size());
  for (const std::string_view layout : trait.words) {
    options.push_back({std::ranges::count(trait.usual, Fact(layout)) > 0 ? 10 : 1, layout});
  }
  return std::string(aim.Word(dice, "kernel_layout", options));
}

// `extents` are in the order of `letters`.
Shape InLayout(std::string_view layout, std::string_view letters, const Shape& extents) {
  Shape shape;
  for (const char letter : layout) shape.push_back(extents[letters.find(letter)]);
  return shape;
}

void DrawOperands(Dice& dice, const Aim& aim, const Geometry& g, CaseData& data) {
  const std::string data_layout(aim.Word(dice, "data_layout", {{1, "NCHW"}, {1, "NHWC"}}));
  const std::string out_layout(
      aim.Word(dice, "out_layout", {{6, data_layout}, {1, "NCHW"}, {1, "NHWC"}}));
  const std::string kernel_layout = DrawKernelLayout(dice, aim);
  const DType input = aim.Type(dice, "input",
                               {{40, "int8"},
                                {38, "uint8"},
                                {11, "int16"},
                                {4, "uint16"},
                                {2, "int4"},
                                {3, "uint4"},
                                {1, "int2"},
                                {1, "uint2"}});
  const DType kernel = aim.Type(dice, "kernel",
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

void DrawEpilogue(Dice& dice, const Aim& aim, const Shape& per_channel, CaseData& data) {
  const DType drawn = aim.Type(dice, "output",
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
  const DType output = aim.Wants("same_types", "false") ? drawn : data.inputs["x"].dtype();
  DrawCodes(dice, aim, output, data.attrs);
  const bool raw = Bits(output) >= 32;
  const std::string_view bias =
      aim.Word(dice, "bias",
               {{raw ? 40 : 14, "none"}, {60, "int32"}, {10, "int64"}, {raw ? 0 : 16, "float32"}});
  if (bias != "none") {
    data.inputs["bias"] =
        Filled(ParseDType(bias), aim.Flag(dice, "scalar_bias", 8) ? Shape{} : per_channel, 0);
  }
  if (raw) return;
  const bool per_axis = aim.Word(dice, "granularity", {{1, "tensor"}, {1, "axis"}}) == "axis";
  const DType scale_type =
      aim.Type(dice, "scale_type", {{60, "float32"}, {1, "bfloat16"}, {1, "float16"}});
  data.inputs["input_scale"] = data.inputs["output_scale"] = Filled(scale_type, {}, 1);
  data.inputs["kernel_scale"] = Filled(scale_type, per_axis ? per_channel : Shape{}, 1);
  DrawZeroPointOutline(dice, aim, "output_zero_point", output, {}, data.inputs);
}

}  // namespace

CaseData OutlineConv(Dice& dice, const Aim& aim) {
  CaseData data = {.op = "conv2d_transpose"};
  const std::optional<Geometry> geometry = DrawGeometry(dice, aim);
  if (!geometry) return data;
  const Shape per_channel = {geometry->groups * geometry->outputs};
  DrawOperands(dice, aim, *geometry, data);
  DrawZeroPointOutline(dice, aim, "input_zero_point", data.inputs["x"].dtype(), {}, data.inputs);
  const bool is_signed = IsSigned(data.inputs["w"].dtype());
  const bool has_kernel_zero_point = aim.Flag(dice, "has_kernel_zero_point", is_signed ? 35 : 85);
  if (has_kernel_zero_point || dice.Chance(1, 4)) {
    const Shape shape = aim.Flag(dice, "kernel_zero_point_varies", 40) ? per_channel : Shape{};
    data.inputs["kernel_zero_point"] = Filled(DType::kInt32, shape, has_kernel_zero_point ? 1 : 0);
  }
  DrawEpilogue(dice, aim, per_channel, data);
  return data;
}

}  // namespace qverify::generators
