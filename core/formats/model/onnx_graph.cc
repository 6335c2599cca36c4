#include "core/formats/model/onnx_graph.h"

#include <utility>

#include "core/formats/model/onnx_schema.h"
#include "core/formats/model/onnx_tensor.h"
#include "core/formats/model/readers.h"
#include "core/input_error.h"
#include "core/text.h"

namespace qverify::internal {
namespace {

ModelTensor DescribeStored(const Message& tensor) {
  return {.dtype = onnx::ElementType(tensor.Int(onnx::tensor::kType).value_or(0)),
          .shape = tensor.Ints(onnx::tensor::kShape)};
}

}  // namespace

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

std::string_view OnnxNode::Text(std::string_view attribute) const {
  const auto found = attributes.find(attribute);
  return found == attributes.end() ? "" : found->second.Text(onnx::attribute::kText);
}

OnnxGraph::OnnxGraph(const Message& graph, std::filesystem::path path,
                     const Implementation& reference)
    : path_(std::move(path)), reference_(reference) {
  for (const int field : {onnx::graph::kInputs, onnx::graph::kOutputs, onnx::graph::kValues}) {
    for (const Message& value : graph.Children(field)) Declare(value);
  }
  for (const Message& tensor : graph.Children(onnx::graph::kInitializers)) {
    stored_[tensor.Text(onnx::tensor::kName)] = tensor;
    described_[tensor.Text(onnx::tensor::kName)] = DescribeStored(tensor);
  }
  for (const Message& value : graph.Children(onnx::graph::kInputs)) {
    if (!IsStored(value.Text(onnx::value::kName)))
      inputs_.push_back(value.Text(onnx::value::kName));
  }
  for (const Message& node : graph.Children(onnx::graph::kNodes)) AddNode(node);
}

void OnnxGraph::Declare(const Message& value) {
  const Message type = value.Child(onnx::value::kType).Child(onnx::type::kTensor);
  ModelTensor& tensor = described_[value.Text(onnx::value::kName)];
  tensor.dtype = onnx::ElementType(type.Int(onnx::tensor_type::kElement).value_or(0));
  if (!type.Bytes(onnx::tensor_type::kShape)) return;
  Shape& shape = tensor.shape.emplace();
  for (const Message& extent :
       type.Child(onnx::tensor_type::kShape).Children(onnx::shape::kExtents))
    shape.push_back(extent.Int(onnx::extent::kValue).value_or(kOpenExtent));
}

void OnnxGraph::AddNode(const Message& stored) {
  OnnxNode node = {stored.Text(onnx::node::kName), stored.Text(onnx::node::kKind),
                   stored.Text(onnx::node::kDomain), stored.Texts(onnx::node::kInputs),
                   stored.Texts(onnx::node::kOutputs)};
  for (const Message& attribute : stored.Children(onnx::node::kAttributes))
    node.attributes[attribute.Text(onnx::attribute::kName)] = attribute;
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

// Many files state the types and shapes of their inputs and outputs alone.
void OnnxGraph::Infer(const OnnxNode& node) {
  const std::string_view y = node.Output();
  ModelTensor inferred = Describe(node.Input(0));
  const std::optional<DType> cast = onnx::ElementType(node.Int("to", 0));
  if (node.Is("Constant") && node.attributes.contains("value")) {
    stored_[y] = node.attributes.at("value").Child(onnx::attribute::kTensor);
    inferred = DescribeStored(stored_[y]);
  } else if (node.Is("Identity") || (node.Is("Cast") && cast && cast == inferred.dtype)) {
    origins_[y] = Origin(node.Input(0));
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

std::optional<Tensor> OnnxGraph::Stored(std::string_view value) {
  const std::string_view origin = Origin(value);
  if (!stored_.contains(origin)) return std::nullopt;
  if (!constants_.contains(origin)) {
    constants_[origin] = Within("tensor " + Quoted(origin),
                                [&] { return ReadOnnxTensor(stored_.at(origin), path_); });
  }
  return constants_.at(origin);
}

// A model from quantization-aware training stores real weights, and quantizes them on each run.
std::optional<Tensor> OnnxGraph::Constant(std::string_view value) {
  const OnnxNode* writer = WriterOf(value);
  if (writer == nullptr || !writer->Is("QuantizeLinear")) return Stored(value);
  const std::optional<Tensor> real = Stored(writer->Input(0));
  return real ? std::optional(Convert(ConversionOf(*writer), *real)) : std::nullopt;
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
