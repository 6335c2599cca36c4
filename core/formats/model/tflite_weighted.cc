// The nodes of a .tflite file that have weights.

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "core/formats/model/moves.h"
#include "core/formats/model/readers.h"
#include "core/formats/model/tflite_layers.h"
#include "core/input_error.h"

namespace qverify::internal {
namespace {

// The places of TRANSPOSE_CONV's inputs. The other kinds have their weights in the same place.
enum ConvInput : uint8_t { kOutputShape, kWeights, kData, kBias };

struct WeightedForm {
  size_t data = 0;  // Places among the inputs.
  size_t bias = 2;
  size_t rank = 4;  // Of the weights.
  int64_t channel_axis = 0;
  tflite::Activation activation = tflite::Activation::NONE;
  tflite::ElementType bias_type = tflite::ElementType::FLOAT32;
};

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

// All but the data and the geometry.
CaseData WeightedCase(const TfliteNode& node, const WeightedForm& form) {
  TfliteGraph& graph = node.graph;
  if (IsFloat(graph.TypeOf(node.Input(form.data)))) throw NotCovered{"its data is not quantized"};
  const std::optional<Tensor> weights = graph.Constant(node.Input(kWeights));
  if (!weights) throw NotCovered{"its weights are computed at run time"};
  if (weights->rank() != form.rank)
    throw InputError(fmt::format("its weights must have {} axes", form.rank));
  if (Bits(graph.TypeOf(node.Output())) > 16) throw NotCovered{"its output has more than 16 bits"};

  CaseData data = node.WithOutput(form.activation);
  data.inputs["w"] = *weights;
  TfliteGraph::Quantization kernel = graph.QuantizationOf(node.Input(kWeights));
  if (kernel.scale.rank() != 0 && kernel.axis != form.channel_axis)
    throw NotCovered{"its weights' scales do not follow the output channels"};
  // A convolution takes signed weights as symmetric, whatever zero point the file states.
  if (IsSigned(weights->dtype()) && form.rank == 4) {
    kernel.zero_point = Tensor::OfInts(DType::kInt32, kernel.zero_point.shape(),
                                       std::vector<int64_t>(kernel.zero_point.size()));
  }
  node.AddInput(form.data, "input_", data);
  kernel.AddTo(data, "kernel_");
  if (node.Input(form.bias) != -1) {
    const std::optional<Tensor> bias = graph.Constant(node.Input(form.bias));
    if (!bias) throw NotCovered{"its bias is computed at run time"};
    data.inputs["bias"] = *bias;
  } else if (graph.TypeOf(node.Input(form.data)) == DType::kInt16 &&
             form.bias_type == tflite::ElementType::INT32) {
    // A case tells the width of its sums by the type of its bias.
    data.inputs["bias"] = VectorOf(DType::kInt32, Shape(weights->shape()[form.channel_axis]));
  }
  node.NoteDelegatesClamp(form.activation, data);
  if (weights->dtype() == DType::kUInt8 && kernel.axis != 0) node.LeaveToBuiltIn();
  return data;
}

template <class Options>
void DescribeForward(const TfliteNode& node, const Options& options, WeightedForm form) {
  form.activation = options.activation();
  const bool is_depthwise = form.channel_axis != 0;
  CaseData data = WeightedCase(node, form);
  const Shape kernel = data.inputs.at("w").shape();
  data.attrs.insert({{"strides", Shape{options.stride_h(), options.stride_w()}},
                     {"dilation", Shape{options.dilation_h(), options.dilation_w()}},
                     {"data_layout", "NHWC"},
                     {"kernel_layout", is_depthwise ? "IHWO" : "OHWI"}});
  const Shape spans = {(kernel[1] - 1) * options.dilation_h() + 1,
                       (kernel[2] - 1) * options.dilation_w() + 1};
  const auto fit = [=, padding = options.padding()](CaseData& bound) {
    PadWindows(padding, spans, bound);
    if (!is_depthwise)
      bound.attrs["groups"] =
          bound.inputs.at("x").shape().back() / std::max<int64_t>(kernel.back(), 1);
  };
  SetCase(node.layer, std::move(data), {{"x", ImagesOf(node, 0, kernel.back())}}, fit);
}

Tensor WithLastTwoSwapped(const Tensor& matrices) {
  if (matrices.rank() < 2) throw InputError("its operands must have at least 2 axes");
  Shape order(matrices.rank());
  std::iota(order.begin(), order.end(), 0);
  std::swap(order.end()[-1], order.end()[-2]);
  return Permuted(matrices, order);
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

void DescribeTransposedConv(const TfliteNode& node, TfliteShapes& shapes,
                            const DumpedTensors& dumped) {
  const auto& options = OptionsOf<tflite::TransposeConvOptions>(node.stored);
  if (options.stride_h() < 1 || options.stride_w() < 1)
    throw InputError("a stride is not positive");
  CaseData data = WeightedCase(node, {.data = kData,
                                      .bias = kBias,
                                      .activation = options.activation(),
                                      .bias_type = options.bias_type()});
  data.attrs.insert({{"strides", Shape{options.stride_h(), options.stride_w()}},
                     {"data_layout", "NHWC"},
                     {"kernel_layout", "OHWI"}});
  if (!node.graph.IsConstant(node.Input(kOutputShape))) node.LeaveToBuiltIn();

  const Shape kernel = data.inputs.at("w").shape();
  const bool is_same = options.padding() == tflite::Padding::SAME;
  const StatedExtent height = {kernel[1], options.stride_h(),
                               OutputExtent(node.graph, shapes, dumped, node.stored, 1), is_same};
  const StatedExtent width = {kernel[2], options.stride_w(),
                              OutputExtent(node.graph, shapes, dumped, node.stored, 2), is_same};
  SetCase(node.layer, std::move(data), {{"x", ImagesOf(node, kData, kernel.back())}},
          [=](CaseData& bound) {
            const Shape& x = bound.inputs.at("x").shape();
            if (x.size() != 4) throw InputError("its input must have 4 axes");
            const Crop rows = CropOf(height, x, 1);
            const Crop columns = CropOf(width, x, 2);
            bound.attrs["padding"] = Shape{rows.begin, columns.begin, rows.end, columns.end};
            bound.attrs["output_padding"] = Shape{rows.output_padding, columns.output_padding};
          });
}

void DescribeConv(const TfliteNode& node) {
  if (node.kind == tflite::Builtin::DEPTHWISE_CONV_2D)
    return DescribeForward(node, OptionsOf<tflite::DepthwiseOptions>(node.stored),
                           {.channel_axis = 3});
  const auto& options = OptionsOf<tflite::ConvOptions>(node.stored);
  DescribeForward(node, options, {.bias_type = options.bias_type()});
}

void DescribeFullyConnected(const TfliteNode& node) {
  const auto* options = node.stored.options_as_FullyConnectedOptions();
  if (options != nullptr && options->weights_format() != 0)
    throw NotCovered{"its weights are shuffled"};
  WeightedForm form = {.rank = 2};
  if (options != nullptr)
    form = {.rank = 2, .activation = options->activation(), .bias_type = options->bias_type()};
  CaseData data = WeightedCase(node, form);
  const int64_t terms = data.inputs.at("w").shape().back();
  const bool flattens = options == nullptr || !options->keep_num_dims();
  const Operand x = node.graph.OperandAt(node.stored, 0);
  SetCase(node.layer, std::move(data), {{"x", x}}, [=](CaseData& bound) {
    if (flattens) bound.inputs["x"] = Reshaped(bound.inputs.at("x"), {-1, terms});
  });
  if (!x.shape()) node.layer.usual_shapes = {{1, terms}};
}

void DescribeMatMul(const TfliteNode& node) {
  if (IsFloat(node.graph.TypeOf(node.Input(0)))) throw NotCovered{"its data is not quantized"};
  if (Bits(node.graph.TypeOf(node.Output())) > 16)
    throw NotCovered{"its output has more than 16 bits"};
  const auto* options = node.stored.options_as_MatMulOptions();
  const bool transposes_x = options != nullptr && options->transposes_x();
  const bool transposes_w = options != nullptr && options->transposes_w();
  CaseData data = node.WithOutput(tflite::Activation::NONE);
  node.AddInput(0, "input_", data);
  node.AddInput(1, "kernel_", data);
  SetCase(
      node.layer, std::move(data),
      {{"x", node.graph.OperandAt(node.stored, 0)}, {"w", node.graph.OperandAt(node.stored, 1)}},
      [=](CaseData& bound) {
        if (transposes_x) bound.inputs["x"] = WithLastTwoSwapped(bound.inputs.at("x"));
        if (transposes_w) bound.inputs["w"] = WithLastTwoSwapped(bound.inputs.at("w"));
      });
  if (transposes_x) node.LeaveToBuiltIn();
}

}  // namespace qverify::internal
