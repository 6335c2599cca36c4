// add, sub and mul.

#include <algorithm>
#include <array>
#include <cmath>
#include <string>

#include "core/numbers/float_bits.h"
#include "properties/diagnosis/misreading.h"
#include "properties/generators/activation.h"
#include "properties/generators/internal/numbers.h"
#include "properties/generators/internal/outline.h"
#include "properties/generators/internal/parameters.h"
#include "properties/generators/internal/tensor_edits.h"
#include "properties/generators/internal/trait_makers.h"
#include "properties/operator_properties.h"
#include "properties/operators/on_codes/parts.h"

namespace qverify::generators {
namespace {

constexpr std::array<const char*, 2> kOperands = {"a", "b"};

// Each long axis may be left to one operand, so that the other is stretched along it.
std::array<Shape, 2> DrawOperandShapes(Dice& dice, const Aim& aim) {
  const Shape whole = DrawShape(dice, aim, /*has_axis=*/false);
  const std::string_view stretched =
      aim.Word(dice, "broadcast", {{9, "none"}, {3, "a"}, {5, "b"}, {3, "both"}});
  std::array<Shape, 2> shapes = {whole, whole};
  for (size_t axis = 0; axis < whole.size() && stretched != "none"; ++axis) {
    if (dice.Chance(1, 3)) continue;
    shapes[stretched == "both" ? dice.Index(2) : stretched == "b"][axis] = 1;
  }
  if (!aim.Flag(dice, "ranks_differ", 25)) return shapes;
  Shape& shorter = shapes[stretched == "a" ? 0 : 1];
  shorter.erase(shorter.begin(),
                std::ranges::find_if(shorter, [](int64_t extent) { return extent != 1; }));
  return shapes;
}

CaseData Outline(Dice& dice, const Aim& aim, const Operator& op) {
  CaseData data = {.op = std::string(op.name)};
  const std::array<Shape, 2> shapes = DrawOperandShapes(dice, aim);
  const auto [input, output] = DrawCodeTypes(dice, aim);
  DrawCodes(dice, aim, output, data.attrs);
  const DType scale_type = DrawScaleType(dice, aim, DType::kFloat32);
  for (const size_t k : {0, 1}) {
    const std::string name = kOperands[k];
    data.inputs[name] = Filled(input, shapes[k], 0);
    data.inputs[name + "_scale"] = Filled(scale_type, {}, 1);
    DrawZeroPointOutline(dice, aim, name + "_zero_point", input, {}, data.inputs);
  }
  data.inputs["output_scale"] = Filled(scale_type, {}, 1);
  DrawZeroPointOutline(dice, aim, "output_zero_point", output, {}, data.inputs);
  return data;
}

// The two s / so. Mostly the operands are alike, and together about fill the output's range. Short
// significands put many sums exactly on a tie.
std::array<double, 2> DrawRatios(Dice& dice, const BinaryOp& op) {
  constexpr IntRange kExponents = {-24, 17};
  const int filling =
      Exponent((Width(op.output.range) + 1) / (Width(RangeOf(op.operands[0].codes.dtype())) + 1));
  const bool is_short = dice.Chance(1, 3);
  std::array<double, 2> ratios{};
  for (double& ratio : ratios) {
    const int64_t exponent =
        dice.Chance(1, 10) ? dice.In(kExponents) : filling - dice.Between(0, 2);
    const double significand =
        is_short ? DrawSignificand(dice, dice.OneOf({1, 1, 2, 3})) : DrawAnySignificand(dice);
    ratio = significand * PowerOfTwo(static_cast<int>(Clamped(exponent, kExponents)));
  }
  if (dice.Chance(1, 8)) ratios[1] = ratios[0];
  return ratios;
}

// Codes less their zero point. Most of them take at most half of the output's levels.
std::vector<int64_t> DrawDifferences(Dice& dice, size_t count, IntRange all, IntRange levels,
                                     double ratio) {
  const auto half = [&](int64_t level) {
    return Saturated(std::trunc(static_cast<double>(level) / 2 / ratio));
  };
  const IntRange unclamped = ClampedRange({half(levels.min), half(levels.max)}, all);
  Dice elements = dice.Fork();
  std::vector<int64_t> differences(count);
  for (int64_t& difference : differences)
    difference = elements.Chance(1, 12) ? DrawEdge(elements, all) : DrawWithin(elements, unclamped);
  return differences;
}

CaseData FillSum(Dice& dice, const Case& outline, const Arithmetic& /*arithmetic*/) {
  const BinaryOp& op = *PartOf<BinaryOp>(outline.operation());
  const bool subtracts = std::holds_alternative<SubOp>(outline.operation());
  CaseData data = outline.data();
  const DType scale_type = op.output_scale.dtype();
  const double significand = DrawAnySignificand(dice);
  double output_scale =
      Representable(scale_type, significand * PowerOfTwo(-static_cast<int>(dice.Between(0, 9))));
  const std::array<double, 2> ratios = DrawRatios(dice, op);
  const IntRange levels = Less(
      op.output.range, FillZeroPoints(dice, "output_zero_point", op.output, 40, data.inputs)[0]);

  const size_t elements = ElementCount(op.shape);
  const size_t aimed = dice.Index(std::max<size_t>(elements, 1));
  double aimed_sum = 0;
  for (const size_t k : {0, 1}) {
    const std::string name = kOperands[k];
    const Tensor& like = op.operands[k].codes;
    const IntRange all = RangeOf(like.dtype());
    const int64_t zero_point =
        FillZeroPoints(dice, name + "_zero_point", {like.dtype(), all}, 40, data.inputs)[0];
    const double scale = Representable(scale_type, ratios[k] * output_scale);
    std::vector<int64_t> codes =
        DrawDifferences(dice, like.size(), Less(all, zero_point), levels, ratios[k]);
    if (elements > 0)
      aimed_sum += (subtracts && k == 1 ? -scale : scale) *
                   static_cast<double>(codes[op.IndexIn(op.operands[k], aimed)]);
    for (int64_t& code : codes) code += zero_point;
    SetInts(data.inputs, name, codes);
    SetFloats(data.inputs, name + "_scale", {scale});
  }
  // The forms differ only within 2^-20 or so of a tie, so the output's scale is moved to put one
  // sum there.
  const double level = std::fabs(aimed_sum / output_scale);
  if (level >= 2 && dice.Chance(1, 2)) {
    const double solved = std::fabs(aimed_sum) / (std::floor(level) + 0.5);
    output_scale = Representable(scale_type, DrawNeighbour(dice, scale_type, solved));
  }
  SetFloats(data.inputs, "output_scale", {output_scale});
  return data;
}

CaseData FillProduct(Dice& dice, const Case& outline, const Arithmetic& /*arithmetic*/) {
  const BinaryOp& op = *PartOf<BinaryOp>(outline.operation());
  CaseData data = outline.data();
  double product = 1;
  for (const size_t k : {0, 1}) {
    const std::string name = kOperands[k];
    const Tensor& like = op.operands[k].codes;
    const IntRange all = RangeOf(like.dtype());
    const int64_t zero_point =
        FillZeroPoints(dice, name + "_zero_point", {like.dtype(), all}, 50, data.inputs)[0];
    const double significand = DrawAnySignificand(dice);
    const double scale = Representable(
        op.output_scale.dtype(), significand * PowerOfTwo(-static_cast<int>(dice.Between(0, 7))));
    // Small products need large ratios, under which ties are common.
    const int64_t radius = dice.OneOf({1 << 16, 1 << 16, 20, 4});
    const IntRange wanted = ClampedRange({zero_point - radius, zero_point + radius}, all);
    Dice elements = dice.Fork();
    std::vector<int64_t> codes(like.size());
    for (int64_t& code : codes)
      code = elements.Chance(1, 12) ? DrawEdge(elements, wanted) : elements.In(wanted);
    SetInts(data.inputs, name, codes);
    SetFloats(data.inputs, name + "_scale", {scale});
    product *= scale;
  }
  FillZeroPoints(dice, "output_zero_point", op.output, 60, data.inputs);
  FitOutputScale(dice, product, data);
  return data;
}

diagnosis::Hypotheses Misreadings(const Operator& /*op*/) {
  using Operand = BinaryOp::Operand;
  const auto exchanging = [](std::string text, std::vector<Tensor Operand::*> fields) {
    return diagnosis::Misreading(
        std::move(text), {[fields = std::move(fields)](Operation& operation, const Observation&) {
          auto& [a, b] = PartOf<BinaryOp>(operation)->operands;
          for (Tensor Operand::* field : fields) std::swap(a.*field, b.*field);
          return true;
        }});
  };
  return {
      exchanging("the operands exchanged, but not their scales and zero points", {&Operand::codes}),
      exchanging("the parameters of the two operands exchanged",
                 {&Operand::scale, &Operand::zero_point}),
      exchanging("the scales of the two operands exchanged", {&Operand::scale}),
      exchanging("the operands exchanged, with their parameters",
                 {&Operand::codes, &Operand::scale, &Operand::zero_point})};
}

// Calls edit(operand, axis) for each operand that has the axis which lies `from_last` before its
// last.
template <class Edit>
void EditAlong(CaseData& data, size_t from_last, const Edit& edit) {
  for (const char* name : kOperands) {
    Tensor& operand = data.inputs.at(name);
    if (from_last < operand.rank()) operand = edit(operand, operand.rank() - 1 - from_last);
  }
}

void Shrink(Shrinking& shrinking) {
  for (size_t from_last = shrinking.best().outputs().front().shape.size(); from_last-- > 0;) {
    const int64_t extent =
        shrinking.best().outputs().front().shape.rbegin()[static_cast<ptrdiff_t>(from_last)];
    ShrinkDimension(shrinking, extent, [&](CaseData& data, const std::vector<int64_t>& kept) {
      EditAlong(data, from_last, [&](const Tensor& operand, size_t axis) {
        return operand.shape()[axis] == 1 ? operand : Gathered(operand, axis, kept);
      });
    });
    if (shrinking.best().outputs().front().shape.size() == 1) continue;
    // This drops the axis, and is valid only if it has one position.
    shrinking.TryEdit([&](CaseData& data) {
      EditAlong(data, from_last, [](const Tensor& operand, size_t axis) {
        Shape shape = operand.shape();
        shape.erase(shape.begin() + static_cast<ptrdiff_t>(axis));
        return operand.Reshaped(shape);
      });
    });
  }
  ShrinkBySubtracting(shrinking, "a", "a_zero_point");
  ShrinkBySubtracting(shrinking, "b", "b_zero_point");
}

Traits OwnTraits(const Operator& op) {
  const auto stretched = [](const Case& input) {
    const size_t elements = ElementCount(input.outputs().front().shape);
    const bool is_a = input.Find("a")->size() < elements;
    if (input.Find("b")->size() < elements) return is_a ? "both" : "b";
    return is_a ? "a" : "none";
  };
  const auto ranks_differ = [](const Case& input) {
    return input.Find("a")->rank() != input.Find("b")->rank();
  };
  const auto same_types = [](const Case& input) {
    return input.facts().at("same_types") == Fact("true");
  };
  Traits traits = {InFamily("types", FactTrait("input", CodeTypes(16), {"int8", "uint8", "int16"})),
                   InFamily("types", FactTrait("output", CodeTypes(), {"int8", "uint8", "int16"})),
                   OutputClampTrait(),
                   ActivationTrait(),
                   WordTrait("broadcast", Trait::Kind::kDrawn, {"none", "a", "b", "both"},
                             {"none", "b"}, stretched),
                   FlagTrait("ranks_differ", Trait::Kind::kDrawn, ranks_differ),
                   FlagTrait("same_types", Trait::Kind::kOutline, same_types)};
  Append(traits, ShiftTraits());
  Append(traits, RowTraits());
  Append(traits, SizeTraits());
  Append(traits, ScaleTraits(op));
  Append(traits, ZeroPointTraits("a_zero_point", "has_a_zero_point"));
  Append(traits, ZeroPointTraits("b_zero_point", "has_b_zero_point"));
  Append(traits, ZeroPointTraits("output_zero_point", "has_output_zero_point"));
  return traits;
}

OperatorProperties BinaryProperties(std::string_view name) {
  const Operator& op = OperatorNamed(name);
  return {.outline = [&op](Dice& dice, const Aim& aim) { return Outline(dice, aim, op); },
          .fill = name == "mul" ? FillProduct : FillSum,
          .shrink = Shrink,
          .traits = OwnTraits(op),
          .misreadings = Misreadings,
          .is_seldom_offered = true};
}

}  // namespace

template <>
OperatorProperties Properties<AddOp>() {
  return BinaryProperties("add");
}

template <>
OperatorProperties Properties<SubOp>() {
  return BinaryProperties("sub");
}

template <>
OperatorProperties Properties<MulOp>() {
  return BinaryProperties("mul");
}

}  // namespace qverify::generators
