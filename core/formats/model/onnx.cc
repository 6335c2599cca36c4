// Turns the nodes of an .onnx file into layers.

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <utility>

#include "core/formats/model/onnx_conv.h"
#include "core/formats/model/onnx_graph.h"
#include "core/formats/model/onnx_schema.h"
#include "core/formats/model/readers.h"
#include "core/input_error.h"

namespace qverify::internal {
namespace {

// A shape for x that suits the scales, with all that the file says about it.
Shape UsualShape(const std::optional<Shape>& pattern, const CaseData& conversion) {
  constexpr int64_t kElementsOfUnknownShape = 1024;
  const Shape& scales = conversion.inputs.at("scale").shape();
  if (scales.empty()) return FilledIn(pattern.value_or(Shape{kElementsOfUnknownShape}));

  const int64_t stated = std::get<int64_t>(conversion.attrs.at("axis"));
  if (!IntRange{-int64_t{kMaxRank}, kMaxRank}.Contains(stated))
    throw InputError("its axis is out of range");
  const auto block = conversion.attrs.find("block_size");
  const bool is_blocked = block != conversion.attrs.end();
  const size_t least_rank = is_blocked ? scales.size() : std::max(stated + 1, -stated);
  Shape shape = pattern.value_or(Shape(least_rank, kOpenExtent));
  for (int64_t axis = 0; axis < std::ssize(shape); ++axis) {
    const bool is_along = axis == stated || axis == stated + std::ssize(shape);
    if (shape[axis] != kOpenExtent) continue;
    if (!is_blocked && is_along) shape[axis] = scales.front();
    if (!is_blocked || axis >= std::ssize(scales)) continue;
    const int64_t length = std::clamp<int64_t>(std::get<int64_t>(block->second), 1, kMaxElements);
    shape[axis] = scales[axis] * (is_along ? length : 1);
  }
  return FilledIn(shape);
}

void DescribeConversion(OnnxGraph& graph, const OnnxNode& node, Layer& layer) {
  if (layer.outputs.size() != 1) throw InputError("must have one output");
  const CaseData conversion = graph.ConversionOf(node);
  SetCase(layer, conversion);
  if (graph.IsStored(node.Input(0))) {
    layer.constant_x = graph.Constant(node.Input(0));
    return;
  }
  if (node.Input(0).empty()) throw InputError("has no input");
  const bool quantizes = node.Is("QuantizeLinear");
  ModelTensor& x = layer.inputs.front();
  // x has the type of the scale that divides it, or of the zero point that is taken from it.
  if (!x.dtype) x.dtype = graph.Describe(node.Input(quantizes ? 1 : 2)).dtype;
  if (!x.dtype) throw NotCovered{"the file does not state the type of its input"};
  if (quantizes && !IsFloat(*x.dtype)) throw NotCovered{"it quantizes integers"};
  if (!x.shape) x.shape = layer.outputs.front().shape;
  layer.usual_shape = UsualShape(x.shape, conversion);
}

std::vector<ModelTensor> Computed(const OnnxGraph& graph,
                                  const std::vector<std::string_view>& values) {
  std::vector<ModelTensor> tensors;
  for (const std::string_view value : values) {
    if (!value.empty() && !graph.IsStored(value)) tensors.push_back(graph.Describe(value));
  }
  return tensors;
}

void Describe(OnnxGraph& graph, const OnnxNode& node, Layer& layer) {
  if (node.Is("ConvTranspose")) return DescribeOnnxConv(graph, node, layer);
  if (node.Is("QuantizeLinear") || node.Is("DequantizeLinear"))
    return DescribeConversion(graph, node, layer);
  if (node.Is("DynamicQuantizeLinear")) throw NotCovered{"its scale is computed at run time"};
  throw NotCovered{std::string(kOtherKind)};
}

}  // namespace

Model ReadOnnx(std::string_view bytes, const std::filesystem::path& path,
               const Implementation& reference) {
  const Message stored(bytes);
  if (!stored.Bytes(onnx::model::kGraph)) throw InputError("is not an ONNX model: it has no graph");
  if (!stored.Bytes(onnx::model::kOpsets))
    throw InputError("is cut short: it names no operator set");
  OnnxGraph graph(stored.Child(onnx::model::kGraph), path, reference);

  Model model = {.profile = "onnxruntime", .inputs = Computed(graph, graph.inputs())};
  std::set<std::string_view> names = {""};
  for (size_t place = 0; place < graph.nodes().size(); ++place) {
    const OnnxNode& node = graph.nodes()[place];
    if (node.Is("Constant")) continue;
    const bool is_named = names.insert(node.name).second;
    Layer layer = {.name = is_named ? std::string(node.name) : fmt::format("node{}", place),
                   .node = place,
                   .kind = std::string(node.kind),
                   .inputs = Computed(graph, node.inputs),
                   .outputs = Computed(graph, node.outputs)};
    TryToCover(layer, [&](Layer& covered) { Describe(graph, node, covered); });
    model.layers.push_back(std::move(layer));
  }
  return model;
}

}  // namespace qverify::internal
