#include "core/formats/model/onnx_conv.h"

#include <fmt/format.h>

#include <algorithm>
#include <string>
#include <utility>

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

// Whether a bias with these parameters counts in f32(input_scale * kernel_scale).
bool IsInUnitsOfSums(const CaseData& conversion, const CaseData& conv, size_t channels) {
  const auto at = [](const Tensor& parameter, size_t channel) {
    return static_cast<float>(parameter.FloatAt(channel % parameter.size()));
  };
  const auto zero_point = conversion.inputs.find("zero_point");
  for (size_t channel = 0; channel < channels; ++channel) {
    const float unit =
        at(conv.inputs.at("input_scale"), 0) * at(conv.inputs.at("kernel_scale"), channel);
    if (at(conversion.inputs.at("scale"), channel) != unit) return false;
    if (zero_point != conversion.inputs.end() && at(zero_point->second, channel) != 0) return false;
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

  ModelTensor x = graph.Describe(dequantizer.Input(0));
  if (!x.dtype) x.dtype = graph.Describe(dequantizer.Input(2)).dtype;
  if (!x.dtype) throw NotCovered{"the file does not state the type of its input"};
  if (Bits(*x.dtype) > 16) throw NotCovered{"its input has more than 16 bits"};
  layer.inputs = {std::move(x)};
  layer.outputs = {graph.Describe(ending.back()->Output())};
  SetGeometry(conv, weights, data, layer);
}

}  // namespace qverify::internal
