// The reader of each format, and what they share.

#pragma once

#include <algorithm>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "core/implementation.h"
#include "core/input_error.h"
#include "core/model.h"

namespace qverify::internal {

// These throw InputError, without the file's name.
Model ReadTflite(std::string_view bytes, const DumpedTensors& dumped = {});
Model ReadOnnx(std::string_view bytes, const std::filesystem::path& path,
               const Implementation& reference, const DumpedTensors& dumped = {});

// Thrown for a layer that no case describes.
struct NotCovered {
  std::string why;
};

// Thrown where a file, rather than one layer, is at fault.
struct Unreadable {
  std::string why;
};

inline constexpr std::string_view kOtherKind = "qverify has no such operator";
inline constexpr std::string_view kOnlyMovesData = "it only moves data";

// Lets `describe` fill in a layer, and validates its case if it has one. After NotCovered or
// InputError the layer is not covered, for that reason, so that one odd layer does not cost the
// others. Unreadable becomes an InputError.
void TryToCover(Layer& layer, const DumpedTensors& dumped,
                const std::function<void(Layer&)>& describe);

// Calls `read`, and turns an InputError into Unreadable.
template <class Read>
auto FromFile(const std::string& what, const Read& read) {
  try {
    return Within(what, read);
  } catch (const InputError& error) {
    throw Unreadable{error.what()};
  }
}

// Absent without a dump. Throws Unreadable.
std::optional<Tensor> Dumped(const DumpedTensors& dumped, const ModelTensor& tensor);

// An input of a node: a constant, or else a tensor that is computed.
struct Operand {
  // Its own, or the file's with its open extents.
  std::optional<Shape> shape() const { return constant ? constant->shape() : tensor.shape; }

  ModelTensor tensor;
  std::optional<Tensor> constant;
};

// Makes the layer the case `fixed`, with each operand as the input of that name. `fit` then adds
// what depends on their shapes.
void SetCase(Layer& layer, CaseData fixed,
             const std::vector<std::pair<std::string, Operand>>& operands,
             std::function<void(CaseData&)> fit = {});

// Gives an operand whose shape the file does not state that of the other, as a guess.
void GuessAlikeShapes(const Operand& a, const Operand& b, Layer& layer);

using Move = std::function<TensorList(const TensorList& operands)>;

// The sources of `motion` are places among the operands, and `move` gets them after their tables.
void SetMove(Layer& layer, std::vector<Operand> operands, Move move, Motion motion);

// Of the operands from `begin` up to `end`.
Motion Copying(size_t begin, size_t end);

// With ceil(input / stride) outputs along an axis, the padding in all.
inline int64_t SamePadding(int64_t input, int64_t span, int64_t stride) {
  return std::max<int64_t>((input - 1) / stride * stride + span - input, 0);
}

// A vector of one entry becomes a scalar.
Tensor ScalarIfSingle(const Tensor& parameter);

// The shape to run a layer on where not even the rank is known.
inline Shape ShapeIfUnknown() { return {1024}; }

}  // namespace qverify::internal
