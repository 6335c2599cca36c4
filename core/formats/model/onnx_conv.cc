#include "core/formats/model/onnx_conv.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <string>
#include <utility>

#include "core/formats/model/onnx_conv_geometry.h"
#include "core/formats/model/readers.h"
#include "core/input_error.h"

namespace qverify::internal {
namespace {

const OnnxNode& DequantizerOf(const OnnxGraph& graph, std::string_view value, const char* what) {
  const OnnxNode* writer = graph.WriterOf(value);
  if (writer == nullptr || !writer->Is("DequantizeLinear"))
    throw NotCovered{fmt::format("its {} not quantized", what)};
  return *writer;
}

// The nodes from a convolution's output to the QuantizeLinear that ends the layer.
std::vector<const OnnxNode*> Ending(const OnnxGraph& graph, const OnnxNode& conv) {
  std::vector<const OnnxNode*> ending;
  for (const OnnxNode* last = &conv; !last->Is("QuantizeLinear"); ending.push_back(last)) {
    const std::string_view value = last->Output();
    std::vector<const OnnxNode*> readers = graph.ReadersOf(value);
    std::erase_if(readers, [&](const OnnxNode* reader) {
      const bool goes_on = reader->Is("QuantizeLinear") || reader->Is("Relu") || reader->Is("Clip");
      return !goes_on || reader->Input(0) != value || reader->Output().empty();
    });
    if (value.empty() || readers.empty()) throw NotCovered{"its output is not quantized"};
    const auto direct = std::ranges::find(readers, "QuantizeLinear", &OnnxNode::kind);
    last = direct == readers.end() ? readers.front() : *direct;
  }
  return ending;
}

void AddPerTensor(const std::string& side, const CaseData& conversion, CaseData& data) {
  if (conversion.attrs.contains("axis"))
    throw NotCovered{fmt::format("its {} has several scales", side)};
  for (const auto& [name, parameter] : conversion.inputs)
    data.inputs[fmt::format("{}_{}", side, name)] = parameter;
}

// Quantizing never reverses an order, so a clamp before it is one of codes after it.
void AddClamp(OnnxGraph& graph, const OnnxNode& clamp, const CaseData& quantizer, Attrs& attrs) {
  if (quantizer.inputs.at("scale").FloatAt(0) <= 0)
    throw NotCovered{"its output's scale is not positive"};
  const auto tighten = [&](const std::string& name, const Tensor& bound) {
    if (bound.size() != 1) throw InputError("a bound of its Clip is not a scalar");
    const int64_t code = graph.Convert(quantizer, bound).IntAt(0);
    auto& kept = std::get<int64_t>(attrs.try_emplace(name, code).first->second);
    kept = name == "qmin" ? std::max(kept, code) : std::min(kept, code);
  };
  if (clamp.Is("Relu")) return tighten("qmin", Tensor::Scalar(0.0F));
  if (!clamp.attributes.empty()) throw NotCovered{"its Clip is of an opset before 11"};
  for (const size_t place : {1, 2}) {
    if (clamp.Input(place).empty()) continue;
    const std::optional<Tensor> bound = graph.Constant(clamp.Input(place));
    if (!bound) throw NotCovered{"a bound of its Clip is computed at run time"};
    tighten(place == 1 ? "qmin" : "qmax", *bound);
  }
}

// The weights' axes are [input channels, outputs of one group, ...]. A case has an entry for each
// output channel of every group.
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

// Returns the shape of the weights as the model has it.
Shape AddWeights(OnnxGraph& graph, const OnnxNode& conv, CaseData& data) {
  const OnnxNode& dequantizer = DequantizerOf(graph, conv.Input(1), "weights are");
  const std::optional<Tensor> weights = graph.Constant(dequantizer.Input(0));
  if (!weights) throw NotCovered{"its weights are computed at run time"};
  if (weights->rank() > 4) throw NotCovered{"it has more than two spatial axes"};
  if (weights->rank() < 3) throw InputError("its weights must have 3 or 4 axes");
  Shape shape = weights->shape();
  const int64_t groups = conv.Int("group", 1);
  if (groups < 1 || groups > shape[0])
    throw InputError("its number of groups does not suit its weights");

  const CaseData conversion = graph.ConversionOf(dequantizer);
  if (conversion.attrs.contains("block_size"))
    throw NotCovered{"its weights are quantized in blocks"};
  int64_t axis = dequantizer.Int("axis", 1);
  if (axis < 0) axis += std::ssize(shape);
  for (const auto& [name, parameter] : conversion.inputs)
    data.inputs["kernel_" + name] = ForEachChannel(parameter, axis, shape, groups);
  data.inputs["w"] =
      weights->Reshaped({shape[0], shape[1], shape.size() == 4 ? shape[2] : 1, shape.back()});
  data.attrs["groups"] = groups;
  return shape;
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
  if (!is_quantized) return *bias;
  const CaseData conversion = graph.ConversionOf(*writer);
  const Tensor real = graph.Convert(conversion, *bias);
  return bias->dtype() == DType::kInt32 && IsInUnitsOfSums(conversion, conv, bias->size()) ? *bias
                                                                                           : real;
}

// ONNX Runtime's default optimization turns a float bias b into the int32 even(f(b / p)), where p
// is f(input_scale * kernel_scale). It leaves the bias alone if there are groups and several
// scales. Absent then, and if int32 cannot hold a result.
std::optional<Tensor> RoundedBias(const OnnxGraph& graph, const CaseData& conv) {
  const Tensor& bias = conv.inputs.at("bias");
  const Tensor& scales = conv.inputs.at("kernel_scale");
  if (bias.rank() != 1 || (scales.rank() != 0 && conv.attrs.at("groups") != Attr(int64_t{1})))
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

}  // namespace

void DescribeOnnxConv(OnnxGraph& graph, const OnnxNode& conv, Layer& layer) {
  const OnnxNode& dequantizer = DequantizerOf(graph, conv.Input(0), "data is");
  CaseData data = {"conv2d_transpose"};
  const Shape weights = AddWeights(graph, conv, data);
  AddPerTensor("input", graph.ConversionOf(dequantizer), data);
  if (graph.Describe(dequantizer.Output()).dtype != DType::kFloat32)
    throw NotCovered{"it does not compute in float32"};
  if (!conv.Input(2).empty()) data.inputs["bias"] = BiasOf(graph, conv.Input(2), data);

  const std::vector<const OnnxNode*> ending = Ending(graph, conv);
  const CaseData quantizer = graph.ConversionOf(*ending.back());
  AddPerTensor("output", quantizer, data);
  data.attrs["dtype"] = quantizer.attrs.at("dtype");
  for (size_t i = 0; i + 1 < ending.size(); ++i) AddClamp(graph, *ending[i], quantizer, data.attrs);

  ModelTensor x = graph.InputOf(dequantizer);
  if (Bits(x.dtype.value()) > 16) throw NotCovered{"its input has more than 16 bits"};
  layer.inputs = {std::move(x)};
  layer.outputs = {graph.Describe(ending.back()->Output())};
  layer.real_output = graph.Describe(conv.Output());
  if (graph.IsStored(conv.Input(2)) && data.inputs.at("bias").dtype() == DType::kFloat32)
    layer.rounded_bias = RoundedBias(graph, data);
  SetGeometry(conv, weights, data, layer);
}

std::vector<const OnnxNode*> PartsOfOnnxConv(const OnnxGraph& graph, const OnnxNode& conv) {
  std::vector<const OnnxNode*> parts = Ending(graph, conv);
  for (const size_t place : {0, 1, 2}) {
    const OnnxNode* dequantizer = graph.WriterOf(conv.Input(place));
    if (dequantizer == nullptr || !dequantizer->Is("DequantizeLinear")) continue;
    parts.push_back(dequantizer);
    const OnnxNode* quantizer = graph.WriterOf(dequantizer->Input(0));
    if (place != 0 && quantizer != nullptr) parts.push_back(quantizer);
  }
  return parts;
}

}  // namespace qverify::internal
