#include <algorithm>

#include "properties/generators/internal/outline.h"
#include "properties/operators/on_codes/parts.h"
#include "properties/operators/weighted/geometry.h"

namespace qverify::generators {
namespace {

const MeanOp& MeanOf(const Case& input) { return std::get<MeanOp>(input.operation()); }

// Spreads a number of elements over the axes that are reduced, or over the others.
void SpreadOver(Dice& dice, int64_t elements, const std::vector<bool>& is_reduced, bool which,
                Shape& shape) {
  int64_t* last = nullptr;
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    if (is_reduced[axis] != which) continue;
    if (last != nullptr) {
      *last = which ? DrawDivisor(dice, elements) : dice.OneOf({1, 1, 2, 3});
      if (elements % *last != 0) *last = 1;
      elements /= *last;
    }
    last = &shape[axis];
  }
  if (last != nullptr) *last = elements;
}

CaseData OutlineMean(Dice& dice, const Aim& aim) {
  const bool is_image = aim.Flag(dice, "whole_image", 40);
  const int64_t rank =
      is_image ? 4
               : std::min<int64_t>(aim.Fit(dice, "rank", dice.OneOf({1, 2, 2, 3, 3, 4, 4, 5})),
                                   kMaxRank);
  std::vector<bool> is_reduced(rank);
  for (int64_t axis = 0; axis < rank; ++axis)
    is_reduced[axis] = is_image ? axis == 1 || axis == 2 : dice.Chance(1, 3);
  if (!is_image) is_reduced.back() = aim.Flag(dice, "reduces_last", 45);
  if (std::ranges::count(is_reduced, true) == 0) is_reduced.front() = true;

  // Small and even counts put many means on a tie.
  int64_t terms = dice.Chance(1, 4) ? DrawLength(dice)
                                    : dice.OneOf({1, 2, 2, 3, 4, 4, 6, 8, 9, 12, 16, 25, 49});
  int64_t outputs = dice.Chance(1, 2) ? DrawManyChannels(dice) : dice.Between(1, 40);
  if (aim.is_planned()) terms = outputs = 2;
  terms = aim.Fit(dice, "terms", terms);
  outputs = aim.Fit(dice, "elements", std::min(outputs, 12000 / terms + 1));
  Shape shape(rank, 1);
  SpreadOver(dice, terms, is_reduced, true, shape);
  SpreadOver(dice, outputs, is_reduced, false, shape);

  CaseData data = OutlineOnCodes(dice, aim, OperatorNamed("mean"), shape, UsualOutput::kFree);
  const bool counts_from_end = aim.Flag(dice, "negative_axis", 20);
  Shape axes;
  for (int64_t axis = 0; axis < rank; ++axis) {
    if (is_reduced[axis]) axes.push_back(counts_from_end ? axis - rank : axis);
  }
  if (dice.Chance(1, 6)) std::ranges::reverse(axes);
  data.attrs.insert({{"axes", axes}, {"keep_dims", aim.Flag(dice, "keep_dims", 50)}});
  return data;
}

void ShrinkMean(Shrinking& shrinking) {
  ShrinkExtents(shrinking);
  // Valid only if that axis has one position.
  for (size_t dropped = DataOf(shrinking.data()).rank(); dropped-- > 0;) {
    shrinking.TryEdit([&](CaseData& data) {
      Shape shape = DataOf(data).shape();
      Shape axes;
      for (const int64_t given : std::get<Shape>(data.attrs.at("axes"))) {
        const size_t axis = (given + shape.size()) % shape.size();
        if (axis != dropped) axes.push_back(static_cast<int64_t>(axis < dropped ? axis : axis - 1));
      }
      shape.erase(shape.begin() + static_cast<ptrdiff_t>(dropped));
      DataOf(data) = DataOf(data).Reshaped(shape);
      data.attrs["axes"] = axes;
    });
  }
  ShrinkCodeParameters(shrinking);
}

void SpoilMean(Spoilers& spoilers) {
  spoilers.TryAttr<Shape>("axes", "an axis is given twice",
                          [](Shape& axes) { axes.push_back(axes.front()); });
  spoilers.TrySetting("axes", Shape{std::ssize(MeanOf(spoilers.valid()).kept)},
                      "an axis is beyond the rank");
}

OperatorProperties MeanProperties() {
  using enum Trait::Kind;
  const auto has_axis = [](bool (*is_wanted)(int64_t axis, int64_t rank)) {
    return [is_wanted](const Case& input) {
      return std::ranges::any_of(std::get<Shape>(input.data().attrs.at("axes")), [&](int64_t axis) {
        return is_wanted(axis, std::ssize(MeanOf(input).kept));
      });
    };
  };
  OperatorProperties properties = CodesProperties(
      OperatorNamed("mean"), UsualOutput::kFree,
      {NumberTrait("rank", kDrawn, {1, 5}, {4, 2, 3},
                   [](const Case& input) { return std::ssize(MeanOf(input).kept); }),
       AsDimension({.real_sizes = {49, 196, 384, 768, 3136}},
                   Meaning("the number of codes behind one output",
                           NumberTrait("terms", kDrawn, {1, 1025}, {4, 16, 49},
                                       [](const Case& input) {
                                         return static_cast<int64_t>(
                                             ElementCount(MeanOf(input).reduced));
                                       }))),
       Meaning("true for the axes 1 and 2 of four",
               FactTrait("whole_image", {"false", "true"}, {"true", "false"})),
       FactTrait("keep_dims", {"false", "true"}, {}),
       FlagTrait("reduces_last", kDrawn, has_axis([](int64_t axis, int64_t rank) {
                   return axis == -1 || axis == rank - 1;
                 })),
       FlagTrait("negative_axis", kDrawn,
                 has_axis([](int64_t axis, int64_t) { return axis < 0; }))});
  properties.outline = OutlineMean;
  properties.fill = [](Dice& dice, const Case& outline, const Arithmetic&) {
    return FillOnCodes(dice, outline, UsualOutput::kFree, /*is_nonlinear=*/false);
  };
  properties.shrink = ShrinkMean;
  properties.spoil = SpoilMean;
  return properties;
}

}  // namespace

template <>
OperatorProperties Properties<MeanOp>() {
  return MeanProperties();
}

}  // namespace qverify::generators
