// The activations, and softmax.

#include <algorithm>

#include "properties/generators/internal/numbers.h"
#include "properties/generators/internal/outline.h"
#include "properties/generators/internal/parameters.h"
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

// In a long row of like codes every share rounds to 0, and the sum passes the limit of fixed point.
// So mostly each gets a peak, and a steeper scale; but not under shifts, where that would take most
// weights below 0.
void SharpenLongRows(Dice& dice, const SoftmaxArithmetic& arithmetic, CaseData& data) {
  const Tensor x = DataOf(data);
  const auto length = static_cast<size_t>(x.shape().back());
  if (length <= 256 || dice.Chance(1, 12)) return;
  std::vector<int64_t> codes = x.Ints();
  Dice places = dice.Fork();
  for (size_t row = 0; row < codes.size(); row += length) {
    for (int peak = 0; peak < 4; ++peak)
      codes[row + places.Index(length)] = RangeOf(x.dtype()).max - places.Between(0, 1);
  }
  SetInts(data.inputs, "x", codes);
  if (arithmetic.form == SoftmaxArithmetic::Form::kShifts) return;
  const Tensor& scale = data.inputs.at("input_scale");
  SetFloats(data.inputs, "input_scale", {Representable(scale.dtype(), 8 * scale.FloatAt(0))});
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
  traits.push_back(FactTrait("has_beta", {"false", "true"}, {"false"}));
  traits.push_back(Meaning("the largest difference between two codes of a row",
                           NumberTrait("spread", kValues, {0, 257}, {}, SpreadOfRows)));
  return traits;
}

template <UsualOutput kUsual, bool kIsNonlinear>
OperatorProperties ActivationProperties(std::string_view name) {
  const Operator& op = OperatorNamed(name);
  OperatorProperties properties = CodesProperties(op, kUsual, OwnActivationTraits(name));
  properties.outline = [&op](Dice& dice, const Aim& aim) {
    Shape shape = DrawShape(dice, aim, /*has_axis=*/op.name == "softmax");
    // A row of one element has only one result.
    if (op.name == "softmax" && shape.back() == 1 && !dice.Chance(1, 8)) {
      const int64_t length = dice.Between(2, 5);
      if (aim.Wants("last_extent", length) && ElementCount(shape) < 5000 &&
          aim.planned().trait != "elements")
        shape.back() = length;
    }
    CaseData data = OutlineOnCodes(dice, aim, op, shape, kUsual);
    if (op.name == "leaky_relu") data.attrs["alpha"] = DrawAlpha(dice, aim);
    if (op.name == "softmax" && aim.Flag(dice, "has_beta", 20))
      data.attrs["beta"] = dice.OneOf({0.5F, 2.0F, 0.1F, 1.7F});
    return data;
  };
  properties.fill = [](Dice& dice, const Case& outline, const Arithmetic& arithmetic) {
    CaseData data = FillOnCodes(dice, outline, kUsual, kIsNonlinear);
    if (const auto* softmax = std::get_if<SoftmaxArithmetic>(&arithmetic))
      SharpenLongRows(dice, *softmax, data);
    return data;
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
