// A network, as the list of its layers. core/formats/model/ reads one from a file.

#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "core/case.h"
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
};

struct Layer {
  std::string name;
  size_t node = 0;   // Its place in the file's list of operators.
  std::string kind;  // As the format calls it.
  std::vector<ModelTensor> inputs;
  std::vector<ModelTensor> outputs;
  std::string not_covered;  // Why no case describes it. Empty if one does.
  std::string op;           // That of its kind, covered or not. Empty if qverify has none.

  bool computes = true;                     // False if it only moves data, or works out a shape.
  bool is_nested = false;                   // It lies outside the main graph.
  std::optional<double> multiply_adds = 0;  // For a batch of one. Absent if a shape is not known.
  // Places among the layers. Together, their cases take in all that this layer does.
  std::vector<size_t> part_of;

  // The rest is for a covered layer. That has one output, and one input unless x is a constant.
  std::optional<Tensor> constant_x;
  Shape usual_shape;  // Of x, with its open extents filled in.
  // The case for an x of the model's own rank. Throws InputError.
  std::function<CaseData(const Tensor& x)> bind;
  // What the runtime's optimizer puts in the place of a float bias.
  std::optional<Tensor> rounded_bias;
  // A convolution's result before it is quantized, where the graph has a tensor for that.
  std::optional<ModelTensor> real_output;

  bool is_covered() const { return not_covered.empty(); }

  // Throws InputError if x does not suit the layer.
  Case CaseOn(const Tensor& x) const { return Case(bind(x)); }
  // With the constant x, or else one of zeros.
  Case UsualCase() const;
};

struct Model {
  std::string path;
  std::string profile;              // That of the format's own runtime.
  std::string later_profile;        // That of a later name of it, which a dump may follow instead.
  std::vector<ModelTensor> inputs;  // With the constants that a run may override.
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
