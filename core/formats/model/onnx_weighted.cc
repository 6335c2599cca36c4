// The nodes of an .onnx file that have weights.

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <string>
#include <utility>

#include "core/formats/model/moves.h"
#include "core/formats/model/onnx_layers.h"
#include "core/formats/model/readers.h"
#include "core/input_error.h"

namespace qverify::internal {
namespace {

using Operands = std::vector<std::pair<std::string, Operand>>;

// The axes of transposed weights are [input channels, outputs of one group, ...]. A case has an
// entry for each output channel of every group.
Tensor ForEachChannel(const Tensor& parameter, int64_t axis, const Shape& weights, int64_t groups) {
  if (parameter.rank() == 0) return parameter;
  const bool is_by_group = axis == 0 && weights[0] == groups;
  if (axis != 1 && !is_by_group)
    throw NotCovered{"its weights' scales do not follow the output channels"};
  if (parameter.shape() != Shape{weights[axis]})
    throw InputError("its weights have the wrong number of scales");
  std::vector<uint64_t> entries(groups * weights[1]);
  for (size_t i = 0; i < entries.size(); ++i)
    entries[i] = parameter.BitsAt(is_by_group ? i / weights[1] : i % weights[1]);
  return Tensor::OfBits(parameter.dtype(), {groups * weights[1]}, entries);
}

void AddKernelParameters(const OnnxNode& node, const OnnxCodes& weights, int64_t channel_axis,
                         CaseData& data) {
  const CaseData& conversion = weights.conversion;
  if (conversion.attrs.contains("block_size"))
    throw NotCovered{"its weights are quantized in blocks"};
  const Shape shape = weights.operand.shape().value_or(Shape(2));
  const auto counted = [&](int64_t axis) { return axis < 0 ? axis + std::ssize(shape) : axis; };
  const int64_t axis =
      counted(conversion.attrs.contains("axis") ? std::get<int64_t>(conversion.attrs.at("axis"))
                                                : channel_axis);
  const bool is_transposed = node.Is("ConvTranspose");
  if (!is_transposed && axis != counted(channel_axis))
    throw NotCovered{"its weights' scales do not follow the output channels"};
  for (const auto& [name, parameter] : conversion.inputs)
    data.inputs["kernel_" + name] =
        is_transposed ? ForEachChannel(parameter, axis, shape, node.Int("group", 1)) : parameter;
}

float ChannelEntry(const Tensor& parameter, size_t channel) {
  return parameter.size() == 0 ? NAN
                               : static_cast<float>(parameter.FloatAt(channel % parameter.size()));
}

float UnitOfSums(const CaseData& conv, size_t channel) {
  return ChannelEntry(conv.inputs.at("input_scale"), 0) *
         ChannelEntry(conv.inputs.at("kernel_scale"), channel);
}

// Whether a bias with these parameters counts in that unit.
bool IsInUnitsOfSums(const CaseData& conversion, const CaseData& conv, size_t channels) {
  const auto zero_point = conversion.inputs.find("zero_point");
  for (size_t channel = 0; channel < channels; ++channel) {
    if (ChannelEntry(conversion.inputs.at("scale"), channel) != UnitOfSums(conv, channel))
      return false;
    if (zero_point != conversion.inputs.end() && ChannelEntry(zero_point->second, channel) != 0)
      return false;
  }
  return true;
}

Tensor BiasOf(OnnxGraph& graph, std::string_view value, const CaseData& conv) {
  const OnnxNode* writer = graph.WriterOf(value);
  const bool is_quantized = writer != nullptr && writer->Is("DequantizeLinear");
  const std::optional<Tensor> bias = graph.Constant(is_quantized ? writer->Input(0) : value);
  if (!bias) throw NotCovered{"its bias is computed at run time"};
  const auto as_vector = [](const Tensor& of) {
    return of.rank() == 2 && of.shape()[0] == 1 ? Squeezed(of, {0}) : of;
  };
  if (!is_quantized) return as_vector(*bias);
  const CaseData conversion = graph.ConversionOf(*writer);
  const Tensor real = graph.Convert(conversion, *bias);
  return as_vector(bias->dtype() == DType::kInt32 && IsInUnitsOfSums(conversion, conv, bias->size())
                       ? *bias
                       : real);
}

// ONNX Runtime's default optimization turns a float bias b into the int32 even(f(b / p)), where p
// is f(input_scale * kernel_scale). It leaves the bias alone if a transposed convolution has groups
// and several scales. Absent then, and if int32 cannot hold a result.
std::optional<Tensor> RoundedBias(const OnnxGraph& graph, const OnnxNode& node,
                                  const CaseData& conv) {
  const Tensor& bias = conv.inputs.at("bias");
  const Tensor& scales = conv.inputs.at("kernel_scale");
  if (bias.rank() != 1 ||
      (scales.rank() != 0 && node.Is("ConvTranspose") && node.Int("group", 1) != 1))
    return std::nullopt;
  std::vector<double> units(bias.size());
  for (size_t channel = 0; channel < units.size(); ++channel) {
    units[channel] = UnitOfSums(conv, channel);
    if (!std::isfinite(units[channel]) ||
        !(std::abs(bias.FloatAt(channel) / units[channel]) < 0x1.fffffep30))
      return std::nullopt;
  }
  return graph.Convert({"quantize",
                        {{"dtype", "int32"}, {"axis", int64_t{0}}},
                        {{"scale", Tensor::OfFloats(DType::kFloat32, bias.shape(), units)}}},
                       bias);
}

void CheckKernel(const OnnxNode& conv, const Operand& weights) {
  if (!weights.constant) throw NotCovered{"its weights are computed at run time"};
  const Shape& shape = weights.constant->shape();
  if (shape.size() > 4) throw NotCovered{"it has more than two spatial axes"};
  if (shape.size() < 3) throw InputError("its weights must have 3 or 4 axes");
  if (!IntRange{1, shape[0]}.Contains(conv.Int("group", 1)))
    throw InputError("its number of groups does not suit its weights");
}

// ConvInteger and MatMulInteger, whose zero points may be computed.
Operands RawOperands(OnnxGraph& graph, const OnnxNode& node) {
  Operands operands;
  size_t place = 0;
  for (const char* name : {"x", "w", "input_zero_point", "kernel_zero_point"}) {
    const std::string_view value = node.Input(place++);
    if (value.empty() && place > 2) continue;
    Operand operand = graph.OperandOf(value);
    if (place > 2 && operand.constant) operand.constant = ScalarIfSingle(*operand.constant);
    operands.emplace_back(name, operand);
  }
  return operands;
}

// Returns the operands x and w.
Operands AddParameters(OnnxGraph& graph, const OnnxNode& node, Layer& layer, CaseData& data) {
  const QuantizedNode read = ReadQuantized(graph, node, 2, layer);
  const std::string_view kind = node.RealKind();
  if (kind.starts_with("Conv")) CheckKernel(node, read.inputs[1].operand);
  data = read.WithOutput(graph, layer.op);
  read.inputs[0].AddTo(data, "input");
  const bool has_channels_first = kind == "Conv" || node.Int("transB", 0) != 0;
  AddKernelParameters(node, read.inputs[1], has_channels_first ? 0 : -1, data);
  Tensors rounded;
  if (!read.bias.empty()) {
    data.inputs["bias"] = BiasOf(graph, read.bias, data);
    const bool is_real =
        graph.IsStored(read.bias) && data.inputs.at("bias").dtype() == DType::kFloat32;
    if (const std::optional<Tensor> bias = is_real ? RoundedBias(graph, node, data) : std::nullopt)
      rounded["bias"] = *bias;
  }
  AddRewrites(graph, read, data, rounded, layer);
  return {{"x", read.inputs[0].operand}, {"w", read.inputs[1].operand}};
}

void DescribeConvolution(const OnnxNode& node, CaseData data, Operands operands, Layer& layer) {
  std::optional<Tensor>& weights = operands[1].second.constant;
  CheckKernel(node, operands[1].second);
  const Shape shape = weights->shape();
  const int64_t groups = node.Int("group", 1);
  if (shape.size() == 3) weights = Unsqueezed(*weights, {2});
  const bool is_transposed = node.Is("ConvTranspose");
  if (!is_transposed && shape[0] == groups && shape[1] == 1) {
    data.op = "depthwise_conv2d";
  } else {
    data.attrs["groups"] = groups;
  }
  SetWindows(node, {shape.begin() + 2, shape.end()}, std::move(data), std::move(operands),
             is_transposed ? shape[0] : shape[1] * groups, layer);
}

void DescribeProduct(const OnnxNode& node, CaseData data, const Operands& operands, Layer& layer) {
  const bool is_gemm = node.RealKind() == "Gemm";
  if (node.Number("alpha", 1) != 1 || node.Number("beta", 1) != 1)
    throw NotCovered{"it has an alpha or a beta"};
  const bool transposes_x = node.Int("transA", 0) != 0;
  const bool transposes_w = is_gemm && node.Int("transB", 0) == 0;
  SetCase(layer, std::move(data), operands, [=](CaseData& bound) {
    if (transposes_x) bound.inputs["x"] = Permuted(bound.inputs.at("x"), {1, 0});
    if (transposes_w) bound.inputs["w"] = Permuted(bound.inputs.at("w"), {1, 0});
  });
  const std::optional<Shape> w = operands[1].second.shape();
  if (!operands[0].second.shape() && w && w->size() >= 2)
    layer.usual_shapes.front() = {1, is_gemm && !transposes_w ? w->back() : w->end()[-2]};
}

}  // namespace

void DescribeWeighted(OnnxGraph& graph, const OnnxNode& node, Layer& layer) {
  CaseData data = {layer.op, {{"dtype", "int32"}}};
  Operands operands = node.kind.ends_with("Integer") ? RawOperands(graph, node)
                                                     : AddParameters(graph, node, layer, data);
  if (node.RealKind().starts_with("Conv"))
    return DescribeConvolution(node, std::move(data), std::move(operands), layer);
  DescribeProduct(node, std::move(data), operands, layer);
}

}  // namespace qverify::internal
