#include "core/formats/model/tflite_shapes.h"

#include <algorithm>

namespace qverify::internal {
namespace {

using tflite::Builtin;

// Absent unless the result is again linear in one extent, with terms that int32 holds.
std::optional<ExtentFormula> Apply(Builtin kind, ExtentFormula a, ExtentFormula b) {
  if (a.factor != 0 && b.factor != 0) return std::nullopt;
  ExtentFormula result = a.factor != 0 ? a : b;
  if (kind == Builtin::MUL) {
    result.factor = a.factor * b.offset + b.factor * a.offset;
    result.offset = a.offset * b.offset;
  } else {
    const int64_t sign = kind == Builtin::SUB ? -1 : 1;
    result.factor = a.factor + sign * b.factor;
    result.offset = a.offset + sign * b.offset;
  }
  const IntRange range = RangeOf(DType::kInt32);
  if (!range.Contains(result.factor) || !range.Contains(result.offset)) return std::nullopt;
  return result;
}

}  // namespace

void TfliteShapes::Follow(Builtin kind, const tflite::Node& node) {
  const int32_t x = IndexAt(node.inputs(), 0);
  const int32_t y = IndexAt(node.outputs(), 0);
  if (kind == Builtin::QUANTIZE || kind == Builtin::DEQUANTIZE) sources_[y] = Source(x);
  if (graph_.Describe(y).dtype != DType::kInt32) return;
  if (kind == Builtin::SHAPE) formulas_[y] = ExtentsOf(x);
  if (kind == Builtin::RESHAPE) formulas_[y] = Of(x);
  if (kind == Builtin::STRIDED_SLICE) formulas_[y] = Sliced(node);
  if (kind == Builtin::PACK || kind == Builtin::CONCATENATION) formulas_[y] = Joined(node);
  if (kind == Builtin::ADD || kind == Builtin::SUB || kind == Builtin::MUL)
    formulas_[y] = Combined(kind, node);
}

TfliteShapes::Formulas TfliteShapes::Of(int32_t tensor) {
  if (const auto found = formulas_.find(tensor); found != formulas_.end()) return found->second;
  const ModelTensor described = graph_.Describe(tensor);
  if (described.dtype != DType::kInt32 || !IsFixed(described.shape)) return {};
  const Shape& shape = *described.shape;
  if (shape.size() > 1 || (shape.size() == 1 && shape.front() > int64_t{kMaxRank})) return {};
  Formulas formulas(ElementCount(shape));
  if (const std::optional<Tensor> constant = graph_.Constant(tensor)) {
    for (size_t i = 0; i < formulas.size(); ++i) formulas[i] = ExtentFormula{constant->IntAt(i)};
  }
  return formulas;
}

int32_t TfliteShapes::Source(int32_t tensor) const {
  const auto found = sources_.find(tensor);
  return found == sources_.end() ? tensor : found->second;
}

TfliteShapes::Formulas TfliteShapes::ExtentsOf(int32_t tensor) const {
  Formulas extents;
  for (const int64_t extent : graph_.Describe(tensor).shape.value_or(Shape())) {
    extents.emplace_back(extent == kOpenExtent ? ExtentFormula{0, 1, Source(tensor), extents.size()}
                                               : ExtentFormula{extent});
  }
  return extents;
}

// Only a run of neighbours from a vector.
TfliteShapes::Formulas TfliteShapes::Sliced(const tflite::Node& node) {
  const Formulas whole = Of(IndexAt(node.inputs(), 0));
  const int64_t size = std::ssize(whole);
  const auto operand = [&](size_t place) -> std::optional<int64_t> {
    const Formulas given = Of(IndexAt(node.inputs(), place));
    if (given.size() != 1 || !given.front() || given.front()->factor != 0) return std::nullopt;
    return given.front()->offset;
  };
  const auto place_of = [&](int64_t index) {
    return std::clamp<int64_t>(index < 0 ? index + size : index, 0, size);
  };
  const tflite::StridedSliceOptions* options = node.options_as_StridedSliceOptions();
  const std::optional<int64_t> begin = operand(1);
  const std::optional<int64_t> end = operand(2);
  if (options == nullptr || options->ellipsis_mask() != 0 || options->new_axis_mask() != 0 ||
      options->offset() || !begin || !end || operand(3) != 1)
    return {};
  const int64_t first = options->begin_mask() != 0 ? 0 : place_of(*begin);
  int64_t last = options->end_mask() != 0 ? size : place_of(*end);
  if (options->shrink_axis_mask() != 0) last = std::min(first + 1, size);
  return {whole.begin() + first, whole.begin() + std::max(first, last)};
}

TfliteShapes::Formulas TfliteShapes::Joined(const tflite::Node& node) {
  Formulas joined;
  for (const int32_t input : Indexes(node.inputs())) {
    const Formulas part = Of(input);
    if (part.empty() || joined.size() > kMaxRank) return {};
    joined.insert(joined.end(), part.begin(), part.end());
  }
  return joined;
}

TfliteShapes::Formulas TfliteShapes::Combined(Builtin kind, const tflite::Node& node) {
  const Formulas a = Of(IndexAt(node.inputs(), 0));
  const Formulas b = Of(IndexAt(node.inputs(), 1));
  if (a.empty() || b.empty()) return {};
  Formulas results(std::max(a.size(), b.size()));
  for (size_t i = 0; i < results.size(); ++i) {
    const std::optional<ExtentFormula>& left = a[i % a.size()];
    const std::optional<ExtentFormula>& right = b[i % b.size()];
    if (left && right) results[i] = Apply(kind, *left, *right);
  }
  return results;
}

}  // namespace qverify::internal
