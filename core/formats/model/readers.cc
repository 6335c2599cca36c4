#include "core/formats/model/readers.h"

#include <fmt/format.h>

#include <utility>

#include "core/input_error.h"

namespace qverify::internal {

void TryToCover(Layer& layer, const DumpedTensors& dumped,
                const std::function<void(Layer&)>& describe) {
  std::string guess;
  try {
    Layer covered = layer;
    describe(covered);
    if (!covered.constant_x && !IsFixed(covered.inputs.front().shape)) {
      const std::optional<Tensor> x = Dumped(dumped, covered.inputs.front());
      if (x) covered.usual_shape = x->shape();
      guess = fmt::format(" for {} input of shape {}", x ? "the dumped" : "a guessed",
                          ShapeText(covered.usual_shape));
    }
    const Case usual = covered.UsualCase();
    covered.op = usual.data().op;
    covered.outputs.front().dtype = usual.outputs().front().dtype;
    layer = std::move(covered);
  } catch (const NotCovered& other) {
    layer.not_covered = other.why;
  } catch (const InputError& error) {
    layer.not_covered = fmt::format("it gives no valid case{} ({})", guess, error.what());
  } catch (const Unreadable& error) {
    throw InputError(fmt::format("{} ({})", layer.name, layer.kind), error.why);
  }
}

std::optional<Tensor> Dumped(const DumpedTensors& dumped, const ModelTensor& tensor) {
  return dumped ? FromFile("its dump", [&] { return dumped(tensor); }) : std::nullopt;
}

void SetCase(Layer& layer, CaseData without_x) {
  layer.bind = [without_x = std::move(without_x)](const Tensor& x) {
    CaseData data = without_x;
    data.inputs["x"] = x;
    return data;
  };
}

Tensor ScalarIfSingle(const Tensor& parameter) {
  return parameter.size() == 1 ? parameter.Reshaped({}) : parameter;
}

}  // namespace qverify::internal
