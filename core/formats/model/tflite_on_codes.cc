// The nodes of a .tflite file that take codes to codes without weights, and what all such nodes
// share.

#include <algorithm>
#include <cmath>
#include <set>

#include "core/formats/model/tflite_layers.h"

namespace qverify::internal {
namespace {

using tflite::Activation;
using tflite::Builtin;

int64_t WithinType(double level, DType dtype) {
  if (std::isnan(level)) throw InputError("has an activation, but no usable output scale");
  const IntRange codes = RangeOf(dtype);
  return static_cast<int64_t>(
      std::clamp(level, static_cast<double>(codes.min), static_cast<double>(codes.max)));
}

// `code_of` takes a real bound to its code.
template <class CodeOf>
Attrs ClampOf(Activation activation, const CodeOf& code_of) {
  if (activation > Activation::RELU6 || activation < Activation::NONE)
    throw NotCovered{"its fused activation is not a clamp"};
  Attrs attrs;
  if (activation == Activation::NONE) return attrs;
  attrs["qmin"] = code_of(activation == Activation::RELU_N1_TO_1 ? -1.0F : 0.0F);
  if (activation != Activation::RELU)
    attrs["qmax"] = code_of(activation == Activation::RELU6 ? 6.0F : 1.0F);
  return attrs;
}

float ScalarOf(const CaseData& data, const char* input) {
  return static_cast<float>(data.inputs.at(input).FloatAt(0));
}

void DescribeBinary(const TfliteNode& node) {
  const Activation activation = ActivationOfBinary(node.stored);
  CaseData data = node.WithOutput(activation);
  node.AddInput(0, "a_", data);
  node.AddInput(1, "b_", data);
  if (node.kind == Builtin::MUL && node.Input(0) == node.Input(1)) data.attrs["squares"] = true;
  node.NoteDelegatesClamp(activation, data);
  const Operand a = node.graph.OperandAt(node.stored, 0);
  const Operand b = node.graph.OperandAt(node.stored, 1);
  SetCase(node.layer, std::move(data), {{"a", a}, {"b", b}});
  GuessAlikeShapes(a, b, node.layer);
}

// Pools and resizes work on the stored codes, so the input takes the output's parameters,
// whatever the file gives it.
CaseData OnStoredCodes(const TfliteNode& node, Activation activation) {
  CaseData data = node.WithOutput(activation);
  node.graph.QuantizationOf(node.Output()).AddTo(data, "input_");
  data.attrs["data_layout"] = "NHWC";
  return data;
}

void DescribePool(const TfliteNode& node) {
  const auto& options = OptionsOf<tflite::PoolOptions>(node.stored);
  const Shape window = {options.window_h(), options.window_w()};
  CaseData data = OnStoredCodes(node, options.activation());
  data.attrs.insert(
      {{"window", window}, {"strides", Shape{options.stride_h(), options.stride_w()}}});
  if (node.kind == Builtin::MAX_POOL_2D && options.stride_h() <= window[0] &&
      options.stride_w() <= window[1])
    node.NoteDelegatesClamp(options.activation(), data);
  SetCase(node.layer, std::move(data), {{"x", ImagesOf(node, 0, kOpenExtent)}},
          [window, padding = options.padding()](CaseData& bound) {
            PadWindows(padding, window, bound);
          });
}

Shape ConstantInts(const TfliteNode& node, size_t place, const char* what) {
  const std::optional<Tensor> values = node.graph.Constant(node.Input(place));
  if (!values) throw NotCovered{std::string(what) + " computed at run time"};
  return values->Ints();
}

template <class Options>
void DescribeResize(const TfliteNode& node, const char* mode) {
  const auto* options = node.stored.options_as<Options>();
  CaseData data = OnStoredCodes(node, Activation::NONE);
  data.attrs.insert({{"size", ConstantInts(node, 1, "its size is")},
                     {"mode", mode},
                     {"align_corners", options != nullptr && options->align_corners()},
                     {"half_pixel", options != nullptr && options->half_pixel()}});
  SetCase(node.layer, std::move(data), {{"x", ImagesOf(node, 0, kOpenExtent)}});
}

void DescribeMean(const TfliteNode& node) {
  const auto* options = node.stored.options_as_ReducerOptions();
  CaseData data = node.WithOutput(Activation::NONE);
  node.AddInput(0, "input_", data);
  data.attrs["keep_dims"] = options != nullptr && options->keep_dims();
  // The runtime accepts a repeated axis, but a case does not.
  const auto fit = [stated = ConstantInts(node, 1, "its axes are")](CaseData& bound) {
    std::set<int64_t> axes;
    for (const int64_t axis : stated)
      axes.insert(axis < 0 ? axis + std::ssize(bound.inputs.at("x").shape()) : axis);
    bound.attrs["axes"] = Shape(axes.begin(), axes.end());
  };
  SetCase(node.layer, std::move(data), {{"x", node.graph.OperandAt(node.stored, 0)}}, fit);
}

}  // namespace

// A bound b becomes the code away(f32(b / scale)) + zero_point, within the type.
CaseData TfliteNode::WithOutput(Activation activation) const {
  const DType dtype = graph.TypeOf(Output());
  if (IsFloat(dtype)) throw NotCovered{"its data is not quantized"};
  CaseData data = {layer.op};
  graph.QuantizationOf(Output()).AddTo(data, "output_");
  data.attrs = ClampOf(activation, [&](float bound) {
    return WithinType(double{std::round(bound / ScalarOf(data, "output_scale"))} +
                          ScalarOf(data, "output_zero_point"),
                      dtype);
  });
  data.attrs["dtype"] = std::string(Name(dtype));
  return data;
}

void TfliteNode::AddInput(size_t place, const std::string& side, CaseData& data) const {
  graph.QuantizationOf(Input(place)).AddTo(data, side);
}

// In the delegate, a bound b becomes the code even(f32(f32(b / scale) + zero_point)).
void TfliteNode::NoteDelegatesClamp(Activation activation, const CaseData& data) const {
  const Attrs own = ClampOf(activation, [&](float bound) {
    return WithinType(std::nearbyint(bound / ScalarOf(data, "output_scale") +
                                     ScalarOf(data, "output_zero_point")),
                      graph.TypeOf(Output()));
  });
  const auto differs = [&](const auto& attr) { return data.attrs.at(attr.first) != attr.second; };
  if (std::ranges::any_of(own, differs))
    layer.rewrites = {{.by = GraphRules::kXnnpack, .attrs = own}};
}

void PadWindows(tflite::Padding padding, const Shape& spans, CaseData& data) {
  const Shape& x = data.inputs.at("x").shape();
  const Shape& strides = std::get<Shape>(data.attrs.at("strides"));
  if (x.size() != 4) throw InputError("its input must have 4 axes");
  if (std::ranges::min(strides) < 1) throw InputError("a stride is not positive");
  if (padding != tflite::Padding::SAME) return;
  const int64_t rows = SamePadding(x[1], spans[0], strides[0]);
  const int64_t columns = SamePadding(x[2], spans[1], strides[1]);
  data.attrs["padding"] = Shape{rows / 2, columns / 2, rows - rows / 2, columns - columns / 2};
}

Operand ImagesOf(const TfliteNode& node, size_t place, int64_t channels) {
  Operand x = node.graph.OperandAt(node.stored, place);
  if (!x.shape()) x.tensor.shape = {kOpenExtent, kOpenExtent, kOpenExtent, channels};
  return x;
}

void DescribeOnCodes(const TfliteNode& node) {
  const Builtin kind = node.kind;
  if (kind == Builtin::ADD || kind == Builtin::SUB || kind == Builtin::MUL)
    return DescribeBinary(node);
  if (kind == Builtin::AVERAGE_POOL_2D || kind == Builtin::MAX_POOL_2D) return DescribePool(node);
  if (kind == Builtin::RESIZE_BILINEAR)
    return DescribeResize<tflite::BilinearOptions>(node, "bilinear");
  if (kind == Builtin::RESIZE_NEAREST_NEIGHBOR)
    return DescribeResize<tflite::NearestOptions>(node, "nearest");
  if (kind == Builtin::MEAN) return DescribeMean(node);
  CaseData data = node.WithOutput(kind == Builtin::RELU6 ? Activation::RELU6 : Activation::NONE);
  node.AddInput(0, "input_", data);
  if (kind == Builtin::SOFTMAX)
    data.attrs["beta"] = OptionsOf<tflite::SoftmaxOptions>(node.stored).beta();
  if (kind == Builtin::LEAKY_RELU)
    data.attrs["alpha"] = OptionsOf<tflite::LeakyReluOptions>(node.stored).alpha();
  SetCase(node.layer, std::move(data), {{"x", node.graph.OperandAt(node.stored, 0)}});
}

}  // namespace qverify::internal
