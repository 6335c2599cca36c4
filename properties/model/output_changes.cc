#include "properties/model/output_changes.h"

#include <algorithm>
#include <cmath>
#include <mutex>
#include <tuple>
#include <utility>

#include "core/formats/model/moves.h"
#include "properties/gate/parallel.h"
#include "properties/model/execute.h"

namespace qverify::model {
namespace {

// Until a difference reaches a layer, and wherever it dies out, the layer's outputs are those of
// `all`.
std::optional<TensorList> UnchangedOutputs(const Layer& layer, const TensorList& inputs,
                                           const Tensors& all) {
  for (size_t place = 0; place < inputs.size(); ++place) {
    if (inputs[place] != all.at(layer.inputs[place].name)) return std::nullopt;
  }
  TensorList outputs;
  outputs.reserve(layer.outputs.size());
  for (const ModelTensor& output : layer.outputs) outputs.push_back(all.at(output.name));
  return outputs;
}

}  // namespace

Distance DistanceBetween(const Tensor& first, const Tensor& second, std::optional<double> step) {
  Distance distance = {.is_real = IsFloat(first.dtype())};
  distance.elements.Add(first, second);
  const size_t searched = distance.differing() > 0 ? first.size() : 0;
  for (size_t index = 0; index < searched; ++index) {
    const double one = first.FloatAt(index);
    if (std::isfinite(one)) distance.magnitude = std::max(distance.magnitude, std::abs(one));
    if (SameElement(first, second, index)) continue;
    const double apart = std::abs(second.FloatAt(index) - one);
    distance.largest = std::max(distance.largest, std::isnan(apart) ? HUGE_VAL : apart);
  }
  if (!distance.is_real && Bits(first.dtype()) <= 16) distance.steps = distance.largest;
  if (step && std::isfinite(distance.largest / *step))
    distance.steps = std::round(distance.largest / std::abs(*step));
  return distance;
}

std::optional<Tensor> LabelOf(const Tensor& scores) {
  const Shape& shape = scores.shape();
  const bool is_index = !IsFloat(scores.dtype()) && Bits(scores.dtype()) > 32;
  // Three axes are those of a sound or a sequence, and four may be an image of one pixel.
  const bool has_rows =
      shape.size() == 1 || shape.size() == 2 || (shape.size() == 4 && shape[1] * shape[2] == 1);
  if (is_index || !has_rows || shape.back() < 2) return std::nullopt;
  return PlaceOfExtreme(scores, -1, {});
}

OutputChanges ChangesBetween(const Model& model, const Tensors& first, const Tensors& second) {
  OutputChanges changes = {.inputs = 1};
  for (const ModelTensor& output : model.outputs) {
    if (!first.contains(output.name) || !second.contains(output.name)) continue;
    const Tensor& one = first.at(output.name);
    const Tensor& other = second.at(output.name);
    changes.distance += DistanceBetween(one, other, output.step);
    if (&output == &model.outputs.front() && LabelOf(one))
      changes.labels_differ = LabelOf(one) != LabelOf(other) ? 1 : 0;
  }
  changes.outputs_differ = changes.distance.differing() > 0 ? 1 : 0;
  return changes;
}

void Accumulate(const OutputChanges& more, OutputChanges& total) {
  total.inputs += more.inputs;
  total.outputs_differ += more.outputs_differ;
  if (more.labels_differ)
    total.labels_differ = total.labels_differ.value_or(0) + *more.labels_differ;
  total.distance += more.distance;
}

std::vector<LayerSwitch> SwitchEachLayer(const Model& model, const std::vector<Tensors>& inputs,
                                         const ModelPlan& first, const ModelPlan& second,
                                         const std::function<void(size_t, size_t)>& progress) {
  std::vector<LayerSwitch> switches;
  switches.reserve(model.layers.size());
  for (const Layer& layer : model.layers) switches.push_back({layer.name, layer.kind});
  std::mutex mutex;
  size_t done = 0;
  for (const Tensors& input : inputs) {
    Tensors all;
    Execution whole = {
        .profile_of = [&](size_t place) { return first.ProfileOf(model.layers[place]); }};
    whole.sink = [&](const std::string& name, const Tensor& tensor) { all.emplace(name, tensor); };
    Execute(model, input, whole);
    ParallelFor(model.layers.size(), first.jobs, [&](size_t switched) {
      if (IsRun(model.layers[switched]) && model.layers[switched].bind) {
        Execution one = {.profile_of = [&](size_t place) {
          return (place == switched ? second : first).ProfileOf(model.layers[place]);
        }};
        one.known = [&](size_t place, const TensorList& operands) {
          return place == switched ? std::nullopt
                                   : UnchangedOutputs(model.layers[place], operands, all);
        };
        Accumulate(ChangesBetween(model, all, Execute(model, input, one).outputs),
                   switches[switched].changes);
      }
      const std::scoped_lock lock(mutex);
      progress(++done, inputs.size() * model.layers.size());
    });
  }
  std::erase_if(switches, [](const LayerSwitch& one) { return one.changes.outputs_differ == 0; });
  std::ranges::stable_sort(switches, std::greater(), [](const LayerSwitch& one) {
    return std::tuple(one.changes.labels_differ, one.changes.distance.differing(),
                      one.changes.distance.largest);
  });
  return switches;
}

}  // namespace qverify::model
