// Runs a model, layer by layer, on the reference or on any implementation.

#pragma once

#include <functional>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include "core/model.h"
#include "properties/gate/subject.h"

namespace qverify::model {

// A model that is sound, but cannot be run to its end. The message names the layer.
struct Stopped : std::runtime_error {
  explicit Stopped(const std::string& why, bool of_failure = false)
      : std::runtime_error(why), is_failure(of_failure) {}

  bool is_failure;  // The implementation tried, and failed.
};

struct Execution {
  // By the layer's place.
  std::function<ProfilePtr(size_t)> profile_of;
  // Null for the reference. With `ops`, the layers of any other operator go to the reference.
  const Subject* subject = nullptr;
  std::vector<std::string> ops;

  // These three are optional. The first gets each tensor as soon as it is known, the inputs too.
  std::function<void(const std::string& name, const Tensor&)> sink;
  std::function<void(size_t place)> progress;
  // Outputs that are known for the layer at that place on these inputs, and so need no work.
  std::function<std::optional<TensorList>(size_t place, const TensorList& inputs)> known;
};

// The elements for which the reference gave one value of several.
struct Doubts {
  size_t elements = 0;
  std::string first;  // The layer.
};

struct Executed {
  Tensors outputs;
  Doubts enclosed;
  Doubts undefined;
};

// Whether a run computes the layer by itself, and not as part of a group.
bool IsRun(const Layer& layer);

// Throws Stopped for the first layer that nothing could run.
void RequireRunnable(const Model& model);

// A tensor is kept only until its last reader has run. Throws Stopped, or InputError for inputs
// that do not suit a layer.
Executed Execute(const Model& model, Tensors inputs, const Execution& execution);

}  // namespace qverify::model
