#include <algorithm>
#include <cmath>

#include "properties/diagnosis/misreading.h"
#include "properties/generators/internal/outline.h"
#include "properties/operators/on_codes/parts.h"
#include "properties/operators/weighted/parts.h"

namespace qverify::generators {
namespace {

const ResizeOp& ResizeOf(const Case& input) { return std::get<ResizeOp>(input.operation()); }

// Mostly a whole factor, as in real networks, or one less than it for aligned corners.
ConvExtent DrawResizedExtent(Dice& dice) {
  const int64_t input = dice.OneOf({1, 2, 2, 3, 3, 4, 5, 7, 9});
  const int64_t factor = dice.OneOf({2, 2, 2, 3, 4, 1});
  return {.input = input,
          .output = dice.OneOf({input * factor, input * factor, (input - 1) * factor + 1,
                                (input + 1) / 2, dice.Between(1, 12)})};
}

void TrimOutputs(int64_t channels, int64_t& batch, int64_t& height, int64_t& width) {
  constexpr int64_t kMostOutputs = 700;
  while (batch * height * width > 1 && batch * channels * height * width > kMostOutputs) {
    int64_t& shorter = height > 1 && (height < width || width == 1) ? height : width;
    (batch > 1 ? batch : shorter) /= 2;
  }
}

CaseData OutlineResize(Dice& dice, const Aim& aim) {
  int64_t batch = dice.OneOf({1, 1, 1, 2, 3});
  int64_t channels = dice.Chance(1, 5) ? DrawManyChannels(dice) : dice.Between(1, 5);
  ConvExtent h = DrawResizedExtent(dice);
  ConvExtent w = DrawResizedExtent(dice);
  if (!aim.is_planned() && channels <= 5 && dice.Chance(1, 3)) {
    // Only a long axis shows a step that drifts.
    ConvExtent& longer = dice.Chance(1, 2) ? h : w;
    longer = {.input = dice.Between(3, 300), .output = dice.Between(10, 300)};
    channels = 1;
  }
  if (const auto [trait, size] = aim.planned(); trait == "elements") {
    const auto side = static_cast<int64_t>(std::sqrt(static_cast<double>(size) / 12)) + 1;
    h = w = {.input = side, .output = 2 * side};
    batch = 1;
    channels = 3;
  } else if (aim.is_planned()) {
    batch = channels = 1;
    h.output = std::min<int64_t>(h.output, size > 5000 ? 1 : 3);
    w.output = std::min<int64_t>(w.output, size > 5000 ? 1 : 3);
    h.input = std::min<int64_t>(h.input, 2);
    w.input = std::min<int64_t>(w.input, 2);
    if (trait == "input_h") h.output = dice.Between(5, 40);
    if (trait == "input_w") w.output = dice.Between(5, 40);
  }
  if (!aim.is_planned()) TrimOutputs(channels, batch, h.output, w.output);
  batch = aim.Fit(dice, "batch", batch);
  channels = aim.Fit(dice, "input_channels", channels);
  const Shape image = {batch, channels, aim.Fit(dice, "input_h", h.input),
                       aim.Fit(dice, "input_w", w.input)};
  const Shape size = {aim.Fit(dice, "output_h", h.output), aim.Fit(dice, "output_w", w.output)};
  if (ElementCount(image) > (1 << 22) || batch * channels * size[0] * size[1] > (1 << 20))
    return {.op = "resize"};

  const std::string layout(aim.Word(dice, "data_layout", {{1, "NCHW"}, {1, "NHWC"}}));
  CaseData data = OutlineOnCodes(dice, aim, OperatorNamed("resize"),
                                 InLayout(layout, "NCHW", image), UsualOutput::kAsInput);
  const std::string mode(aim.Word(dice, "mode", {{3, "bilinear"}, {2, "nearest"}}));
  const bool aligns = aim.Flag(dice, "align_corners", 30);
  const bool halves =
      aim.Flag(dice, "half_pixel", aligns ? 15 : 55) && !(aligns && mode == "bilinear");
  data.attrs.insert({{"data_layout", layout},
                     {"size", size},
                     {"mode", mode},
                     {"align_corners", aligns},
                     {"half_pixel", halves}});
  return data;
}

diagnosis::Hypotheses ResizeMisreadings(const Operator& /*op*/) {
  const auto taking = [](std::string text, bool aligns, bool halves) {
    return diagnosis::Misreading(std::move(text), {[=](Operation& operation, const Observation&) {
                                   auto& op = std::get<ResizeOp>(operation);
                                   const bool differs =
                                       op.aligns_corners != aligns || op.has_half_pixels != halves;
                                   op.aligns_corners = aligns;
                                   op.has_half_pixels = halves;
                                   return differs;
                                 }});
  };
  return {taking("align_corners and half_pixel ignored", false, false),
          taking("the corners aligned, whatever was asked", true, false),
          taking("half pixels, whatever was asked", false, true)};
}

OperatorProperties ResizeProperties() {
  using enum Trait::Kind;
  Traits traits = ImageTraits();
  const auto add = [&](std::string_view family, std::string_view name, ConvExtent Windows::* extent,
                       int64_t ConvExtent::* field) {
    const auto of = [=](const Case& input) { return ResizeOf(input).*extent.*field; };
    traits.push_back(
        InFamily(family, AsDimension({.cases_past_16_bits = 3, .real_sizes = {33, 224, 513}},
                                     NumberTrait(name, kDrawn, {1, 65}, {4, 2, 8}, of))));
  };
  add("input_size", "input_h", &Windows::height, &ConvExtent::input);
  add("input_size", "input_w", &Windows::width, &ConvExtent::input);
  add("output_size", "output_h", &Windows::height, &ConvExtent::output);
  add("output_size", "output_w", &Windows::width, &ConvExtent::output);
  const auto enlarges = [](const Case& input) {
    const ResizeOp& op = ResizeOf(input);
    return op.height.output > op.height.input || op.width.output > op.width.input;
  };
  Append(traits, {FactTrait("mode", {"bilinear", "nearest"}, {"bilinear", "nearest"}),
                  FlagTrait("align_corners", kDrawn,
                            [](const Case& input) { return ResizeOf(input).aligns_corners; }),
                  FlagTrait("half_pixel", kDrawn,
                            [](const Case& input) { return ResizeOf(input).has_half_pixels; }),
                  Meaning("true where the height or the width grows",
                          FlagTrait("enlarges", kOutline, enlarges))});
  OperatorProperties properties =
      CodesProperties(OperatorNamed("resize"), UsualOutput::kAsInput, traits);
  properties.outline = OutlineResize;
  properties.fill = [](Dice& dice, const Case& outline, const Arithmetic&) {
    return FillOnCodes(dice, outline, UsualOutput::kAsInput, /*is_nonlinear=*/false);
  };
  properties.shrink = [](Shrinking& shrinking) {
    ShrinkExtents(shrinking);
    ShrinkCodeParameters(shrinking);
  };
  properties.spoil = [](Spoilers& spoilers) {
    spoilers.TrySetting("size", Shape{0, 1}, "the size is 0");
  };
  properties.output_axes = diagnosis::ConvOutputAxes;
  properties.landmarks = diagnosis::ConvLandmarks;
  properties.misreadings = ResizeMisreadings;
  return properties;
}

}  // namespace

template <>
OperatorProperties Properties<ResizeOp>() {
  return ResizeProperties();
}

}  // namespace qverify::generators
