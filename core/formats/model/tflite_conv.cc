#include "core/formats/model/tflite_conv.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "core/formats/model/readers.h"
#include "core/input_error.h"

namespace qverify::internal {
namespace {

using tflite::Activation;
using Quantization = TfliteGraph::Quantization;

// The places of TRANSPOSE_CONV's inputs.
enum ConvInput : uint8_t { kOutputShape, kWeights, kData, kBias };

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
  ExtentFormula output;  // In terms of the shape of x.
  bool is_same;          // The padding is SAME, not VALID.
};

struct Crop {
  int64_t begin;
  int64_t end;
  int64_t output_padding;
};

// The runtime pads as the forward convolution from the output to the input would.
Crop CropOf(const StatedExtent& extent, const Shape& x, size_t axis) {
  const auto [kernel, stride, formula, is_same] = extent;
  const int64_t input = x[axis];
  const int64_t output = formula.factor * x.at(formula.axis) + formula.offset;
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
  Quantization kernel = graph.QuantizationOf(w);
  if (kernel.scale.rank() != 0 && kernel.axis != 0)
    throw NotCovered{"its weights' scales do not follow the output channels"};
  // The runtime takes signed weights as symmetric, whatever zero point the file states.
  if (IsSigned(weights->dtype())) {
    kernel.zero_point = Tensor::OfInts(DType::kInt32, kernel.zero_point.shape(),
                                       std::vector<int64_t>(kernel.zero_point.size()));
  }
  graph.QuantizationOf(x).AddTo(data, "input_");
  kernel.AddTo(data, "kernel_");
  graph.QuantizationOf(y).AddTo(data, "output_");
  AddActivation(options.activation(), graph.QuantizationOf(y), graph.TypeOf(y), data.attrs);
  if (const int32_t b = IndexAt(node.inputs(), kBias); b != -1) {
    const std::optional<Tensor> bias = graph.Constant(b);
    if (!bias) throw NotCovered{"its bias is computed at run time"};
    data.inputs["bias"] = *bias;
  } else if (graph.TypeOf(x) == DType::kInt16 &&
             options.bias_type() == tflite::ElementType::INT32) {
    // A case tells the width of its sums by the type of its bias.
    const int64_t channels = weights->shape().front();
    data.inputs["bias"] = Tensor::OfInts(DType::kInt32, {channels}, std::vector<int64_t>(channels));
  }
  return data;
}

// The output's height (axis 1) or width (axis 2): as the graph computes it, or else as the file or
// the dump has it. The input alone does not settle it, since up to `stride` sizes are valid.
ExtentFormula OutputExtent(TfliteGraph& graph, TfliteShapes& shapes, const DumpedTensors& dumped,
                           const tflite::Node& node, size_t axis) {
  const TfliteShapes::Formulas computed = shapes.Of(IndexAt(node.inputs(), kOutputShape));
  if (const auto formula = computed.size() == 4 ? computed[axis] : std::nullopt) {
    const bool is_of_x = formula->tensor == shapes.Source(IndexAt(node.inputs(), kData));
    if (formula->factor == 0 || (is_of_x && formula->axis < 4)) return *formula;
  }
  const ModelTensor y = graph.Describe(IndexAt(node.outputs(), 0));
  if (y.shape && y.shape->size() == 4 && (*y.shape)[axis] != kOpenExtent) return {(*y.shape)[axis]};
  const std::optional<Tensor> seen = Dumped(dumped, y);
  if (seen && seen->rank() == 4) return {seen->shape()[axis]};
  throw NotCovered{"only a dump can tell the shape of its output"};
}

}  // namespace

void DescribeTfliteConv(TfliteGraph& graph, TfliteShapes& shapes, const DumpedTensors& dumped,
                        const tflite::Node& node, Layer& layer) {
  const tflite::TransposeConvOptions* options = node.options_as_TransposeConvOptions();
  if (options == nullptr) throw InputError("has no options");
  if (options->stride_h() < 1 || options->stride_w() < 1)
    throw InputError("a stride is not positive");
  const int32_t x = IndexAt(node.inputs(), kData);
  if (IsFloat(graph.TypeOf(x))) throw NotCovered{"its data is not quantized"};
  const CaseData parameters = ConvParameters(graph, node, *options);
  SetInput(graph, x, layer);
  const int64_t channels = parameters.inputs.at("w").shape().back();
  if (!layer.constant_x && !layer.inputs.front().shape) {
    layer.inputs.front().shape = {kOpenExtent, kOpenExtent, kOpenExtent, channels};
    layer.usual_shape = FilledIn(*layer.inputs.front().shape);
  }

  const Shape& kernel = parameters.inputs.at("w").shape();
  const bool is_same = options->padding() == tflite::Padding::SAME;
  const StatedExtent height = {kernel[1], options->stride_h(),
                               OutputExtent(graph, shapes, dumped, node, 1), is_same};
  const StatedExtent width = {kernel[2], options->stride_w(),
                              OutputExtent(graph, shapes, dumped, node, 2), is_same};
  layer.bind = [=](const Tensor& data) {
    if (data.rank() != 4) throw InputError("its input must have 4 axes");
    const Crop rows = CropOf(height, data.shape(), 1);
    const Crop columns = CropOf(width, data.shape(), 2);
    CaseData bound = parameters;
    bound.inputs["x"] = data;
    bound.attrs["padding"] = Shape{rows.begin, columns.begin, rows.end, columns.end};
    bound.attrs["output_padding"] = Shape{rows.output_padding, columns.output_padding};
    return bound;
  };
}

}  // namespace qverify::internal
