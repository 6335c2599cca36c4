// The two pools.

#include <algorithm>

#include "properties/diagnosis/misreading.h"
#include "properties/generators/internal/tensor_edits.h"
#include "properties/operators/on_codes/parts.h"
#include "properties/operators/weighted/parts.h"

namespace qverify::generators {
namespace {

CaseData OutlinePool(Dice& dice, const Aim& aim, const Operator& op) {
  std::optional<Geometry> g = DrawGeometry(dice, aim, WindowKind::kPool);
  if (!g) return {.op = std::string(op.name)};
  if (!aim.is_planned() && aim.Flag(dice, "whole_image", 10)) {
    for (ConvExtent* extent : {&g->height, &g->width})
      *extent = {.input = extent->input, .kernel = extent->input, .stride = extent->stride};
  }
  const auto& [batch, channels, unused_inputs, unused_outputs, h, w] = *g;
  const std::string layout(aim.Word(dice, "data_layout", {{1, "NCHW"}, {1, "NHWC"}}));
  CaseData data =
      OutlineOnCodes(dice, aim, op, InLayout(layout, "NCHW", {batch, channels, h.input, w.input}),
                     UsualOutput::kAsInput);
  data.attrs.insert({{"data_layout", layout},
                     {"window", Shape{h.kernel, w.kernel}},
                     {"strides", Shape{h.stride, w.stride}},
                     {"padding", Shape{h.pad_begin, w.pad_begin, h.pad_end, w.pad_end}}});
  if (op.name == "average_pool2d")
    data.attrs["count_padding"] = aim.Flag(dice, "count_padding", 25);
  return data;
}

// The window shrinks with the image, and the padding with the window.
void ShrinkPool(Shrinking& shrinking) {
  ShrinkExtents(shrinking);
  for (const size_t axis : {0, 1}) {
    const size_t of_data =
        std::get<std::string>(shrinking.data().attrs.at("data_layout")).find("HW"[axis]);
    const auto shorten = [&](CaseData& data, int64_t most) {
      int64_t& window = std::get<Shape>(data.attrs.at("window"))[axis];
      window = std::min(window, most);
      for (const size_t side : {axis, axis + 2}) {
        int64_t& padding = std::get<Shape>(data.attrs.at("padding"))[side];
        padding = std::min(padding, window - 1);
      }
    };
    ShrinkDimension(shrinking, DataOf(shrinking.data()).shape()[of_data],
                    [&](CaseData& data, const std::vector<int64_t>& kept) {
                      DataOf(data) = Gathered(DataOf(data), of_data, kept);
                      shorten(data, std::ssize(kept));
                    });
    for (const int64_t most : {1, 2, 3})
      shrinking.TryEdit([&](CaseData& data) { shorten(data, most); });
  }
  ShrinkCodeParameters(shrinking);
}

void SpoilPool(Spoilers& spoilers) {
  const Windows& op = *PartOf<Windows>(spoilers.valid().operation());
  spoilers.TrySetting("window", Shape{0, op.width.kernel}, "the window is empty");
  spoilers.TrySetting("strides", Shape{op.height.stride, 0}, "a stride is 0");
  spoilers.TrySetting("padding", Shape{op.height.kernel, 0, 0, 0},
                      "a window lies wholly on the padding");
}

diagnosis::Hypotheses PoolMisreadings(const Operator& op) {
  diagnosis::Hypotheses hypotheses = diagnosis::WindowMisreadings(WindowKind::kPool);
  if (op.name != "average_pool2d") return hypotheses;
  const auto counting = [](bool counts) -> diagnosis::Misreader {
    return [counts](Operation& operation, const Observation&) {
      return std::exchange(std::get<AveragePoolOp>(operation).counts_padding, counts) != counts;
    };
  };
  hypotheses.push_back(
      diagnosis::Misreading("the padding counted in the divisor", {counting(true)}));
  hypotheses.push_back(
      diagnosis::Misreading("the padding left out of the divisor", {counting(false)}));
  return hypotheses;
}

OperatorProperties PoolProperties(std::string_view name) {
  const Operator& op = OperatorNamed(name);
  Traits traits = ImageTraits();
  Append(traits, WindowTraits(WindowKind::kPool));
  traits.push_back(FactTrait("whole_image", {"false", "true"}, {"false"}));
  if (name == "average_pool2d") {
    traits.push_back(FlagTrait("count_padding", Trait::Kind::kDrawn, [](const Case& input) {
      return std::get<AveragePoolOp>(input.operation()).counts_padding;
    }));
  }
  OperatorProperties properties = CodesProperties(op, UsualOutput::kAsInput, traits);
  properties.outline = [&op](Dice& dice, const Aim& aim) { return OutlinePool(dice, aim, op); };
  properties.fill = [](Dice& dice, const Case& outline, const Arithmetic&) {
    return FillOnCodes(dice, outline, UsualOutput::kAsInput, /*is_nonlinear=*/false);
  };
  properties.shrink = ShrinkPool;
  properties.spoil = SpoilPool;
  properties.output_axes = diagnosis::ConvOutputAxes;
  properties.landmarks = diagnosis::ConvLandmarks;
  properties.misreadings = PoolMisreadings;
  return properties;
}

}  // namespace

template <>
OperatorProperties Properties<AveragePoolOp>() {
  return PoolProperties("average_pool2d");
}

template <>
OperatorProperties Properties<MaxPoolOp>() {
  return PoolProperties("max_pool2d");
}

}  // namespace qverify::generators
