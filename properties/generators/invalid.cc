#include "properties/generators/invalid.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "core/operator.h"
#include "properties/generators/internal/outline.h"
#include "properties/generators/internal/tensor_edits.h"
#include "properties/operator_properties.h"

namespace qverify {
namespace {

using Ints = std::vector<int64_t>;

// One more entry along an axis. From 1 it goes to 3 and so never merely broadcasts.
Tensor Lengthened(const Tensor& tensor, size_t axis) {
  Ints positions = generators::Sequence(0, tensor.shape()[axis]);
  positions.insert(positions.end(), positions.size() == 1 ? 2 : 1, 0);
  return generators::Gathered(tensor, axis, positions);
}

// The type of an input or an output.
DType TypeOf(const Case& valid, std::string_view name) {
  if (const Tensor* input = valid.Find(name)) return input->dtype();
  return std::ranges::find(valid.outputs(), name, &OutputSpec::name)->dtype;
}

void SpoilInputs(Spoilers& spoilers) {
  for (const auto& [name, tensor] : spoilers.valid().data().inputs) {
    spoilers.Try(name + " is missing", [&](CaseData& data) { data.inputs.erase(name); });
    for (size_t axis = 0; axis < tensor.rank() && tensor.size() > 0; ++axis) {
      spoilers.Try("the shape of " + name + " does not fit",
                   [&](CaseData& data) { data.inputs[name] = Lengthened(tensor, axis); });
    }
    const InputSpec& spec = spoilers.valid().op().InputNamed(name);
    if (spec.role != Role::kZeroPoint) continue;
    const DType codes = TypeOf(spoilers.valid(), spec.of);
    if (IsFloat(codes) || Bits(codes) >= 32) continue;
    spoilers.Try(name + " is outside its type", [&](CaseData& data) {
      data.inputs[name] = generators::Filled(DType::kInt32, tensor.shape(), RangeOf(codes).max + 1);
    });
  }
}

void SpoilCommonAttrs(Spoilers& spoilers) {
  const CaseData& data = spoilers.valid().data();
  const OutputSpec& output = spoilers.valid().outputs().front();
  if (spoilers.valid().placement().granularity != Granularity::kTensor) {
    spoilers.TrySetting("axis", static_cast<int64_t>(output.shape.size()),
                        "axis is beyond the rank");
    spoilers.Try("axis is missing", [](CaseData& edited) { edited.attrs.erase("axis"); });
    spoilers.TrySetting("block_size", int64_t{0}, "block_size is 0");
  }
  if (data.attrs.contains("qmin")) {
    spoilers.Try("qmin is above qmax",
                 [](CaseData& edited) { std::swap(edited.attrs["qmin"], edited.attrs["qmax"]); });
  }
  if (!IsFloat(output.dtype) && Bits(output.dtype) < 32) {
    spoilers.TrySetting("qmax", RangeOf(output.dtype).max + 1, "qmax is outside its type");
  }
}

void SpoilBounds(Spoilers& spoilers) {
  const std::string lower(spoilers.valid().op().NameOf(Role::kLowerBound));
  const std::string upper(spoilers.valid().op().NameOf(Role::kUpperBound));
  if (lower.empty()) return;
  spoilers.Try(lower + " is above " + upper,
               [&](CaseData& edited) { std::swap(edited.inputs[lower], edited.inputs[upper]); });
}

}  // namespace

InvalidCase Spoil(const Case& valid, Dice& dice) {
  Spoilers spoilers(valid);
  SpoilInputs(spoilers);
  SpoilCommonAttrs(spoilers);
  if (const auto own = PropertiesOf(valid.op()).spoil) own(spoilers);
  SpoilBounds(spoilers);
  // Every operator has a required input, so there is always one.
  return std::move(spoilers.found()[dice.Index(spoilers.found().size())]);
}

}  // namespace qverify
