#include "properties/model/execute.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "core/input_error.h"
#include "core/support/interrupt.h"
#include "core/support/text.h"
#include "properties/judge/trial.h"
#include "properties/model/forms.h"
#include "reference/reference.h"

namespace qverify::model {
namespace {

std::string NameAndKind(const Layer& layer) {
  return fmt::format("{} ({})", layer.name, layer.kind);
}

void Count(const Expectation& expectation, Allowed kind, const std::string& where, Doubts& doubts) {
  for (const ExpectedTensor& output : expectation.outputs)
    doubts.elements += std::ranges::count(output.allowed, kind);
  if (doubts.elements > 0 && doubts.first.empty()) doubts.first = where;
}

Tensors OnReference(const Layer& layer, const Form& form, Executed& executed) {
  const auto expected = reference::Expect(form.input, *form.profile);
  if (const auto* refusal = std::get_if<reference::Unsupported>(&expected))
    throw Stopped(fmt::format("{} cannot be run: {}", NameAndKind(layer), refusal->why));
  const auto& expectation = std::get<Expectation>(expected);
  Count(expectation, Allowed::kEnclosed, NameAndKind(layer), executed.enclosed);
  Count(expectation, Allowed::kUndefined,
        NameAndKind(layer) + ", which is " + expectation.undefined_because, executed.undefined);
  return expectation.Values();
}

Tensors OnSubject(const Layer& layer, const Form& form, const Subject& subject) {
  const Implementation& implementation = *subject.implementations.front();
  Reply reply = subject.Declares(form.input)
                    ? AskForOneAnswer(implementation, form.input, *form.profile)
                    : Reply::Unsupported("it is outside the declared subset");
  if (reply.kind == Reply::Kind::kUnsupported) {
    throw Stopped(fmt::format(
        "{} does not take {}: {}. The reference runs the operators that --op leaves out",
        implementation.name(), NameAndKind(layer), reply.message));
  }
  const std::optional<std::string> fault = reply.kind == Reply::Kind::kOutputs
                                               ? FormFault(form.input.outputs(), reply.outputs)
                                               : reply.message;
  if (fault)
    throw Stopped(
        fmt::format("{} failed on {}: {}", implementation.name(), NameAndKind(layer), *fault),
        /*of_failure=*/true);
  return std::move(reply.outputs);
}

TensorList RunLayer(const Model& model, size_t place, const TensorList& inputs,
                    const Execution& execution, Executed& executed) {
  const Layer& layer = model.layers[place];
  if (std::optional<TensorList> known =
          execution.known ? execution.known(place, inputs) : std::nullopt)
    return *std::move(known);
  if (execution.progress) execution.progress(place);
  const std::string where = fmt::format("{}: {}", model.path, NameAndKind(layer));
  if (layer.move) return Within(where, [&] { return layer.move(inputs); });
  const Form form = Within(where, [&] {
    return FormsUnder(layer, layer.bind(inputs), execution.profile_of(place)).front();
  });
  const bool is_own =
      execution.subject != nullptr &&
      (execution.ops.empty() || std::ranges::count(execution.ops, form.input.op().name) > 0);
  return form.LayerOutputs(layer, is_own ? OnSubject(layer, form, *execution.subject)
                                         : OnReference(layer, form, executed));
}

}  // namespace

bool IsRun(const Layer& layer) { return !layer.is_nested && layer.part_of.empty(); }

void RequireRunnable(const Model& model) {
  std::set<std::string_view> known;
  for (const ModelTensor& input : model.inputs) known.insert(input.name);
  const auto require = [&](const ModelTensor& tensor, const std::string& reader) {
    if (!known.contains(tensor.name))
      throw Stopped(
          fmt::format("{} needs {}, which is a state, or a real value that a quantized group keeps "
                      "to itself; `--impl adapter:NAME` can run such a model",
                      reader, Quoted(tensor.name)));
  };
  for (const Layer& layer : model.layers) {
    if (!IsRun(layer)) continue;
    if (!layer.bind && !layer.move) {
      throw Stopped(fmt::format(
          "{} is not covered: {}", NameAndKind(layer),
          layer.computes ? layer.not_covered : "qverify does not run that kind of node"));
    }
    for (const ModelTensor& input : layer.inputs) require(input, NameAndKind(layer));
    for (const ModelTensor& output : layer.outputs) known.insert(output.name);
  }
  for (const ModelTensor& output : model.outputs) require(output, "the model's output");
}

Executed Execute(const Model& model, Tensors inputs, const Execution& execution) {
  RequireRunnable(model);
  std::map<std::string_view, size_t> last_readers;
  for (size_t place = 0; place < model.layers.size(); ++place) {
    if (!IsRun(model.layers[place])) continue;
    for (const ModelTensor& input : model.layers[place].inputs) last_readers[input.name] = place;
  }
  for (const ModelTensor& output : model.outputs) last_readers[output.name] = SIZE_MAX;

  Executed executed;
  Tensors live;
  const auto add = [&](const std::string& name, Tensor tensor) {
    if (execution.sink) execution.sink(name, tensor);
    if (last_readers.contains(name)) live[name] = std::move(tensor);
  };
  for (auto& [name, tensor] : inputs) add(name, std::move(tensor));
  for (size_t place = 0; place < model.layers.size(); ++place) {
    const Layer& layer = model.layers[place];
    if (!IsRun(layer)) continue;
    if (Interrupted()) throw Stopped("interrupted");
    TensorList operands;
    operands.reserve(layer.inputs.size());
    for (const ModelTensor& input : layer.inputs) operands.push_back(live.at(input.name));
    for (const ModelTensor& input : layer.inputs) {
      if (last_readers.at(input.name) == place) live.erase(input.name);
    }
    TensorList outputs = RunLayer(model, place, operands, execution, executed);
    for (size_t k = 0; k < outputs.size(); ++k) add(layer.outputs[k].name, std::move(outputs[k]));
  }
  executed.outputs = std::move(live);
  return executed;
}

}  // namespace qverify::model
