// Turns the nodes of an .onnx file into layers.

#include <fmt/format.h>

#include <algorithm>
#include <iterator>
#include <map>
#include <set>
#include <utility>

#include "core/formats/model/layer_work.h"
#include "core/formats/model/onnx_graph.h"
#include "core/formats/model/onnx_layers.h"
#include "core/formats/model/onnx_nested.h"
#include "core/formats/model/onnx_schema.h"
#include "core/formats/model/readers.h"
#include "core/input_error.h"

namespace qverify::internal {
namespace {

// A shape for x that suits the scales, with all that the file says about it.
Shape UsualShape(const std::optional<Shape>& pattern, const CaseData& conversion) {
  const Shape& scales = conversion.inputs.at("scale").shape();
  if (scales.empty()) return FilledIn(pattern.value_or(ShapeIfUnknown()));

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
  if (node.Input(0).empty()) throw InputError("has no input");
  if (node.Is("DequantizeLinear") && !conversion.attrs.contains("axis"))
    layer.outputs.front().step = conversion.inputs.at("scale").FloatAt(0);
  Operand x = graph.OperandOf(node.Input(0));
  if (x.constant) return SetCase(layer, conversion, {{"x", x}});
  x.tensor = graph.InputOf(node);
  if (node.Is("QuantizeLinear") && !IsReal(x.tensor.dtype.value()))
    throw NotCovered{"it quantizes integers"};
  if (!x.shape()) x.tensor.shape = graph.Describe(node.Output()).shape;
  SetCase(layer, conversion, {{"x", x}});
  layer.usual_shapes = {UsualShape(x.shape(), conversion)};
}

// A Cast between real data and a small float is a conversion with a scale of 1. Returns whether the
// node is one.
bool DescribeCast(OnnxGraph& graph, const OnnxNode& node, Layer& layer) {
  if (!node.Is("Cast") || layer.outputs.size() != 1) return false;
  const std::optional<DType> from = graph.Describe(node.Input(0)).dtype;
  const std::optional<DType> to = layer.outputs.front().dtype;
  if (!from || !to || !IsFloat(*from) || !IsFloat(*to) || IsReal(*from) == IsReal(*to))
    return false;
  CaseData cast = {IsReal(*from) ? "quantize" : "dequantize",
                   {{"dtype", std::string(Name(*to))}},
                   {{"scale", Tensor::Scalar(1.0F)}}};
  layer.op = cast.op;
  if (IsReal(*from)) cast.attrs["saturate"] = node.Int("saturate", 1) != 0;
  if (*to == DType::kFloat8E8M0Fnu && !node.Text("round_mode").empty() &&
      node.Text("round_mode") != "up")
    throw NotCovered{"its round_mode is not up"};
  const Operand x = graph.OperandOf(node.Input(0));
  SetCase(layer, cast, {{"x", x}});
  if (!x.constant) layer.usual_shapes = {UsualShape(x.shape(), cast)};
  return true;
}

Operand RealsOf(OnnxGraph& graph, const OnnxNode& node) {
  if (node.outputs.size() != 3) throw InputError("must have three outputs");
  Operand x = graph.OperandOf(node.Input(0));
  x.tensor.dtype = DType::kFloat32;
  return x;
}

// The first of the two layers of a DynamicQuantizeLinear.
void DescribeDynamicParameters(OnnxGraph& graph, const OnnxNode& node, Layer& layer) {
  const Operand x = RealsOf(graph, node);
  layer.outputs = {graph.Describe(node.outputs[1]), graph.Describe(node.outputs[2])};
  SetCase(layer, {layer.op, {{"dtype", "uint8"}}}, {{"min", x}}, [](CaseData& data) {
    const Tensor& reals = data.inputs.at("min");
    if (reals.size() == 0) throw InputError("has an empty input");
    const auto [least, most] = std::ranges::minmax(reals.Floats());
    data.inputs["max"] = Tensor::Scalar(static_cast<float>(most));
    data.inputs["min"] = Tensor::Scalar(static_cast<float>(least));
  });
}

void DescribeDynamicCodes(OnnxGraph& graph, const OnnxNode& node, Layer& layer) {
  const Operand x = RealsOf(graph, node);
  layer.outputs = {graph.Describe(node.Output())};
  SetCase(layer, {layer.op, {{"dtype", "uint8"}}},
          {{"x", x},
           {"scale", graph.OperandOf(node.outputs[1])},
           {"zero_point", graph.OperandOf(node.outputs[2])}});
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
  static const std::set<std::string_view> kWeighted = {"Conv", "ConvTranspose", "Gemm", "MatMul"};
  if (node.Is("QuantizeLinear") || node.Is("DequantizeLinear"))
    return DescribeConversion(graph, node, layer);
  if (node.Is("DynamicQuantizeLinear")) return DescribeDynamicCodes(graph, node, layer);
  if (DescribeCast(graph, node, layer)) return;
  DescribeMove(graph, node, layer);
  if (layer.move) return layer.op.clear();
  if (layer.op.empty() || !node.Is(node.kind))
    throw NotCovered{std::string(layer.computes ? kOtherKind : kOnlyMovesData)};
  (kWeighted.contains(node.RealKind()) ? DescribeWeighted : DescribeOnCodes)(graph, node, layer);
}

std::vector<ModelTensor> Described(const OnnxGraph& graph,
                                   const std::vector<std::string_view>& values) {
  std::vector<ModelTensor> tensors;
  tensors.reserve(values.size());
  for (const std::string_view value : values) tensors.push_back(graph.Describe(value));
  return tensors;
}

bool MovesData(const OnnxGraph& graph, const OnnxNode& node) {
  const std::optional<DType> from = graph.Describe(node.Input(0)).dtype;
  if (node.Is("Cast")) return from && from == graph.Describe(node.Output()).dtype;
  return node.Is(node.kind) && OnlyMovesData(node.kind);
}

// A node is wholly part of some groups if nothing else can see its result: that is one's output, or
// is read only within them.
void MarkPartsOfGroups(const OnnxGraph& graph, std::vector<Layer>& layers) {
  std::map<const OnnxNode*, std::vector<size_t>> groups_of;
  for (size_t place = 0; place < layers.size(); ++place) {
    const OnnxNode& node = graph.nodes()[layers[place].node];
    if (!layers[place].real_output || (!layers[place].bind && !layers[place].move)) continue;
    groups_of[&node].push_back(place);
    for (const OnnxNode* part : PartsOfGroup(graph, node, layers[place]))
      groups_of[part].push_back(place);
  }
  for (Layer& layer : layers) {
    const OnnxNode& node = graph.nodes()[layer.node];
    const std::vector<size_t>& groups = groups_of[&node];
    if (groups.empty() || layer.real_output) continue;
    const bool is_hidden =
        std::ranges::count(graph.outputs(), node.Output()) == 0 &&
        std::ranges::all_of(graph.ReadersOf(node.Output()), [&](const OnnxNode* reader) {
          return std::ranges::find_first_of(groups_of[reader], groups) != groups_of[reader].end();
        });
    if (!is_hidden && layers[groups.front()].outputs.front().name != node.Output()) continue;
    layer.part_of = groups;
    if (layer.op.empty()) layer.not_covered = "it is judged as part of a group";
  }
}

}  // namespace

Model ReadOnnx(std::string_view bytes, const std::filesystem::path& path,
               const Implementation& reference, const DumpedTensors& dumped) {
  const Message stored(bytes);
  if (!stored.Bytes(onnx::model::kGraph)) throw InputError("is not an ONNX model: it has no graph");
  if (!stored.Bytes(onnx::model::kOpsets))
    throw InputError("is cut short: it names no operator set");
  OnnxGraph graph(stored, path, reference, dumped);

  Model model = {.profile = "onnxruntime",
                 .inputs = Described(graph, graph.inputs()),
                 .outputs = Computed(graph, graph.outputs())};
  std::set<std::string_view> in_file;
  for (const OnnxNode& node : graph.nodes()) in_file.insert(node.name);
  // Reports tell layers apart by name, and a node may really have one that is made up here.
  const auto unused = [&](std::string name) {
    while (in_file.contains(name)) name += '_';
    return name;
  };
  std::set<std::string_view> names = {""};
  for (size_t place = 0; place < graph.nodes().size(); ++place) {
    const OnnxNode& node = graph.nodes()[place];
    if (node.Is("Constant") || (node.Is("Identity") && graph.IsStored(node.Output()))) continue;
    const bool is_named = names.insert(node.name).second;
    Layer layer = {.name = is_named ? std::string(node.name) : unused(fmt::format("node{}", place)),
                   .node = place,
                   .kind = std::string(node.kind),
                   .inputs = Computed(graph, node.inputs),
                   .outputs = Computed(graph, node.outputs),
                   .op = node.Operator(),
                   .computes = !MovesData(graph, node)};
    layer.multiply_adds =
        MultiplyAdds(node.kind, Described(graph, node.inputs), layer.outputs, dumped);
    if (node.Is("DynamicQuantizeLinear")) {
      Layer& first = model.layers.emplace_back(layer);
      first.name = unused(layer.name + "/parameters");
      first.op = "choose_qparams";
      TryToCover(first, dumped,
                 [&](Layer& covered) { DescribeDynamicParameters(graph, node, covered); });
    }
    TryToCover(layer, dumped, [&](Layer& covered) { Describe(graph, node, covered); });
    model.layers.push_back(std::move(layer));
  }
  MarkPartsOfGroups(graph, model.layers);
  for (Layer& nested : NestedOnnxLayers(stored)) {
    nested.name = unused(nested.name);
    model.layers.push_back(std::move(nested));
  }
  model.overridden = graph.overridden();
  for (const std::string_view input : graph.inputs()) {
    if (graph.IsStored(input)) model.defaulted.emplace(input);
  }
  return model;
}

}  // namespace qverify::internal
