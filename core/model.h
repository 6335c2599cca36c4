// A network, as the list of its layers. core/formats/model/ reads one from a file.

#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "core/case.h"
#include "core/profile.h"
#include "core/tensor.h"

namespace qverify {

// In the shape of a ModelTensor, an extent that is known only at run time.
inline constexpr int64_t kOpenExtent = -1;

// A tensor that is computed at run time.
struct ModelTensor {
  std::string name;             // No other tensor of the model has it.
  std::optional<size_t> index;  // Where the format numbers its tensors.
  std::optional<DType> dtype;
  std::optional<Shape> shape;
  std::optional<double> step;  // If it is dequantized with one scale, that scale.
};

using TensorList = std::vector<Tensor>;

// One way in which a runtime may run a layer, other than as its file has it.
struct Rewrite {
  GraphRules by = GraphRules::kNone;
  bool is_left = false;      // To the runtime's other kernels, whose profile is the `fallback`.
  bool is_unsigned = false;  // Its int8 data and result are raised by 128, to uint8.
  Tensors inputs;            // These and the attributes replace those of its case.
  Attrs attrs;
};

// What a layer that is no case does, for an executor that plans its memory beforehand.
struct Motion {
  enum class Kind : uint8_t {
    kOther,
    kCopies,  // Each element of an output is a constant, or an element of a source.
    kFindsExtreme,
    kReadsShape,
  };

  Kind kind = Kind::kOther;
  // By their places among the inputs. The bytes of a source may first go through a table.
  std::map<size_t, std::optional<Tensor>> sources;
  std::function<TensorList(const TensorList& inputs)> after_tables;  // The rest of the move.

  int64_t axis = 0;  // Along which the place of the extreme is sought.
  bool is_least = false;
  bool takes_last = false;  // Of equals.
};

struct Layer {
  std::string name;
  size_t node = 0;   // Its place in the file's list of operators.
  std::string kind;  // As the format calls it.
  std::vector<ModelTensor> inputs;
  std::vector<ModelTensor> outputs;
  // Why no case describes it, as far as the file and the dump tell. Empty if one does.
  std::string not_covered;
  std::string op;  // The operator for its kind, covered or not. Empty if qverify has none.

  bool computes = true;                     // False if it only moves data, or works out a shape.
  bool is_nested = false;                   // It lies outside the main graph.
  std::optional<double> multiply_adds = 0;  // For a batch of one. Absent if a shape is not known.
  // Places among the layers. Together, their cases take in all that this layer does.
  std::vector<size_t> part_of;

  // For a layer that moves, selects or looks up data: its outputs. Throws InputError.
  std::function<TensorList(const TensorList& inputs)> move;
  Motion motion;

  // The rest is for a layer that is a case. It may have `bind` and not be covered, if only a run
  // can tell its shapes or its parameters. Throws InputError.
  std::function<CaseData(const TensorList& inputs)> bind;
  std::vector<Shape> usual_shapes;  // Of the inputs, with their open extents filled in.
  bool has_computed_parameters = false;
  bool has_one_spatial_axis = false;  // Its case has a height of 1, which its tensors lack.
  // Of those by one runtime, the first is what that does by default.
  std::vector<Rewrite> rewrites;
  // A group's result before it is quantized, where the graph has a tensor for that.
  std::optional<ModelTensor> real_output;

  bool is_covered() const { return not_covered.empty(); }

  // Throws InputError if the inputs do not suit the layer.
  Case CaseOn(const TensorList& given) const { return Case(bind(given)); }
  // On inputs of zeros.
  Case UsualCase() const;
  // The shape that the model's tensor has, for an output of its case.
  Shape ShapeOf(const OutputSpec& output) const;
};

struct Model {
  std::string path;
  std::string format;                       // "tflite" or "onnx".
  std::string profile;                      // That of the format's own runtime.
  std::vector<std::string> later_profiles;  // Of its successors, which a dump may follow instead.
  std::vector<ModelTensor> inputs;          // With the constants that a run may override.
  std::set<std::string> defaulted;          // The names of those constants.
  std::vector<ModelTensor> outputs;
  std::vector<Layer> layers;         // Each comes after those that it reads; nested ones last.
  std::set<std::string> overridden;  // The constants to which a dump gave other values.

  // For example "unet.tflite: node4".
  std::string PlaceOf(const Layer& layer) const;
};

// A tensor as one run of the model had it. Absent if that is not known. Throws InputError.
using DumpedTensors = std::function<std::optional<Tensor>(const ModelTensor&)>;

// Whether the shape is known, and has no open extent.
bool IsFixed(const std::optional<Shape>& pattern);

// A batch of 1, and 16 for any other open extent.
Shape FilledIn(Shape shape);

// Whether `shape` is `pattern`, whatever its open extents are.
bool Meets(const Shape& shape, const Shape& pattern);

// For example "[?, 8, 8, 3]".
std::string PatternText(const Shape& pattern);

}  // namespace qverify
