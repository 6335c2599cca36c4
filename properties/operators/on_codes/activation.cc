// The activations, and softmax.

#include <algorithm>

#include "properties/generators/internal/outline.h"
#include "properties/operators/on_codes/parts.h"

namespace qverify::generators {
namespace {

float DrawAlpha(Dice& dice, const Aim& aim) {
  const std::string_view sign =
      aim.Word(dice, "alpha", {{16, "positive"}, {3, "negative"}, {1, "zero"}});
  if (sign == "zero") return 0;
  const float size = dice.Chance(1, 4)
                         ? static_cast<float>(dice.Fraction()) + 0x1p-10F
                         : dice.OneOf({0.5F, 0.25F, 0.1F, 0.2F, 0.3F, 0.01F, 0.125F, 1.5F, 0.001F});
  return sign == "negative" ? -size : size;
}

// The largest difference within a row.
int64_t SpreadOfRows(const Case& input) {
  const std::vector<int64_t> x = DataOf(input.data()).Ints();
  const int64_t length = DataOf(input.data()).shape().back();
  int64_t spread = 0;
  for (auto row = x.begin(); row != x.end(); row += length) {
    const auto [least, greatest] = std::minmax_element(row, row + length);
    spread = std::max(spread, *greatest - *least);
  }
  return spread;
}

Traits OwnActivationTraits(std::string_view op) {
  using enum Trait::Kind;
  Traits traits = RowTraits();
  if (op == "leaky_relu") {
    traits.push_back(WordTrait("alpha", kDrawn, {"positive", "negative", "zero"}, {"positive"},
                               [](const Case& input) {
                                 const float alpha = std::get<LeakyReluOp>(input.operation()).alpha;
                                 if (alpha == 0) return "zero";
                                 return alpha < 0 ? "negative" : "positive";
                               }));
    Append(traits, ShiftTraits());
  }
  if (op != "softmax") return traits;
  traits.front().span.min = 1;
  traits.push_back(FlagTrait("has_beta", kDrawn, [](const Case& input) {
    return std::get<SoftmaxOp>(input.operation()).beta != 1;
  }));
  traits.push_back(Meaning("the largest difference between two codes of a row",
                           NumberTrait("spread", kValues, {0, 257}, {}, SpreadOfRows)));
  return traits;
}

template <UsualOutput kUsual, bool kIsNonlinear>
OperatorProperties ActivationProperties(std::string_view name) {
  const Operator& op = OperatorNamed(name);
  OperatorProperties properties = CodesProperties(op, kUsual, OwnActivationTraits(name));
  properties.outline = [&op](Dice& dice, const Aim& aim) {
    const Shape shape = DrawShape(dice, aim, /*has_axis=*/op.name == "softmax");
    CaseData data = OutlineOnCodes(dice, aim, op, shape, kUsual);
    if (op.name == "leaky_relu") data.attrs["alpha"] = DrawAlpha(dice, aim);
    if (op.name == "softmax" && aim.Flag(dice, "has_beta", 20))
      data.attrs["beta"] = dice.OneOf({0.5F, 2.0F, 0.1F, 1.7F});
    return data;
  };
  properties.fill = [](Dice& dice, const Case& outline, const Arithmetic&) {
    return FillOnCodes(dice, outline, kUsual, kIsNonlinear);
  };
  properties.shrink = [](Shrinking& shrinking) {
    ShrinkElementwise(shrinking, {});
    ShrinkCodeParameters(shrinking);
    if (!shrinking.data().attrs.contains("alpha")) return;
    for (const float alpha : {0.5F, -0.5F, 0.25F, 0.1F}) {
      if (shrinking.data().attrs.at("alpha") == Attr(alpha) ||
          shrinking.TryEdit([&](CaseData& data) { data.attrs["alpha"] = alpha; }))
        return;
    }
  };
  return properties;
}

}  // namespace

template <>
OperatorProperties Properties<LogisticOp>() {
  return ActivationProperties<UsualOutput::kUnitRange, true>("logistic");
}

template <>
OperatorProperties Properties<TanhOp>() {
  return ActivationProperties<UsualOutput::kSignedUnitRange, true>("tanh");
}

template <>
OperatorProperties Properties<SoftmaxOp>() {
  return ActivationProperties<UsualOutput::kUnitRange, true>("softmax");
}

template <>
OperatorProperties Properties<HardSwishOp>() {
  return ActivationProperties<UsualOutput::kFree, true>("hard_swish");
}

template <>
OperatorProperties Properties<LeakyReluOp>() {
  return ActivationProperties<UsualOutput::kFree, false>("leaky_relu");
}

template <>
OperatorProperties Properties<ReluOp>() {
  return ActivationProperties<UsualOutput::kFree, false>("relu");
}

}  // namespace qverify::generators
