// The tensors of one subgraph of a verified .tflite file.

#ifndef QVERIFY_CORE_FORMATS_MODEL_TFLITE_GRAPH_H_
#define QVERIFY_CORE_FORMATS_MODEL_TFLITE_GRAPH_H_

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/model.h"
#include "tflite_generated.h"

namespace qverify::internal {

// Each function throws InputError for an inconsistent file, and NotCovered for a form of tensor
// that no case has.
class TfliteGraph {
 public:
  struct Quantization {
    Tensor scale;  // Both are scalars, or vectors along `axis`.
    Tensor zero_point;
    int64_t axis = 0;
  };

  // `file` holds the model, and any buffers that lie beyond it.
  TfliteGraph(std::string_view file, const tflite::Model& model, size_t subgraph);

  // Of the nodes and tensors of any subgraph but the first.
  const std::string& prefix() const { return prefix_; }

  // Leaves out the constants, and the optional tensors that are absent.
  std::vector<ModelTensor> Computed(const flatbuffers::Vector<int32_t>* indexes) const;

  DType TypeOf(int32_t index) const;
  Shape StoredShape(int32_t index) const;
  Shape Pattern(int32_t index) const;  // With its open extents.
  Quantization QuantizationOf(int32_t index) const;
  std::optional<Tensor> Constant(int32_t index);

 private:
  const tflite::Tensor& At(int32_t index) const;
  std::string_view BytesOf(const tflite::Tensor& tensor) const;
  bool IsConstant(const tflite::Tensor& tensor) const;

  std::string_view file_;
  const tflite::Model& model_;
  const tflite::Subgraph& graph_;
  std::string prefix_;
  std::vector<std::string> names_;
  std::map<int32_t, Tensor> constants_;
};

}  // namespace qverify::internal

#endif  // QVERIFY_CORE_FORMATS_MODEL_TFLITE_GRAPH_H_
