// The tensors of one subgraph of a verified .tflite file.

#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/formats/model/readers.h"
#include "core/model.h"
#include "tflite_generated.h"

namespace qverify::internal {

// -1 where there is none.
int32_t IndexAt(const flatbuffers::Vector<int32_t>* indexes, size_t place);
std::vector<int32_t> Indexes(const flatbuffers::Vector<int32_t>* indexes);

// Functions throw InputError or Unreadable for an inconsistent file, and NotCovered for a form of
// tensor that no case has.
class TfliteGraph {
 public:
  struct Quantization {
    Tensor scale;  // Both are scalars, or vectors along `axis`.
    Tensor zero_point;
    int64_t axis = 0;

    // `side` is the prefix of the two inputs' names, such as "input_".
    void AddTo(CaseData& data, const std::string& side) const {
      data.inputs[side + "scale"] = scale;
      data.inputs[side + "zero_point"] = zero_point;
    }
  };

  // `file` holds the model, and any buffers that lie beyond it.
  TfliteGraph(std::string_view file, const tflite::Model& model, size_t subgraph);

  // Of the nodes and tensors of any subgraph but the first.
  const std::string& prefix() const { return prefix_; }

  ModelTensor Describe(int32_t index) const;
  // Leaves out the constants, and the optional tensors that are absent.
  std::vector<ModelTensor> Computed(const flatbuffers::Vector<int32_t>* indexes) const;

  DType TypeOf(int32_t index) const;
  // With its open extents. Absent if even the rank is open.
  std::optional<Shape> Pattern(int32_t index) const;
  Quantization QuantizationOf(int32_t index) const;
  // Whether the two have the same scales and zero points, or both have none.
  bool ShareQuantization(int32_t one, int32_t other) const;
  bool IsConstant(int32_t index) const { return IsConstant(At(index)); }
  std::optional<Tensor> Constant(int32_t index);
  // The node's input at that place, which it must have.
  Operand OperandAt(const tflite::Node& node, size_t place);

 private:
  const tflite::Tensor& At(int32_t index) const;
  Shape StoredShape(int32_t index) const;
  std::string_view BytesOf(const tflite::Tensor& tensor) const;
  bool IsConstant(const tflite::Tensor& tensor) const;

  std::string_view file_;
  const tflite::Model& model_;
  const tflite::Subgraph& graph_;
  std::string prefix_;
  std::vector<std::string> names_;
  std::map<int32_t, Tensor> constants_;
};

// Throws InputError if the node has none of that kind.
template <class Options>
const Options& OptionsOf(const tflite::Node& node) {
  const auto* options = node.options_as<Options>();
  if (options == nullptr) throw InputError("has no options");
  return *options;
}

// That which is fused into an ADD, a SUB or a MUL.
inline tflite::Activation ActivationOfBinary(const tflite::Node& node) {
  if (const auto* add = node.options_as_AddOptions()) return add->activation();
  if (const auto* sub = node.options_as_SubOptions()) return sub->activation();
  if (const auto* mul = node.options_as_MulOptions()) return mul->activation();
  return tflite::Activation::NONE;
}

}  // namespace qverify::internal
