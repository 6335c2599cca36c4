// The main graph of an .onnx file: its nodes, who reads and writes each value, and its constants.

#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "core/formats/model/protobuf.h"
#include "core/formats/model/readers.h"
#include "core/implementation.h"
#include "core/model.h"

namespace qverify::internal {

struct OnnxNode {
  std::string_view name;
  std::string_view kind;
  std::string_view domain;
  std::vector<std::string_view> inputs;
  std::vector<std::string_view> outputs;
  std::map<std::string_view, Message> attributes;

  explicit OnnxNode(const Message& stored);

  // Whether it is that standard operator, or ONNX Runtime's own of the same name.
  bool Is(std::string_view standard) const;
  // Empty where an optional one is left out.
  std::string_view Input(size_t place) const { return place < inputs.size() ? inputs[place] : ""; }
  std::string_view Output() const { return outputs.empty() ? "" : outputs.front(); }
  int64_t Int(std::string_view attribute, int64_t fallback) const;
  Shape Ints(std::string_view attribute, const Shape& fallback) const;
  float Number(std::string_view attribute, float fallback) const;
  std::string_view Text(std::string_view attribute) const;
  // "Conv" for QLinearConv and for ConvInteger, and so on.
  std::string_view RealKind() const;
  // The operator that qverify has for its kind. Empty if there is none.
  std::string Operator() const;
};

// It refers to the file's bytes. Functions throw what TryToCover() catches.
class OnnxGraph {
 public:
  OnnxGraph(const Message& model, std::filesystem::path path, const Implementation& reference,
            const DumpedTensors& dumped);

  const std::vector<OnnxNode>& nodes() const { return nodes_; }
  // With the initializers that are listed as inputs, which a run may override.
  const std::vector<std::string_view>& inputs() const { return inputs_; }
  const std::vector<std::string_view>& outputs() const { return outputs_; }
  // Those of the initializers read so far to which the dump gave other values.
  const std::set<std::string>& overridden() const { return overridden_; }

  // Null for an input or an initializer.
  const OnnxNode* WriterOf(std::string_view value) const;
  std::vector<const OnnxNode*> ReadersOf(std::string_view value) const;

  // With its type and shape, as far as the file states them or they follow at once.
  ModelTensor Describe(std::string_view value) const;
  // The x of a QuantizeLinear or a DequantizeLinear, with a type.
  ModelTensor InputOf(const OnnxNode& conversion) const;

  bool IsStored(std::string_view value) const {
    return stored_.contains(Origin(value)) || constants_.contains(Origin(value));
  }
  // The value, if it is stored, or is a stored one that is quantized as the model runs.
  std::optional<Tensor> Constant(std::string_view value);

  // One that is left out is an empty vector.
  Operand OperandOf(std::string_view value);
  int64_t opset() const { return opset_; }

  // The case of a QuantizeLinear or a DequantizeLinear, without its x.
  CaseData ConversionOf(const OnnxNode& node);
  // Runs such a case on `x`.
  Tensor Convert(CaseData conversion, const Tensor& x) const;

 private:
  void AddNode(OnnxNode node);
  void AddConstant(const OnnxNode& node);
  void Declare(const Message& value);
  void Infer(const OnnxNode& node);
  std::optional<DType> OutputTypeOfQLinear(const OnnxNode& node) const;
  // Looks through the nodes that only pass a value on.
  std::string_view Origin(std::string_view value) const;
  std::optional<Tensor> Stored(std::string_view value);

  std::filesystem::path path_;
  const Implementation& reference_;
  const DumpedTensors& dumped_;
  int64_t opset_ = 0;
  std::vector<OnnxNode> nodes_;
  std::vector<std::string_view> inputs_;
  std::vector<std::string_view> outputs_;
  std::set<std::string> overridden_;
  std::map<std::string_view, size_t> writers_;
  std::multimap<std::string_view, size_t> readers_;
  std::map<std::string_view, std::string_view> origins_;
  std::map<std::string_view, ModelTensor> described_;
  std::map<std::string_view, Message> stored_;
  std::map<std::string_view, Tensor> constants_;
};

}  // namespace qverify::internal
