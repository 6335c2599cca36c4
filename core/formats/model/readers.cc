#include "core/formats/model/readers.h"

#include <fmt/format.h>

#include <utility>

#include "core/formats/model/moves.h"
#include "core/input_error.h"
#include "core/operator.h"

namespace qverify::internal {

namespace {

// Takes the shapes that the file leaves open from the dump. Returns what was assumed, as in " for a
// guessed input of shape [1, 16]".
std::string SettleShapes(Layer& layer, const DumpedTensors& dumped) {
  std::string assumed;
  for (size_t place = 0; place < layer.inputs.size(); ++place) {
    if (IsFixed(layer.inputs[place].shape)) continue;
    const std::optional<Tensor> seen = Dumped(dumped, layer.inputs[place]);
    if (seen) layer.usual_shapes[place] = seen->shape();
    assumed = fmt::format(" for {} input of shape {}", seen ? "the dumped" : "a guessed",
                          ShapeText(layer.usual_shapes[place]));
  }
  return assumed;
}

void Validate(Layer& layer, const DumpedTensors& dumped) {
  const std::string assumed = SettleShapes(layer, dumped);
  try {
    const Case usual = layer.UsualCase();
    if (usual.outputs().size() != layer.outputs.size())
      throw InputError("has the wrong number of outputs");
    layer.op = usual.data().op;
    if (layer.outputs.size() == 1) layer.outputs.front().dtype = usual.outputs().front().dtype;
    if (layer.has_computed_parameters && !dumped)
      layer.not_covered = "its weights or parameters are computed at run time";
  } catch (const InputError& error) {
    layer.not_covered = fmt::format("it gives no valid case{} ({})", assumed, error.what());
    if (assumed.empty()) layer.bind = nullptr;
  }
}

// Puts each computed input in its place among the constants.
std::function<TensorList(const TensorList&)> Completion(Layer& layer,
                                                        const std::vector<Operand>& operands) {
  std::vector<std::optional<Tensor>> constants;
  layer.inputs.clear();
  for (const Operand& operand : operands) {
    constants.push_back(operand.constant);
    if (!operand.constant) layer.inputs.push_back(operand.tensor);
  }
  return [constants](const TensorList& inputs) {
    TensorList all;
    all.reserve(constants.size());
    auto next = inputs.begin();
    for (const std::optional<Tensor>& constant : constants)
      all.push_back(constant ? *constant : *next++);
    return all;
  };
}

}  // namespace

void TryToCover(Layer& layer, const DumpedTensors& dumped,
                const std::function<void(Layer&)>& describe) {
  try {
    Layer covered = layer;
    describe(covered);
    if (covered.bind) Validate(covered, dumped);
    if (covered.move)
      covered.not_covered =
          covered.computes ? "only a run or a dump can show its result" : kOnlyMovesData;
    layer = std::move(covered);
  } catch (const NotCovered& other) {
    layer.not_covered = other.why;
  } catch (const InputError& error) {
    layer.not_covered = fmt::format("it gives no valid case ({})", error.what());
  } catch (const Unreadable& error) {
    throw InputError(fmt::format("{} ({})", layer.name, layer.kind), error.why);
  }
}

std::optional<Tensor> Dumped(const DumpedTensors& dumped, const ModelTensor& tensor) {
  return dumped ? FromFile("its dump", [&] { return dumped(tensor); }) : std::nullopt;
}

void SetCase(Layer& layer, CaseData fixed,
             const std::vector<std::pair<std::string, Operand>>& operands,
             std::function<void(CaseData&)> fit) {
  std::vector<std::string> names;
  std::vector<Operand> all;
  for (const auto& [name, operand] : operands) {
    names.push_back(name);
    all.push_back(operand);
    if (operand.constant) continue;
    if (!operand.tensor.dtype) throw NotCovered{"the file does not state the type of its input"};
    const bool is_data = OperatorNamed(fixed.op).InputNamed(name).is_data();
    layer.has_computed_parameters = layer.has_computed_parameters || !is_data;
    layer.usual_shapes.push_back(
        FilledIn(operand.shape().value_or(is_data ? ShapeIfUnknown() : Shape())));
  }
  layer.bind = [fixed = std::move(fixed), names, complete = Completion(layer, all),
                fit = std::move(fit)](const TensorList& inputs) {
    CaseData data = fixed;
    const TensorList tensors = complete(inputs);
    for (size_t place = 0; place < names.size(); ++place)
      data.inputs[names[place]] = tensors[place];
    if (fit) fit(data);
    return data;
  };
}

void GuessAlikeShapes(const Operand& a, const Operand& b, Layer& layer) {
  const std::optional<Shape> stated = a.shape() ? a.shape() : b.shape();
  for (size_t place = 0; stated && place < layer.inputs.size(); ++place) {
    if (!layer.inputs[place].shape) layer.usual_shapes[place] = FilledIn(*stated);
  }
}

void SetMove(Layer& layer, std::vector<Operand> operands, Move move, Motion motion) {
  const auto sources = std::exchange(motion.sources, {});
  size_t input = 0;
  for (size_t place = 0; place < operands.size(); ++place) {
    std::optional<Tensor>& constant = operands[place].constant;
    if (const auto source = sources.find(place); source != sources.end()) {
      if (!constant) motion.sources[input] = source->second;
      if (constant && source->second) constant = LookedUp(*constant, *source->second);
    }
    if (!constant) ++input;
  }
  motion.after_tables = [complete = Completion(layer, operands), move = std::move(move),
                         count = layer.outputs.size()](const TensorList& inputs) {
    TensorList outputs = move(complete(inputs));
    if (outputs.size() != count) throw InputError("has the wrong number of outputs");
    return outputs;
  };
  layer.motion = motion;
  layer.move = [motion = std::move(motion)](TensorList inputs) {
    for (const auto& [place, table] : motion.sources) {
      if (table) inputs[place] = LookedUp(inputs[place], *table);
    }
    return motion.after_tables(inputs);
  };
}

Motion Copying(size_t begin, size_t end) {
  Motion motion = {.kind = Motion::Kind::kCopies};
  for (size_t place = begin; place < end; ++place) motion.sources[place] = std::nullopt;
  return motion;
}

Tensor ScalarIfSingle(const Tensor& parameter) {
  return parameter.size() == 1 ? parameter.Reshaped({}) : parameter;
}

}  // namespace qverify::internal
