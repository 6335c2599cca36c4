// Turns the operators of a .tflite file into layers.

#include <fmt/format.h>

#include <algorithm>

#include "core/formats/model/layer_work.h"
#include "core/formats/model/readers.h"
#include "core/formats/model/tflite_conv.h"
#include "core/formats/model/tflite_graph.h"
#include "core/formats/model/tflite_shapes.h"
#include "core/input_error.h"

namespace qverify::internal {
namespace {

using tflite::Builtin;

// QUANTIZE and DEQUANTIZE. The former requantizes an input that is quantized already.
void DescribeConversion(TfliteGraph& graph, const tflite::Node& node, Layer& layer) {
  const int32_t x = IndexAt(node.inputs(), 0);
  const int32_t y = IndexAt(node.outputs(), 0);
  const bool from_codes = !IsFloat(graph.TypeOf(x));
  const bool to_codes = !IsFloat(graph.TypeOf(y));
  if (!from_codes && !to_codes) throw NotCovered{"it only widens floats"};
  SetInput(graph, x, layer);

  CaseData data = {layer.op, {{"dtype", std::string(Name(graph.TypeOf(y)))}}};
  const bool requantizes = from_codes && to_codes;
  const auto add_side = [&](int32_t tensor, const std::string& side) {
    const TfliteGraph::Quantization given = graph.QuantizationOf(tensor);
    given.AddTo(data, requantizes ? side : "");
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
  if (options->narrow_range()) throw NotCovered{"the runtime refuses its narrow range"};
  SetInput(graph, IndexAt(node.inputs(), 0), layer);
  SetCase(layer,
          {"fake_quant_min_max",
           {{"num_bits", int64_t{options->num_bits()}}},
           {{"min", Tensor::Scalar(options->min())}, {"max", Tensor::Scalar(options->max())}}});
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

// Empty if qverify has no operator for the node.
std::string OperatorOf(Builtin kind, const TfliteGraph& graph, const tflite::Node& node) {
  if (kind == Builtin::TRANSPOSE_CONV) return "conv2d_transpose";
  if (kind == Builtin::FAKE_QUANT) return "fake_quant_min_max";
  const std::optional<DType> x = graph.Describe(IndexAt(node.inputs(), 0)).dtype;
  const bool from_floats = x && IsFloat(*x);
  if (kind == Builtin::QUANTIZE) return from_floats ? "quantize" : "requantize";
  return kind == Builtin::DEQUANTIZE && !from_floats ? "dequantize" : "";
}

// CONCATENATION rescales the inputs whose parameters are not the output's.
bool Rescales(Builtin kind, const TfliteGraph& graph, const tflite::Node& node) {
  return kind == Builtin::CONCATENATION &&
         std::ranges::any_of(Indexes(node.inputs()), [&](int32_t input) {
           return !graph.ShareQuantization(input, IndexAt(node.outputs(), 0));
         });
}

class SubgraphReader {
 public:
  SubgraphReader(std::string_view file, const tflite::Model& model, size_t subgraph,
                 const DumpedTensors& dumped)
      : model_(model), dumped_(dumped), graph_(file, model, subgraph), shapes_(graph_) {}

  const TfliteGraph& graph() const { return graph_; }

  Layer Read(const tflite::Node& node, size_t place) {
    Layer layer = {.name = fmt::format("{}node{}", graph_.prefix(), place),
                   .node = place,
                   .is_nested = !graph_.prefix().empty()};
    const Builtin kind = Within(layer.name, [&] { return Outline(node, layer); });
    TryToCover(layer, dumped_, [&](Layer& covered) {
      shapes_.Follow(kind, node);
      if (kind == Builtin::TRANSPOSE_CONV)
        return DescribeTfliteConv(graph_, shapes_, dumped_, node, covered);
      if (kind == Builtin::FAKE_QUANT) return DescribeFakeQuant(graph_, node, covered);
      if (kind == Builtin::QUANTIZE || kind == Builtin::DEQUANTIZE)
        return DescribeConversion(graph_, node, covered);
      throw NotCovered{std::string(layer.computes ? kOtherKind : kOnlyMovesData)};
    });
    return layer;
  }

 private:
  // Fills in what every layer has, covered or not.
  Builtin Outline(const tflite::Node& node, Layer& layer) const {
    if (model_.kinds() == nullptr || node.kind() >= model_.kinds()->size())
      throw InputError("has an operator code that the file does not list");
    const Builtin kind = BuiltinOf(*model_.kinds()->Get(node.kind()));
    layer.kind = NameOf(*model_.kinds()->Get(node.kind()));
    layer.inputs = graph_.Computed(node.inputs());
    layer.outputs = graph_.Computed(node.outputs());
    layer.op = OperatorOf(kind, graph_, node);
    layer.computes =
        kind == Builtin::CUSTOM || !OnlyMovesData(layer.kind) || Rescales(kind, graph_, node);
    std::vector<ModelTensor> operands;
    for (const int32_t input : Indexes(node.inputs())) operands.push_back(graph_.Describe(input));
    layer.multiply_adds = MultiplyAdds(layer.kind, operands, layer.outputs, dumped_);
    return kind;
  }

  const tflite::Model& model_;
  const DumpedTensors& dumped_;
  TfliteGraph graph_;
  TfliteShapes shapes_;
};

}  // namespace

Model ReadTflite(std::string_view bytes, const DumpedTensors& dumped) {
  // In a file over 2 GB, the buffers follow the part that has a schema.
  const size_t size = std::min<size_t>(bytes.size(), FLATBUFFERS_MAX_BUFFER_SIZE - 1);
  const auto* start = reinterpret_cast<const uint8_t*>(bytes.data());
  flatbuffers::Verifier verifier(start, size);
  if (!tflite::VerifyModelBuffer(verifier))
    throw InputError("is cut short or damaged: it fails the FlatBuffers verifier");
  const tflite::Model& stored = *tflite::GetModel(start);
  if (stored.subgraphs() == nullptr || stored.subgraphs()->empty())
    throw InputError("has no graph");

  // LiteRT scales a uint8 convolution a little differently.

  Model model = {.profile = "tflite", .later_profile = "litert"};
  for (size_t index = 0; index < stored.subgraphs()->size(); ++index) {
    const tflite::Subgraph& subgraph = *stored.subgraphs()->Get(index);
    SubgraphReader reader(bytes, stored, index, dumped);
    if (index == 0) {
      model.inputs = reader.graph().Computed(subgraph.inputs());
      model.outputs = reader.graph().Computed(subgraph.outputs());
    }
    const size_t nodes = subgraph.nodes() == nullptr ? 0 : subgraph.nodes()->size();
    for (size_t place = 0; place < nodes; ++place)
      model.layers.push_back(reader.Read(*subgraph.nodes()->Get(place), place));
  }
  return model;
}

}  // namespace qverify::internal
