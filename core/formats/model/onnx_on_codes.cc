// The nodes of an .onnx file that take codes to codes without weights.

#include <algorithm>

#include "core/formats/model/onnx_layers.h"

namespace qverify::internal {
namespace {

void DescribePool(const OnnxNode& node, CaseData data, const Operand& x, Layer& layer) {
  const Shape dilations = node.Ints("dilations", {});
  if (std::ranges::count(dilations, 1) != std::ssize(dilations))
    throw NotCovered{"its window is dilated"};
  if (node.Int("count_include_pad", 0) != 0) {
    if (node.Int("ceil_mode", 0) != 0) throw NotCovered{"it counts only a part of its padding"};
    data.attrs["count_padding"] = true;
  }
  const Shape window = node.Ints("kernel_shape", {});
  if (window.empty() && !node.RealKind().starts_with("Global")) throw InputError("has no window");
  SetWindows(node, window, std::move(data), {{"x", x}}, kOpenExtent, layer);
}

// Checks a Softmax's axis. Before opset 13 the default is 1, and a row spans every axis from it on.
std::function<void(CaseData&)> AlongLastAxis(const OnnxGraph& graph, const OnnxNode& node) {
  const int64_t axis = node.Int("axis", node.Int("opset", graph.opset()) < 13 ? 1 : -1);
  return [axis](CaseData& data) {
    if (axis != -1 && axis != std::ssize(data.inputs.at("x").shape()) - 1)
      throw InputError("it is not along the last axis");
  };
}

}  // namespace

void DescribeOnCodes(OnnxGraph& graph, const OnnxNode& node, Layer& layer) {
  const std::string_view kind = node.RealKind();
  const Operand first = graph.OperandOf(node.Input(0));
  if (kind == "MaxPool" && first.tensor.dtype && !IsFloat(*first.tensor.dtype)) {
    const Tensors parameters = {{"input_scale", Tensor::Scalar(1.0F)},
                                {"output_scale", Tensor::Scalar(1.0F)}};
    return DescribePool(node, {layer.op, {}, parameters}, first, layer);
  }
  const bool is_binary = kind == "Add" || kind == "Sub" || kind == "Mul";
  const QuantizedNode read = ReadQuantized(graph, node, is_binary ? 2 : 1, layer);
  CaseData data = read.WithOutput(graph, layer.op);
  const Operand& x = read.inputs[0].operand;
  read.inputs[0].AddTo(data, is_binary ? "a" : "input");
  AddRewrites(graph, read, data, {}, layer);
  if (kind.ends_with("Pool")) return DescribePool(node, std::move(data), x, layer);
  if (is_binary) {
    read.inputs[1].AddTo(data, "b");
    SetCase(layer, std::move(data), {{"a", x}, {"b", read.inputs[1].operand}});
    return GuessAlikeShapes(x, read.inputs[1].operand, layer);
  }
  if (kind == "LeakyRelu") data.attrs["alpha"] = node.Number("alpha", 0.01F);
  SetCase(layer, std::move(data), {{"x", x}},
          kind == "Softmax" ? AlongLastAxis(graph, node) : nullptr);
  if (!x.shape()) layer.usual_shapes.front().insert(layer.usual_shapes.front().begin(), 1);
}

}  // namespace qverify::internal
