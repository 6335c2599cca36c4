#include "properties/generators/invalid.h"

#include <algorithm>
#include <functional>
#include <utility>
#include <vector>

#include "core/operator.h"
#include "properties/generators/internal/outline.h"
#include "properties/generators/internal/tensor_edits.h"

namespace qverify {
namespace {

using Ints = std::vector<int64_t>;

// Collects edits of one case, and keeps those that make it invalid.
class Spoilers {
 public:
  explicit Spoilers(const Case& valid) : valid_(valid) {}

  const Case& valid() const { return valid_; }
  std::vector<InvalidCase>& found() { return found_; }

  void Try(std::string spoilt, const std::function<void(CaseData&)>& edit) {
    CaseData data = valid_.data();
    edit(data);
    if (!Case::IfValid(data)) found_.push_back({std::move(data), std::move(spoilt)});
  }

  // Only if the case has that attribute.
  template <class T>
  void TryAttr(const std::string& name, std::string spoilt, const std::function<void(T&)>& edit) {
    if (!valid_.data().attrs.contains(name)) return;
    Try(std::move(spoilt), [&](CaseData& data) { edit(std::get<T>(data.attrs.at(name))); });
  }

  void TrySetting(const std::string& name, const Attr& value, std::string spoilt) {
    if (!valid_.data().attrs.contains(name)) return;
    Try(std::move(spoilt), [&](CaseData& data) { data.attrs[name] = value; });
  }

 private:
  const Case& valid_;
  std::vector<InvalidCase> found_;
};

// One more entry along an axis. From 1 it goes to 3 and so never merely broadcasts.
Tensor Lengthened(const Tensor& tensor, size_t axis) {
  Ints positions = generators::Sequence(0, tensor.shape()[axis]);
  positions.insert(positions.end(), positions.size() == 1 ? 2 : 1, 0);
  return generators::Gathered(tensor, axis, positions);
}

// The type of the codes that a zero point belongs to.
DType CodesOf(const Case& valid, const std::string& zero_point) {
  const Tensors& inputs = valid.data().inputs;
  if (zero_point == "kernel_zero_point") return inputs.at("w").dtype();
  const DType data = inputs.at("x").dtype();
  return zero_point == "output_zero_point" || IsFloat(data) ? valid.outputs()[0].dtype : data;
}

void SpoilInputs(Spoilers& spoilers) {
  for (const auto& [name, tensor] : spoilers.valid().data().inputs) {
    spoilers.Try(name + " is missing", [&](CaseData& data) { data.inputs.erase(name); });
    for (size_t axis = 0; axis < tensor.rank() && tensor.size() > 0; ++axis) {
      spoilers.Try("the shape of " + name + " does not fit",
                   [&](CaseData& data) { data.inputs[name] = Lengthened(tensor, axis); });
    }
    if (!name.ends_with("zero_point")) continue;
    const DType codes = CodesOf(spoilers.valid(), name);
    if (IsFloat(codes) || Bits(codes) >= 32) continue;
    spoilers.Try(name + " is outside its type", [&](CaseData& data) {
      data.inputs[name] = generators::Filled(DType::kInt32, tensor.shape(), RangeOf(codes).max + 1);
    });
  }
}

void SpoilElementwise(Spoilers& spoilers) {
  const CaseData& data = spoilers.valid().data();
  const OutputSpec& output = spoilers.valid().outputs().front();
  if (generators::PlacementOf(spoilers.valid()).granularity != Granularity::kTensor) {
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
  spoilers.TrySetting("num_bits", int64_t{1}, "num_bits is below 2");
  spoilers.TrySetting("num_bits", int64_t{17}, "num_bits is above 16");
  if (data.inputs.contains("min")) {
    spoilers.Try("min is above max",
                 [](CaseData& edited) { std::swap(edited.inputs["min"], edited.inputs["max"]); });
  }
}

void SpoilGeometry(Spoilers& spoilers) {
  const auto* op = std::get_if<TransposedConvOp>(&spoilers.valid().operation());
  if (op == nullptr) return;
  spoilers.TrySetting("groups", op->input_channels + 1,
                      "groups does not divide the input channels");
  spoilers.TrySetting("kernel_layout", std::string("IOHH"), "kernel_layout is no order of IOHW");
  for (const size_t axis : {0, 1}) {
    const ConvExtent& extent = axis == 0 ? op->height : op->width;
    const auto set = [&](const std::string& attr, int64_t value, const char* spoilt) {
      spoilers.TryAttr<Ints>(attr, spoilt, [&](Ints& list) { list[axis] = value; });
    };
    set("strides", 0, "a stride is 0");
    set("dilation", 0, "a dilation is 0");
    set("padding", -1, "padding is negative");
    set("padding", extent.pad_begin + extent.output, "padding leaves no output");
    set("output_padding", std::max(extent.stride, extent.dilation), "output_padding is too large");
  }
}

}  // namespace

InvalidCase Spoil(const Case& valid, Dice& dice) {
  Spoilers spoilers(valid);
  SpoilInputs(spoilers);
  SpoilElementwise(spoilers);
  SpoilGeometry(spoilers);
  // Every operator has a required input, so there is always one.
  return std::move(spoilers.found()[dice.Index(spoilers.found().size())]);
}

}  // namespace qverify
