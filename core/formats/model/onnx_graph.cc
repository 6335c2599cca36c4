#include "core/formats/model/onnx_graph.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "core/formats/model/onnx_schema.h"
#include "core/formats/model/onnx_tensor.h"
#include "core/formats/model/readers.h"
#include "core/input_error.h"
#include "core/support/text.h"

namespace qverify::internal {
namespace {

ModelTensor DescribeStored(const Message& tensor) {
  return {.dtype = onnx::ElementType(tensor.Int(onnx::tensor::kType).value_or(0)),
          .shape = tensor.Ints(onnx::tensor::kShape)};
}

// Whether the first output has the type of the first input.
bool KeepsType(const OnnxNode& node) {
  // clang-format off
  static const std::set<std::string_view> kKinds = {
      "Abs", "Add", "AveragePool", "BatchNormalization", "Concat", "Conv", "ConvTranspose",
      "DepthToSpace", "Div", "Expand", "Flatten", "Gather", "Gelu", "Gemm", "GlobalAveragePool",
      "HardSigmoid", "HardSwish", "InstanceNormalization", "LayerNormalization", "LeakyRelu",
      "MatMul", "MaxPool", "Mul", "Neg", "PRelu", "Pad", "ReduceMean", "Reshape", "Resize",
      "Sigmoid", "Slice", "Softmax", "Split", "Squeeze", "Sub", "Tanh", "Tile", "Transpose",
      "Unsqueeze"};
  // clang-format on
  return kKinds.contains(node.kind) && node.Is(node.kind);
}

}  // namespace

OnnxNode::OnnxNode(const Message& stored)
    : name(stored.Text(onnx::node::kName)),
      kind(stored.Text(onnx::node::kKind)),
      domain(stored.Text(onnx::node::kDomain)),
      inputs(stored.Texts(onnx::node::kInputs)),
      outputs(stored.Texts(onnx::node::kOutputs)) {
  for (const Message& attribute : stored.Children(onnx::node::kAttributes))
    attributes[attribute.Text(onnx::attribute::kName)] = attribute;
}

std::string OnnxNode::Operator() const {
  static const std::map<std::string_view, std::string> kOperators = {
      {"ConvInteger", "conv2d"},          {"ConvTranspose", "conv2d_transpose"},
      {"DequantizeLinear", "dequantize"}, {"DynamicQuantizeLinear", "quantize"},
      {"MatMulInteger", "matmul"},        {"QGemm", "fully_connected"},
      {"QuantizeLinear", "quantize"}};
  if (kOperators.contains(kind)) return kOperators.at(kind);
  static const std::map<std::string_view, std::string> kOfReals = {
      {"Add", "add"},
      {"AveragePool", "average_pool2d"},
      {"Conv", "conv2d"},
      {"Gemm", "fully_connected"},
      {"GlobalAveragePool", "average_pool2d"},
      {"HardSwish", "hard_swish"},
      {"LeakyRelu", "leaky_relu"},
      {"MatMul", "matmul"},
      {"MaxPool", "max_pool2d"},
      {"Mul", "mul"},
      {"Sigmoid", "logistic"},
      {"Softmax", "softmax"},
      {"Sub", "sub"},
      {"Tanh", "tanh"}};
  return kOfReals.contains(RealKind()) && Is(kind) ? kOfReals.at(RealKind()) : "";
}

std::string_view OnnxNode::RealKind() const {
  if (kind == "QGemm") return "Gemm";
  if (kind == "ConvInteger" || kind == "MatMulInteger") return kind.substr(0, kind.find("Integer"));
  return kind.starts_with("QLinear") ? kind.substr(std::string_view("QLinear").size()) : kind;
}

bool OnnxNode::Is(std::string_view standard) const {
  return kind == standard && (domain.empty() || domain == "ai.onnx" || domain == "com.microsoft");
}

int64_t OnnxNode::Int(std::string_view attribute, int64_t fallback) const {
  const auto found = attributes.find(attribute);
  return found == attributes.end() ? fallback
                                   : found->second.Int(onnx::attribute::kInt).value_or(0);
}

Shape OnnxNode::Ints(std::string_view attribute, const Shape& fallback) const {
  const auto found = attributes.find(attribute);
  return found == attributes.end() ? fallback : found->second.Ints(onnx::attribute::kInts);
}

float OnnxNode::Number(std::string_view attribute, float fallback) const {
  const auto found = attributes.find(attribute);
  if (found == attributes.end()) return fallback;
  const std::vector<uint64_t> bits = found->second.FloatBits(onnx::attribute::kFloat);
  return bits.empty() ? 0 : std::bit_cast<float>(static_cast<uint32_t>(bits.back()));
}

std::string_view OnnxNode::Text(std::string_view attribute) const {
  const auto found = attributes.find(attribute);
  return found == attributes.end() ? "" : found->second.Text(onnx::attribute::kText);
}

OnnxGraph::OnnxGraph(const Message& model, std::filesystem::path path,
                     const Implementation& reference, const DumpedTensors& dumped)
    : path_(std::move(path)), reference_(reference), dumped_(dumped) {
  for (const Message& opset : model.Children(onnx::model::kOpsets)) {
    const std::string_view domain = opset.Text(onnx::opset::kDomain);
    if (domain.empty() || domain == "ai.onnx")
      opset_ = opset.Int(onnx::opset::kVersion).value_or(0);
  }
  const Message graph = model.Child(onnx::model::kGraph);
  for (const int field : {onnx::graph::kInputs, onnx::graph::kOutputs, onnx::graph::kValues}) {
    for (const Message& value : graph.Children(field)) Declare(value);
  }
  for (const Message& tensor : graph.Children(onnx::graph::kInitializers)) {
    stored_[tensor.Text(onnx::tensor::kName)] = tensor;
    described_[tensor.Text(onnx::tensor::kName)] = DescribeStored(tensor);
  }
  for (const Message& value : graph.Children(onnx::graph::kInputs))
    inputs_.push_back(value.Text(onnx::value::kName));
  for (const Message& value : graph.Children(onnx::graph::kOutputs))
    outputs_.push_back(value.Text(onnx::value::kName));
  for (const Message& node : graph.Children(onnx::graph::kNodes)) AddNode(OnnxNode(node));
}

void OnnxGraph::Declare(const Message& value) {
  const Message type = value.Child(onnx::value::kType).Child(onnx::type::kTensor);
  ModelTensor& tensor = described_[value.Text(onnx::value::kName)];
  tensor.dtype = onnx::ElementType(type.Int(onnx::tensor_type::kElement).value_or(0));
  if (!type.Bytes(onnx::tensor_type::kShape)) return;
  Shape& shape = tensor.shape.emplace();
  for (const Message& extent :
       type.Child(onnx::tensor_type::kShape).Children(onnx::shape::kExtents))
    shape.push_back(std::max(extent.Int(onnx::extent::kValue).value_or(kOpenExtent), kOpenExtent));
}

void OnnxGraph::AddNode(OnnxNode node) {
  for (const std::string_view input : node.inputs) readers_.emplace(input, nodes_.size());
  for (const std::string_view output : node.outputs) {
    if (output.empty()) continue;
    if (readers_.contains(output))
      throw InputError(Quoted(output) + " is read before it is written; sort the graph's nodes");
    if (!writers_.emplace(output, nodes_.size()).second)
      throw InputError(Quoted(output) + " is written twice");
  }
  if (!node.Output().empty()) Infer(node);
  nodes_.push_back(std::move(node));
}

// Its one attribute is a tensor, a number or a list of numbers. Any other is of a type that no case
// has, which an empty message stands for.
void OnnxGraph::AddConstant(const OnnxNode& node) {
  const std::string_view y = node.Output();
  const auto [form, value] = *node.attributes.begin();
  const bool is_list = form.ends_with('s');
  const auto shape_of = [&](auto& numbers) {
    if (!is_list) numbers.resize(1);  // A writer may leave out a 0.
    return is_list ? Shape{std::ssize(numbers)} : Shape();
  };
  if (form == "value_float" || form == "value_floats") {
    std::vector<uint64_t> bits =
        value.FloatBits(is_list ? onnx::attribute::kFloats : onnx::attribute::kFloat);
    const Shape shape = shape_of(bits);
    constants_[y] = Tensor::OfBits(DType::kFloat32, shape, bits);
  } else if (form == "value_int" || form == "value_ints") {
    std::vector<int64_t> numbers =
        value.Ints(is_list ? onnx::attribute::kInts : onnx::attribute::kInt);
    const Shape shape = shape_of(numbers);
    constants_[y] = Tensor::OfInts(DType::kInt64, shape, numbers);
  } else {
    stored_[y] = value.Child(onnx::attribute::kTensor);
    described_[y] = DescribeStored(stored_[y]);
    return;
  }
  described_[y] = {.dtype = constants_[y].dtype(), .shape = constants_[y].shape()};
}

// Many files state the types and shapes of their inputs and outputs alone.
void OnnxGraph::Infer(const OnnxNode& node) {
  const std::string_view y = node.Output();
  ModelTensor inferred = Describe(node.Input(0));
  const std::optional<DType> cast = onnx::ElementType(node.Int("to", 0));
  if (node.Is("Constant") && !node.attributes.empty()) return AddConstant(node);
  if (node.Is("Identity") || (node.Is("Cast") && cast && cast == inferred.dtype)) {
    origins_[y] = Origin(node.Input(0));
  } else if (node.Is("Cast")) {
    inferred.dtype = cast;
  } else if (KeepsType(node)) {
    inferred.shape.reset();
  } else if (node.Is("Shape") || node.Is("ArgMax") || node.Is("ArgMin")) {
    inferred = {.dtype = DType::kInt64};
  } else if (node.Is("ConvInteger") || node.Is("MatMulInteger")) {
    inferred = {.dtype = DType::kInt32};
  } else if (node.RealKind() != node.kind) {
    inferred = {.dtype = OutputTypeOfQLinear(node)};
  } else if (node.Is("DynamicQuantizeLinear") && node.outputs.size() == 3) {
    inferred.dtype = DType::kUInt8;
    described_[node.outputs[1]] = {.dtype = DType::kFloat32, .shape = Shape()};
    described_[node.outputs[2]] = {.dtype = DType::kUInt8, .shape = Shape()};
  } else if (node.Is("QuantizeLinear")) {
    inferred.dtype = node.Input(2).empty() ? DType::kUInt8 : Describe(node.Input(2)).dtype;
  } else if (node.Is("DequantizeLinear")) {
    inferred.dtype = Describe(node.Input(1)).dtype;
  } else if (!node.Is("Relu") && !node.Is("Clip")) {
    return;
  }
  if (const int64_t stated = node.Int("output_dtype", 0); stated != 0)
    inferred.dtype = onnx::ElementType(stated);
  ModelTensor& known = described_[y];
  if (!known.dtype) known.dtype = inferred.dtype;
  if (!known.shape) known.shape = inferred.shape;
  if (!node.Is("Split")) return;
  for (const std::string_view part : node.outputs) described_[part].dtype = known.dtype;
}

// That of the output's zero point, or else of the data. A QGemm without one gives reals.
std::optional<DType> OnnxGraph::OutputTypeOfQLinear(const OnnxNode& node) const {
  if (node.Is("QLinearConcat")) return Describe(node.Input(1)).dtype;
  if (node.Is("QGemm"))
    return node.Input(8).empty() ? DType::kFloat32 : Describe(node.Input(8)).dtype;
  const bool has_weights = node.Is("QLinearConv") || node.Is("QLinearMatMul");
  const std::optional<DType> data = Describe(node.Input(0)).dtype;
  return has_weights || !data ? Describe(node.Input(node.inputs.size() > 5 ? 7 : 4)).dtype : data;
}

std::string_view OnnxGraph::Origin(std::string_view value) const {
  const auto found = origins_.find(value);
  return found == origins_.end() ? value : found->second;
}

const OnnxNode* OnnxGraph::WriterOf(std::string_view value) const {
  const auto found = writers_.find(Origin(value));
  return found == writers_.end() ? nullptr : &nodes_[found->second];
}

std::vector<const OnnxNode*> OnnxGraph::ReadersOf(std::string_view value) const {
  std::vector<const OnnxNode*> readers;
  for (auto [at, end] = readers_.equal_range(value); at != end; ++at)
    readers.push_back(&nodes_[at->second]);
  return readers;
}

ModelTensor OnnxGraph::Describe(std::string_view value) const {
  const auto found = described_.find(value);
  ModelTensor tensor = found == described_.end() ? ModelTensor() : found->second;
  tensor.name = value;
  return tensor;
}

// Codes have the type of their zero point. Before opset 23, real data has that of its scale.
ModelTensor OnnxGraph::InputOf(const OnnxNode& conversion) const {
  constexpr int64_t kFirstOpsetOfMixedTypes = 23;
  const bool quantizes = conversion.Is("QuantizeLinear");
  ModelTensor x = Describe(conversion.Input(0));
  if (!x.dtype && (!quantizes || opset_ < kFirstOpsetOfMixedTypes))
    x.dtype = Describe(conversion.Input(quantizes ? 1 : 2)).dtype;
  if (x.dtype) return x;
  // Dumped codes tell nothing, since runtimes hand out 8-bit floats as uint8 too.
  const std::optional<Tensor> seen = quantizes ? Dumped(dumped_, x) : std::nullopt;
  if (!seen) throw NotCovered{"the file does not state the type of its input"};
  x.dtype = seen->dtype();
  return x;
}

std::optional<Tensor> OnnxGraph::Stored(std::string_view value) {
  const std::string_view origin = Origin(value);
  if (const auto known = constants_.find(origin); known != constants_.end()) return known->second;
  if (!stored_.contains(origin)) return std::nullopt;
  const ModelTensor described = Describe(origin);
  ElementCount(described.shape.value_or(Shape()));  // One over the limit costs only its own layer.
  Tensor tensor = FromFile("tensor " + Quoted(origin),
                           [&] { return ReadOnnxTensor(stored_.at(origin), path_); });
  const bool is_input = std::ranges::count(inputs_, origin) > 0;
  if (const std::optional<Tensor> given = is_input ? Dumped(dumped_, described) : std::nullopt) {
    if (*given != tensor) overridden_.emplace(origin);
    tensor = *given;
  }
  return constants_[origin] = tensor;
}

// A model from quantization-aware training stores real weights, and quantizes them on each run.
std::optional<Tensor> OnnxGraph::Constant(std::string_view value) {
  const OnnxNode* writer = WriterOf(value);
  if (writer == nullptr || !writer->Is("QuantizeLinear")) return Stored(value);
  const std::optional<Tensor> real = Stored(writer->Input(0));
  return real ? std::optional(Convert(ConversionOf(*writer), *real)) : std::nullopt;
}

Operand OnnxGraph::OperandOf(std::string_view value) {
  if (value.empty()) return {.constant = Tensor::OfInts(DType::kInt64, {0}, {})};
  return {Describe(value), Stored(value)};
}

CaseData OnnxGraph::ConversionOf(const OnnxNode& node) {
  const std::optional<Tensor> scale = Stored(node.Input(1));
  const std::optional<Tensor> zero_point = Stored(node.Input(2));
  if (!scale || (!zero_point && !node.Input(2).empty()))
    throw NotCovered{"its scale or zero point is computed at run time"};
  const std::optional<DType> output = Describe(node.Output()).dtype;
  if (!output) throw NotCovered{"it has a type of element that qverify lacks"};
  if (node.Int("precision", 0) != 0) throw NotCovered{"it states a precision for its division"};

  CaseData data = {node.Is("QuantizeLinear") ? "quantize" : "dequantize",
                   {{"dtype", std::string(Name(*output))}},
                   {{"scale", ScalarIfSingle(*scale)}}};
  if (zero_point) data.inputs["zero_point"] = ScalarIfSingle(*zero_point);
  if (IsSmallFloat(*output)) data.attrs["saturate"] = node.Int("saturate", 1) != 0;
  if (scale->size() == 1) return data;
  data.attrs["axis"] = node.Int("axis", 1);
  if (node.Int("block_size", 0) != 0) data.attrs["block_size"] = node.Int("block_size", 0);
  return data;
}

Tensor OnnxGraph::Convert(CaseData conversion, const Tensor& x) const {
  conversion.inputs["x"] = x;
  const Reply reply = reference_.Run(Case(std::move(conversion)), *BuiltinProfile("onnx"));
  if (reply.kind != Reply::Kind::kOutputs) throw NotCovered{reply.message};
  return reply.outputs.at("y");
}

}  // namespace qverify::internal
