#include "core/formats/model/tflite_graph.h"

#include <fmt/format.h>

#include <cstring>
#include <utility>

#include "core/formats/model/packing.h"
#include "core/formats/model/readers.h"
#include "core/input_error.h"
#include "core/support/text.h"

namespace qverify::internal {
namespace {

template <class T>
size_t SizeOf(const flatbuffers::Vector<T>* items) {
  return items == nullptr ? 0 : items->size();
}

// Converters do not always align a vector of 64-bit numbers, so it is copied as bytes.
template <class T>
std::vector<T> Copied(const flatbuffers::Vector<T>* items) {
  std::vector<T> copy(SizeOf(items));
  if (!copy.empty()) std::memcpy(copy.data(), items->Data(), copy.size() * sizeof(T));
  return copy;
}

Shape ShapeOf(const flatbuffers::Vector<int32_t>* extents) {
  const std::vector<int32_t> narrow = Copied(extents);
  return {narrow.begin(), narrow.end()};
}

std::optional<DType> OwnType(const tflite::Tensor& tensor) {
  return DTypeNamed(Lowercase(tflite::EnumNameElementType(tensor.type())));
}

}  // namespace

int32_t IndexAt(const flatbuffers::Vector<int32_t>* indexes, size_t place) {
  return place < SizeOf(indexes) ? indexes->Get(place) : -1;
}

std::vector<int32_t> Indexes(const flatbuffers::Vector<int32_t>* indexes) {
  return Copied(indexes);
}

TfliteGraph::TfliteGraph(std::string_view file, const tflite::Model& model, size_t subgraph)
    : file_(file),
      model_(model),
      graph_(*model.subgraphs()->Get(subgraph)),
      prefix_(subgraph == 0 ? "" : fmt::format("subgraph{}/", subgraph)),
      names_(SizeOf(graph_.tensors())) {
  std::map<std::string, size_t> uses;
  for (size_t i = 0; i < names_.size(); ++i) {
    names_[i] = flatbuffers::GetString(graph_.tensors()->Get(i)->name());
    ++uses[names_[i]];
  }
  for (size_t i = 0; i < names_.size(); ++i) {
    const bool is_unique = !names_[i].empty() && uses[names_[i]] == 1;
    if (!is_unique) {
      names_[i] = fmt::format("tensor_{}", i);
      // Tensors are wired by name, and another may really have this one.
      while (uses.contains(names_[i])) names_[i] += '_';
    }
    names_[i].insert(0, prefix_);
  }
}

const tflite::Tensor& TfliteGraph::At(int32_t index) const {
  if (index < 0 || index >= std::ssize(names_))
    throw InputError(fmt::format("refers to tensor {}, but there are {}", index, names_.size()));
  return *graph_.tensors()->Get(index);
}

std::string_view TfliteGraph::BytesOf(const tflite::Tensor& tensor) const {
  if (tensor.buffer() == 0) return {};
  if (tensor.buffer() >= SizeOf(model_.buffers())) {
    throw InputError(fmt::format("refers to buffer {}, but there are {}", tensor.buffer(),
                                 SizeOf(model_.buffers())));
  }
  const tflite::Buffer& buffer = *model_.buffers()->Get(tensor.buffer());
  if (SizeOf(buffer.data()) > 0)
    return {reinterpret_cast<const char*>(buffer.data()->Data()), buffer.data()->size()};
  if (buffer.offset() <= 1) return {};
  if (buffer.offset() > file_.size() || buffer.size() > file_.size() - buffer.offset())
    throw InputError(fmt::format("is cut short: buffer {} lies past its end", tensor.buffer()));
  return file_.substr(buffer.offset(), buffer.size());
}

bool TfliteGraph::IsConstant(const tflite::Tensor& tensor) const {
  return !BytesOf(tensor).empty() || tensor.external_buffer() != 0;
}

ModelTensor TfliteGraph::Describe(int32_t index) const {
  if (index == -1) return {};
  ModelTensor tensor = {.dtype = OwnType(At(index)), .shape = Pattern(index)};
  tensor.name = names_[index];
  if (prefix_.empty()) tensor.index = index;
  return tensor;
}

std::vector<ModelTensor> TfliteGraph::Computed(const flatbuffers::Vector<int32_t>* indexes) const {
  std::vector<ModelTensor> tensors;
  for (const int32_t index : Copied(indexes)) {
    if (index != -1 && !IsConstant(index)) tensors.push_back(Describe(index));
  }
  return tensors;
}

DType TfliteGraph::TypeOf(int32_t index) const {
  if (const std::optional<DType> dtype = OwnType(At(index))) return *dtype;
  throw NotCovered{"it has a type of element that qverify lacks"};
}

Shape TfliteGraph::StoredShape(int32_t index) const { return ShapeOf(At(index).shape()); }

std::optional<Shape> TfliteGraph::Pattern(int32_t index) const {
  Shape signature = ShapeOf(At(index).shape_signature());
  if (!signature.empty()) return signature;
  const bool has_rank = !StoredShape(index).empty() || At(index).has_rank() || IsConstant(index);
  return has_rank ? std::optional(StoredShape(index)) : std::nullopt;
}

TfliteGraph::Quantization TfliteGraph::QuantizationOf(int32_t index) const {
  const tflite::Quantization* stored = At(index).quantization();
  if (stored != nullptr && stored->details_kind() != 0)
    throw NotCovered{"it has blockwise or custom quantization"};
  if (stored == nullptr || SizeOf(stored->scale()) == 0)
    throw NotCovered{fmt::format("its tensor {} has no scale", Quoted(names_[index]))};

  const std::vector<float> scales = Copied(stored->scale());
  std::vector<int64_t> zero_points = Copied(stored->zero_point());
  if (zero_points.size() <= 1)
    zero_points.resize(scales.size(), zero_points.empty() ? 0 : zero_points[0]);
  const Shape shape = {std::ssize(scales)};
  return Within("the zero points of " + Quoted(names_[index]), [&]() -> Quantization {
    return {
        ScalarIfSingle(Tensor::OfFloats(DType::kFloat32, shape, {scales.begin(), scales.end()})),
        ScalarIfSingle(Tensor::OfInts(DType::kInt32, shape, zero_points)), stored->axis()};
  });
}

bool TfliteGraph::ShareQuantization(int32_t one, int32_t other) const {
  const auto parameters = [&](int32_t index) {
    const tflite::Quantization* stored = At(index).quantization();
    return std::pair(Copied(stored == nullptr ? nullptr : stored->scale()),
                     Copied(stored == nullptr ? nullptr : stored->zero_point()));
  };
  return parameters(one) == parameters(other);
}

std::optional<Tensor> TfliteGraph::Constant(int32_t index) {
  const tflite::Tensor& tensor = At(index);
  if (!IsConstant(tensor)) return std::nullopt;
  if (tensor.sparsity() != nullptr) throw NotCovered{"it has a sparse tensor"};
  if (tensor.external_buffer() != 0) throw NotCovered{"its weights are in another file"};
  if (!constants_.contains(index)) {
    ElementCount(StoredShape(index));  // A tensor over the limit costs only its own layer.
    constants_[index] = FromFile("tensor " + Quoted(names_[index]), [&] {
      return Unpack(TypeOf(index), StoredShape(index), BytesOf(tensor));
    });
  }
  return constants_.at(index);
}

Operand TfliteGraph::OperandAt(const tflite::Node& node, size_t place) {
  const int32_t index = IndexAt(node.inputs(), place);
  TypeOf(index);
  return {Describe(index), Constant(index)};
}

}  // namespace qverify::internal
