// Turns the operators of a .tflite file into layers.

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "core/formats/model/layer_work.h"
#include "core/formats/model/readers.h"
#include "core/formats/model/tflite_graph.h"
#include "core/formats/model/tflite_layers.h"
#include "core/formats/model/tflite_shapes.h"
#include "core/input_error.h"

namespace qverify::internal {
namespace {

using tflite::Builtin;

bool DelegateRequantizes(DType from, DType to, const CaseData& data) {
  const auto ratio = static_cast<float>(data.inputs.at("input_scale").FloatAt(0) /
                                        data.inputs.at("output_scale").FloatAt(0));
  return from == to && 0x1p-8F <= ratio && ratio <= 0x1p7F;
}

// QUANTIZE and DEQUANTIZE. The former requantizes an input that is quantized already.
void DescribeConversion(const TfliteNode& node) {
  const TfliteGraph& graph = node.graph;
  if (node.layer.outputs.size() != 1) throw InputError("must have one output");
  const DType from = graph.TypeOf(node.Input(0));
  const DType to = graph.TypeOf(node.Output());
  if (IsFloat(from) && IsFloat(to)) throw NotCovered{"it only widens floats"};

  CaseData data = {node.layer.op, {{"dtype", std::string(Name(to))}}};
  const bool requantizes = !IsFloat(from) && !IsFloat(to);
  const auto add_side = [&](int32_t tensor, const std::string& side) {
    const TfliteGraph::Quantization given = graph.QuantizationOf(tensor);
    given.AddTo(data, requantizes ? side : "");
    if (given.scale.rank() == 0) return;
    if (!data.attrs.try_emplace("axis", given.axis).second &&
        data.attrs["axis"] != Attr(given.axis))
      throw NotCovered{"its input and output are quantized along different axes"};
  };
  if (!IsFloat(from)) add_side(node.Input(0), "input_");
  if (!IsFloat(to)) add_side(node.Output(), "output_");
  if (data.attrs.contains("axis") || (requantizes && !DelegateRequantizes(from, to, data)))
    node.LeaveToBuiltIn();
  if (IsFloat(to) && !data.attrs.contains("axis"))
    node.layer.outputs.front().step = data.inputs.at("scale").FloatAt(0);
  SetCase(node.layer, std::move(data), {{"x", node.graph.OperandAt(node.stored, 0)}});
}

void DescribeFakeQuant(const TfliteNode& node) {
  const auto& options = OptionsOf<tflite::FakeQuantOptions>(node.stored);
  if (options.narrow_range()) throw NotCovered{"the runtime refuses its narrow range"};
  SetCase(node.layer,
          {node.layer.op,
           {{"num_bits", int64_t{options.num_bits()}}},
           {{"min", Tensor::Scalar(options.min())}, {"max", Tensor::Scalar(options.max())}}},
          {{"x", node.graph.OperandAt(node.stored, 0)}});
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
  static const std::map<Builtin, std::string> kOperators = {
      {Builtin::ADD, "add"},
      {Builtin::AVERAGE_POOL_2D, "average_pool2d"},
      {Builtin::BATCH_MATMUL, "matmul"},
      {Builtin::CONV_2D, "conv2d"},
      {Builtin::DEPTHWISE_CONV_2D, "depthwise_conv2d"},
      {Builtin::FAKE_QUANT, "fake_quant_min_max"},
      {Builtin::FULLY_CONNECTED, "fully_connected"},
      {Builtin::HARD_SWISH, "hard_swish"},
      {Builtin::LEAKY_RELU, "leaky_relu"},
      {Builtin::LOGISTIC, "logistic"},
      {Builtin::MAX_POOL_2D, "max_pool2d"},
      {Builtin::MEAN, "mean"},
      {Builtin::MUL, "mul"},
      {Builtin::RELU, "relu"},
      {Builtin::RELU6, "relu"},
      {Builtin::RESIZE_BILINEAR, "resize"},
      {Builtin::RESIZE_NEAREST_NEIGHBOR, "resize"},
      {Builtin::SOFTMAX, "softmax"},
      {Builtin::SUB, "sub"},
      {Builtin::TANH, "tanh"},
      {Builtin::TRANSPOSE_CONV, "conv2d_transpose"}};
  const std::optional<DType> x = graph.Describe(IndexAt(node.inputs(), 0)).dtype;
  const bool from_floats = x && IsFloat(*x);
  if (kind == Builtin::QUANTIZE) return from_floats ? "quantize" : "requantize";
  if (kind == Builtin::DEQUANTIZE) return from_floats ? "" : "dequantize";
  const bool counts = x && !from_floats && Bits(*x) >= 32 && kind != Builtin::TRANSPOSE_CONV;
  return kOperators.contains(kind) && !counts ? kOperators.at(kind) : "";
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
      Describe({graph_, kind, node, covered});
      const auto is_wide = [](const ModelTensor& tensor) { return tensor.dtype == DType::kInt16; };
      if (std::ranges::any_of(covered.inputs, is_wide) ||
          std::ranges::any_of(covered.outputs, is_wide))
        TfliteNode{graph_, kind, node, covered}.LeaveToBuiltIn();
    });
    return layer;
  }

 private:
  void Describe(const TfliteNode& node) {
    const Builtin kind = node.kind;
    if (kind == Builtin::TRANSPOSE_CONV) return DescribeTransposedConv(node, shapes_, dumped_);
    if (kind == Builtin::CONV_2D || kind == Builtin::DEPTHWISE_CONV_2D) return DescribeConv(node);
    if (kind == Builtin::FULLY_CONNECTED) return DescribeFullyConnected(node);
    if (kind == Builtin::BATCH_MATMUL) return DescribeMatMul(node);
    if (kind == Builtin::FAKE_QUANT) return DescribeFakeQuant(node);
    if (kind == Builtin::QUANTIZE || kind == Builtin::DEQUANTIZE) return DescribeConversion(node);
    if (!node.layer.op.empty()) return DescribeOnCodes(node);
    DescribeMove(node);
    if (!node.layer.move)
      throw NotCovered{std::string(node.layer.computes ? kOtherKind : kOnlyMovesData)};
  }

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

  Model model = {.profile = "tflite", .later_profiles = {"litert"}};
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
