// Turns the operators of a .tflite file into layers.

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "core/formats/model/readers.h"
#include "core/formats/model/tflite_graph.h"
#include "core/input_error.h"

namespace qverify::internal {
namespace {

using tflite::Activation;
using tflite::Builtin;
using Quantization = TfliteGraph::Quantization;

// The places of TRANSPOSE_CONV's inputs.
enum ConvInput : uint8_t { kOutputShape, kWeights, kData, kBias };

// -1 where there is none.
int32_t IndexAt(const flatbuffers::Vector<int32_t>* indexes, size_t place) {
  return indexes == nullptr || place >= indexes->size() ? -1 : indexes->Get(place);
}

void AddQuantization(const std::string& side, const Quantization& given, CaseData& data) {
  data.inputs[side + "scale"] = given.scale;
  data.inputs[side + "zero_point"] = given.zero_point;
}

// Makes the tensor `x` the layer's one input.
void SetInput(TfliteGraph& graph, int32_t x, Layer& layer) {
  graph.TypeOf(x);
  layer.constant_x = graph.Constant(x);
  layer.usual_shape = FilledIn(graph.Pattern(x));
  if (layer.outputs.size() != 1) throw InputError("must have one output");
  if (layer.inputs.size() > 1) throw InputError("has too many inputs");
}

// QUANTIZE and DEQUANTIZE. The former requantizes an input that is quantized already.
void DescribeConversion(TfliteGraph& graph, const tflite::Node& node, Layer& layer) {
  const int32_t x = IndexAt(node.inputs(), 0);
  const int32_t y = IndexAt(node.outputs(), 0);
  const bool from_codes = !IsFloat(graph.TypeOf(x));
  const bool to_codes = !IsFloat(graph.TypeOf(y));
  if (!from_codes && !to_codes) throw NotCovered{"it only widens floats"};
  SetInput(graph, x, layer);

  CaseData data = {from_codes ? "dequantize" : "quantize",
                   {{"dtype", std::string(Name(graph.TypeOf(y)))}}};
  const bool requantizes = from_codes && to_codes;
  if (requantizes) data.op = "requantize";
  const auto add_side = [&](int32_t tensor, const std::string& side) {
    const Quantization given = graph.QuantizationOf(tensor);
    AddQuantization(requantizes ? side : "", given, data);
    if (given.scale.rank() == 0) return;
    if (!data.attrs.try_emplace("axis", given.axis).second &&
        data.attrs["axis"] != Attr(given.axis))
      throw NotCovered{"its input and output are quantized along different axes"};
  };
  if (from_codes) add_side(x, "input_");
  if (to_codes) add_side(y, "output_");
  SetCase(layer, std::move(data));
}

void DescribeFakeQuant(TfliteGraph& graph, const tflite::Node& node, Layer& layer) {
  const tflite::FakeQuantOptions* options = node.options_as_FakeQuantOptions();
  if (options == nullptr) throw InputError("has no options");
  SetInput(graph, IndexAt(node.inputs(), 0), layer);
  SetCase(layer,
          {"fake_quant_min_max",
           {{"num_bits", int64_t{options->num_bits()}}, {"narrow_range", options->narrow_range()}},
           {{"min", Tensor::Scalar(options->min())}, {"max", Tensor::Scalar(options->max())}}});
}

// A bound b becomes the code away(f32(b / scale)) + zero_point, within the type.
void AddActivation(Activation activation, const Quantization& output, DType dtype, Attrs& attrs) {
  if (activation > Activation::RELU6 || activation < Activation::NONE)
    throw NotCovered{"its fused activation is not a clamp"};
  const auto scale = static_cast<float>(output.scale.FloatAt(0));
  const auto code_of = [&](float bound) {
    const double level = std::round(bound / scale) + output.zero_point.FloatAt(0);
    if (std::isnan(level)) throw InputError("has an activation, but no usable output scale");
    const IntRange codes = RangeOf(dtype);
    return static_cast<int64_t>(
        std::clamp(level, static_cast<double>(codes.min), static_cast<double>(codes.max)));
  };
  if (activation == Activation::NONE) return;
  attrs["qmin"] = code_of(activation == Activation::RELU_N1_TO_1 ? -1 : 0);
  if (activation != Activation::RELU)
    attrs["qmax"] = code_of(activation == Activation::RELU6 ? 6 : 1);
}

// The height or the width, as the file gives it.
struct StatedExtent {
  int64_t kernel;
  int64_t stride;
  int64_t output;  // May be open.
  bool is_same;    // The padding is SAME, not VALID.
};

struct Crop {
  int64_t begin;
  int64_t end;
  int64_t output_padding;
};

// The runtime pads as the forward convolution from the output to the input would.
Crop CropOf(const StatedExtent& extent, int64_t input) {
  const auto [kernel, stride, stated, is_same] = extent;
  const int64_t usual = input * stride + (is_same ? 0 : std::max<int64_t>(kernel - stride, 0));
  const int64_t output = stated == kOpenExtent ? usual : stated;
  if ((output + stride - (is_same ? 1 : kernel)) / stride != input) {
    throw InputError(fmt::format(
        "an input of {} cannot give an output of {}, with a kernel of {} and a stride of {}", input,
        output, kernel, stride));
  }
  const int64_t excess = (input - 1) * stride + kernel - output;
  const int64_t begin = std::max<int64_t>(excess, 0) / 2;
  return {begin, std::max<int64_t>(excess - begin, 0), std::max<int64_t>(begin - excess, 0)};
}

CaseData ConvParameters(TfliteGraph& graph, const tflite::Node& node,
                        const tflite::TransposeConvOptions& options) {
  const int32_t x = IndexAt(node.inputs(), kData);
  const int32_t w = IndexAt(node.inputs(), kWeights);
  const int32_t y = IndexAt(node.outputs(), 0);
  const std::optional<Tensor> weights = graph.Constant(w);
  if (!weights) throw NotCovered{"its weights are computed at run time"};
  if (weights->rank() != 4) throw InputError("its weights must have 4 axes");
  if (Bits(graph.TypeOf(y)) > 16) throw NotCovered{"its output has more than 16 bits"};

  CaseData data = {"conv2d_transpose",
                   {{"strides", Shape{options.stride_h(), options.stride_w()}},
                    {"data_layout", "NHWC"},
                    {"kernel_layout", "OHWI"},
                    {"dtype", std::string(Name(graph.TypeOf(y)))}},
                   {{"w", *weights}}};
  const Quantization kernel = graph.QuantizationOf(w);
  if (kernel.scale.rank() != 0 && kernel.axis != 0)
    throw NotCovered{"its weights' scales do not follow the output channels"};
  AddQuantization("input_", graph.QuantizationOf(x), data);
  AddQuantization("kernel_", kernel, data);
  AddQuantization("output_", graph.QuantizationOf(y), data);
  AddActivation(options.activation(), graph.QuantizationOf(y), graph.TypeOf(y), data.attrs);
  if (const int32_t b = IndexAt(node.inputs(), kBias); b != -1) {
    const std::optional<Tensor> bias = graph.Constant(b);
    if (!bias) throw NotCovered{"its bias is computed at run time"};
    data.inputs["bias"] = *bias;
  }
  return data;
}

void DescribeConv(TfliteGraph& graph, const tflite::Node& node, Layer& layer) {
  const tflite::TransposeConvOptions* options = node.options_as_TransposeConvOptions();
  if (options == nullptr) throw InputError("has no options");
  if (options->stride_h() < 1 || options->stride_w() < 1)
    throw InputError("a stride is not positive");
  const int32_t x = IndexAt(node.inputs(), kData);
  if (IsFloat(graph.TypeOf(x))) throw NotCovered{"its data is not quantized"};
  const CaseData parameters = ConvParameters(graph, node, *options);

  // Converters often leave the output's shape to be computed, for the sake of an open batch.
  const std::optional<Tensor> stated = graph.Constant(IndexAt(node.inputs(), kOutputShape));
  const Shape output = stated ? stated->Ints() : graph.Pattern(IndexAt(node.outputs(), 0));
  if (output.size() != 4) throw InputError("its output must have 4 axes");
  if (!stated && !layer.inputs.empty()) layer.inputs.erase(layer.inputs.begin());
  SetInput(graph, x, layer);

  const Shape& kernel = parameters.inputs.at("w").shape();
  const bool is_same = options->padding() == tflite::Padding::SAME;
  const StatedExtent height = {kernel[1], options->stride_h(), output[1], is_same};
  const StatedExtent width = {kernel[2], options->stride_w(), output[2], is_same};
  layer.bind = [=](const Tensor& data) {
    if (data.rank() != 4) throw InputError("its input must have 4 axes");
    const Crop rows = CropOf(height, data.shape()[1]);
    const Crop columns = CropOf(width, data.shape()[2]);
    CaseData bound = parameters;
    bound.inputs["x"] = data;
    bound.attrs["padding"] = Shape{rows.begin, columns.begin, rows.end, columns.end};
    bound.attrs["output_padding"] = Shape{rows.output_padding, columns.output_padding};
    return bound;
  };
}

// Old files have only the short code.
Builtin BuiltinOf(const tflite::NodeKind& kind) {
  return std::max(kind.builtin(), static_cast<Builtin>(kind.short_builtin()));
}

std::string NameOf(const tflite::NodeKind& kind) {
  if (BuiltinOf(kind) == Builtin::CUSTOM && kind.custom() != nullptr) return kind.custom()->str();
  const std::string name = tflite::EnumNameBuiltin(BuiltinOf(kind));
  return name.empty() ? fmt::format("BUILTIN_{}", static_cast<int>(BuiltinOf(kind))) : name;
}

Layer ReadLayer(const tflite::Model& model, TfliteGraph& graph, const tflite::Node& node,
                size_t place) {
  Layer layer = {.name = fmt::format("{}node{}", graph.prefix(), place), .node = place};
  Within(layer.name, [&] {
    if (model.kinds() == nullptr || node.kind() >= model.kinds()->size())
      throw InputError("has an operator code that the file does not list");
    layer.inputs = graph.Computed(node.inputs());
    layer.outputs = graph.Computed(node.outputs());
  });
  const tflite::NodeKind& kind = *model.kinds()->Get(node.kind());
  layer.kind = NameOf(kind);
  TryToCover(layer, [&](Layer& covered) {
    const Builtin builtin = BuiltinOf(kind);
    if (builtin == Builtin::TRANSPOSE_CONV) return DescribeConv(graph, node, covered);
    if (builtin == Builtin::FAKE_QUANT) return DescribeFakeQuant(graph, node, covered);
    if (builtin == Builtin::QUANTIZE || builtin == Builtin::DEQUANTIZE)
      return DescribeConversion(graph, node, covered);
    throw NotCovered{std::string(kOtherKind)};
  });
  return layer;
}

}  // namespace

Model ReadTflite(std::string_view bytes) {
  // In a file over 2 GB, the buffers follow the part that has a schema.
  const size_t size = std::min<size_t>(bytes.size(), FLATBUFFERS_MAX_BUFFER_SIZE - 1);
  const auto* start = reinterpret_cast<const uint8_t*>(bytes.data());
  flatbuffers::Verifier verifier(start, size);
  if (!tflite::VerifyModelBuffer(verifier))
    throw InputError("is cut short or damaged: it fails the FlatBuffers verifier");
  const tflite::Model& stored = *tflite::GetModel(start);
  if (stored.subgraphs() == nullptr || stored.subgraphs()->empty())
    throw InputError("has no graph");

  Model model = {.profile = "tflite"};
  for (size_t index = 0; index < stored.subgraphs()->size(); ++index) {
    const tflite::Subgraph& subgraph = *stored.subgraphs()->Get(index);
    TfliteGraph graph(bytes, stored, index);
    if (index == 0) model.inputs = graph.Computed(subgraph.inputs());
    const size_t nodes = subgraph.nodes() == nullptr ? 0 : subgraph.nodes()->size();
    for (size_t place = 0; place < nodes; ++place)
      model.layers.push_back(ReadLayer(stored, graph, *subgraph.nodes()->Get(place), place));
  }
  return model;
}

}  // namespace qverify::internal
