// The outline, the traits and the shrinking moves that the operators on codes share.

#include "properties/generators/activation.h"
#include "properties/generators/internal/outline.h"
#include "properties/generators/internal/tensor_edits.h"
#include "properties/operators/on_codes/parts.h"
#include "reference/oracle.h"

namespace qverify::generators {
namespace {

const CodesOp& CodesOf(const Case& input) { return *PartOf<CodesOp>(input.operation()); }

}  // namespace

std::pair<DType, DType> DrawCodeTypes(Dice& dice, const Aim& aim) {
  const DType input = aim.Type(dice, "input",
                               {{20, "int8"},
                                {16, "uint8"},
                                {3, "int16"},
                                {1, "uint16"},
                                {1, "int4"},
                                {1, "uint4"},
                                {1, "int2"},
                                {1, "uint2"}});
  const DType output = aim.Type(dice, "output",
                                {{80, Name(input)},
                                 {2, "int8"},
                                 {2, "uint8"},
                                 {1, "int16"},
                                 {1, "uint16"},
                                 {1, "int4"},
                                 {1, "uint4"},
                                 {1, "int2"},
                                 {1, "uint2"},
                                 {1, "int32"},
                                 {1, "int64"}});
  return {input, aim.Wants("same_types", "false") ? output : input};
}

CaseData OutlineOnCodes(Dice& dice, const Aim& aim, const Operator& op, const Shape& shape,
                        UsualOutput usual) {
  CaseData data = {.op = std::string(op.name)};
  const auto [input, output] = DrawCodeTypes(dice, aim);
  DrawCodes(dice, aim, output, data.attrs);
  // Only sums and rectifiers often have a fused activation.
  if (usual >= UsualOutput::kUnitRange && aim.Wants("clamp", "none") && dice.Chance(3, 4))
    data.attrs = {{"dtype", std::string(Name(output))}};
  const DType scale_type = DrawScaleType(dice, aim, DType::kFloat32);
  data.inputs = {{"x", Filled(input, shape, 0)},
                 {"input_scale", Filled(scale_type, {}, 1)},
                 {"output_scale", Filled(scale_type, {}, 2)}};
  DrawZeroPointOutline(dice, aim, "input_zero_point", input, {}, data.inputs);
  if (usual >= UsualOutput::kUnitRange && Bits(output) <= 16 &&
      aim.Flag(dice, "standard_output", 80)) {
    const UnitRange unit(output, usual == UsualOutput::kSignedUnitRange);
    data.inputs["output_scale"] = Tensor::OfFloats(scale_type, {}, {unit.scale});
    data.inputs["output_zero_point"] = Filled(DType::kInt32, {}, unit.zero_point);
  } else if (input == output &&
             aim.Flag(dice, "same_parameters", usual == UsualOutput::kAsInput ? 80 : 8)) {
    data.inputs["output_scale"] = data.inputs["input_scale"];
    if (data.inputs.contains("input_zero_point"))
      data.inputs["output_zero_point"] = data.inputs["input_zero_point"];
  } else {
    DrawZeroPointOutline(dice, aim, "output_zero_point", output, {}, data.inputs);
  }
  return data;
}

Traits ShiftTraits() {
  const auto shift = [](std::string_view name, IntRange span) {
    return NumberTrait(name, Trait::Kind::kValues, span, {}, [name](const Case& input) {
      return std::get<int64_t>(input.facts().at(name));
    });
  };
  return {shift("left_shift", {0, 9}), shift("right_shift", {0, 33})};
}

Traits ImageTraits() {
  using enum Trait::Kind;
  const auto of = [](const Case& input) -> const Windows& {
    return *PartOf<Windows>(input.operation());
  };
  return {WordTrait("data_layout", kDrawn, {"NCHW", "NHWC"}, {"NHWC", "NCHW"},
                    [of](const Case& input) -> std::string_view { return of(input).data_layout; }),
          AsDimension({.cases_past_16_bits = 3},
                      NumberTrait("batch", kDrawn, {1, 3}, {1},
                                  [of](const Case& input) { return of(input).batch; })),
          AsDimension({.cases_past_16_bits = 3, .real_sizes = {64, 256, 1024, 1280}},
                      NumberTrait("input_channels", kDrawn, {1, 257}, {4, 8, 1, 16},
                                  [of](const Case& input) { return of(input).input_channels; }))};
}

OperatorProperties CodesProperties(const Operator& op, UsualOutput usual, const Traits& own) {
  using enum Trait::Kind;
  Traits traits = {
      InFamily("types", FactTrait("input", CodeTypes(16), {"int8", "uint8", "int16"})),
      InFamily("types", FactTrait("output", CodeTypes(), {"int8", "uint8", "int16"})),
      FlagTrait("same_types", kOutline,
                [](const Case& input) { return input.facts().at("same_types") == Fact("true"); }),
      OutputClampTrait(),
      ActivationTrait(),
      Meaning("true where the output has the type, scale and zero point of the input",
              FlagTrait("same_parameters", kDrawn,
                        [](const Case& input) { return CodesOf(input).has_same_parameters(); }))};
  if (usual >= UsualOutput::kUnitRange) {
    traits.push_back(Meaning("true where the output's codes just cover the function's range",
                             FlagTrait("standard_output", kDrawn, [usual](const Case& input) {
                               return UnitRange(CodesOf(input).output.dtype,
                                                usual == UsualOutput::kSignedUnitRange)
                                   .IsOutputOf(CodesOf(input));
                             })));
  }
  Append(traits, own);
  Append(traits, SizeTraits());
  Append(traits, ScaleTraits(op));
  Append(traits, ZeroPointTraits("input_zero_point", "has_input_zero_point"));
  Append(traits, ZeroPointTraits("output_zero_point", "has_output_zero_point"));
  const auto suits = [](const Case& outline, const Arithmetic& arithmetic) {
    return reference::Oracle(outline, arithmetic, std::nullopt).TakesCase();
  };
  return {.traits = std::move(traits), .suits = suits, .is_seldom_offered = true};
}

void ShrinkExtents(Shrinking& shrinking) {
  for (size_t axis = 0; axis < DataOf(shrinking.data()).rank(); ++axis) {
    ShrinkDimension(shrinking, DataOf(shrinking.data()).shape()[axis],
                    [axis](CaseData& data, const std::vector<int64_t>& kept) {
                      DataOf(data) = Gathered(DataOf(data), axis, kept);
                    });
  }
}

void ShrinkCodeParameters(Shrinking& shrinking) {
  ShrinkBySubtracting(shrinking, "x", "input_zero_point");
  ShrinkByDividing(shrinking, "input_scale", "output_scale");
  // An arithmetic may need the input and the output to stay alike.
  shrinking.TryEdit([](CaseData& data) {
    data.inputs.erase("input_zero_point");
    data.inputs.erase("output_zero_point");
  });
}

}  // namespace qverify::generators
