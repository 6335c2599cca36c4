// Follows the nodes of a .tflite file that compute one tensor's shape from another's, as converters
// write them where an extent is open: SHAPE, slices, sums and products, and PACK.

#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <vector>

#include "core/formats/model/tflite_graph.h"

namespace qverify::internal {

// factor * (extent `axis` of `tensor`) + offset. A constant has a factor of 0.
struct ExtentFormula {
  int64_t offset = 0;
  int64_t factor = 0;
  int32_t tensor = -1;
  size_t axis = 0;
};

class TfliteShapes {
 public:
  // One for each element of a tensor. Absent where it could not be followed.
  using Formulas = std::vector<std::optional<ExtentFormula>>;

  explicit TfliteShapes(TfliteGraph& graph) : graph_(graph) {}

  // Takes each node, in the order of the graph. Throws as the graph does.
  void Follow(tflite::Builtin kind, const tflite::Node& node);

  // Empty if nothing is known about the tensor's elements.
  Formulas Of(int32_t tensor);

  // The first tensor of a chain of conversions, which all keep the shape.
  int32_t Source(int32_t tensor) const;

 private:
  Formulas ExtentsOf(int32_t tensor) const;
  Formulas Sliced(const tflite::Node& node);
  Formulas Joined(const tflite::Node& node);
  Formulas Combined(tflite::Builtin kind, const tflite::Node& node);

  TfliteGraph& graph_;
  std::map<int32_t, Formulas> formulas_;
  std::map<int32_t, int32_t> sources_;
};

}  // namespace qverify::internal
