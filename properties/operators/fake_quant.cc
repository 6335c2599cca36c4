#include <algorithm>

#include "core/numbers/float_bits.h"
#include "core/operator.h"
#include "properties/generators/internal/numbers.h"
#include "properties/generators/internal/outline.h"
#include "properties/generators/internal/parameters.h"
#include "properties/generators/internal/real_data.h"
#include "properties/generators/internal/trait_makers.h"
#include "properties/operator_properties.h"
#include "properties/operators/shared/timing_samples.h"

namespace qverify::generators {
namespace {

CaseData OutlineForward(Dice& dice, const Aim& aim) {
  CaseData data = {.op = "fake_quant"};
  const Shapes shapes = DrawShapes(dice, aim, {{1, "tensor"}, {1, "axis"}}, data.attrs);
  const DType input = DrawFloatType(dice, aim, "input");
  const bool learnable = aim.Flag(dice, "learnable", 45);
  const DType zero_point = aim.Type(dice, "zero_point",
                                    {{learnable ? 12 : 60, "int32"},
                                     {learnable ? 80 : 30, "float32"},
                                     {2, "int64"},
                                     {1, "int8"},
                                     {1, "uint8"},
                                     {1, "int16"},
                                     {1, "uint16"},
                                     {1, "int4"},
                                     {1, "uint4"},
                                     {1, "int2"},
                                     {1, "uint2"}});
  const bool short_zero_point = Bits(zero_point) < 32;
  const DType codes = short_zero_point ? zero_point : DrawCodeType(dice, aim, "levels");
  const IntRange levels = DrawLevels(dice, aim, ClampedRange(RangeOf(codes), kInt32Range));
  data.attrs["qmin"] = levels.min;
  data.attrs["qmax"] = levels.max;
  data.attrs["learnable"] = learnable;
  data.inputs["x"] = Filled(input, shapes.data, 0);
  data.inputs["scale"] = Filled(DrawScaleType(dice, aim, DType::kFloat32), shapes.parameters, 1);
  const bool stays_zero = !aim.Flag(dice, "has_zero_point", 88) && levels.Contains(0);
  const int64_t not_zero = levels.max != 0 ? levels.max : levels.min;
  const bool shared = !learnable && dice.Chance(1, 12);
  data.inputs["zero_point"] =
      Filled(zero_point, shared ? Shape{} : shapes.parameters, stays_zero ? 0 : not_zero);
  if (!learnable) ShareScaleAtTimes(dice, data);
  return data;
}

CaseData OutlineGradient(Dice& dice, const Aim& aim) {
  CaseData data = OutlineForward(dice, aim);
  data.op = "fake_quant_grad";
  data.inputs["gradients"] = data.inputs["x"];
  return data;
}

// A trained zero point: whole, on a tie, anywhere, or drifted out of the range.
double DrawFloatZeroPoint(Dice& dice, IntRange levels, bool quarters_only) {
  auto whole = static_cast<double>(DrawWithin(dice, levels));
  if (dice.Chance(1, 5))
    whole = static_cast<double>(dice.OneOf({levels.min, levels.max, Clamped(0, levels)}));
  const double offset =
      dice.OneOf({0.0, 0.0, 0.0, 0.0, 0.5, -0.5, 0.5, -0.5, 0.25, -0.75, 2.0, -2.0});
  if (quarters_only || !dice.Chance(1, 3)) return whole + offset;
  if (dice.Chance(1, 2)) return whole + dice.Fraction();
  return DrawNeighbour(dice, DType::kFloat32, whole + offset);
}

// Returns the zero points about as the arithmetic reads them.
std::vector<double> FillZeroPoint(Dice& dice, const FakeQuantOp& op,
                                  const FakeQuantArithmetic& arithmetic, bool quarters_only,
                                  Tensors& inputs) {
  using Given = FakeQuantArithmetic::GivenZeroPoint;
  if (op.zero_point.size() == 0 || op.zero_point.FloatAt(0) == 0) return {0};
  const bool is_float = IsFloat(op.zero_point.dtype());
  Dice entries = dice.Fork();
  std::vector<double> values(op.zero_point.size());
  for (double& value : values) {
    if (is_float) {
      value = RoundedTo(DType::kFloat32, DrawFloatZeroPoint(entries, op.levels, quarters_only));
    } else {
      value = static_cast<double>(entries.Chance(1, 4) ? DrawEdge(entries, op.levels)
                                                       : DrawWithin(entries, op.levels));
    }
  }
  if (is_float) {
    SetFloats(inputs, "zero_point", values);
  } else {
    std::vector<int64_t> ints(values.size());
    std::ranges::transform(values, ints.begin(), Saturated);
    SetInts(inputs, "zero_point", ints);
  }
  if (arithmetic.given_zero_point == Given::kAsGiven) return values;
  for (double& value : values) {
    const bool rounds = arithmetic.given_zero_point == Given::kRound;
    const int64_t level = rounds ? Saturated(value) : static_cast<int64_t>(value + 0.5);
    value = static_cast<double>(Clamped(level, op.levels));
  }
  return values;
}

std::vector<double> FillPowerScales(Dice& dice, Tensors& inputs) {
  Dice entries = dice.Fork();
  std::vector<double> scales(inputs.at("scale").size());
  for (double& scale : scales) scale = PowerOfTwo(-static_cast<int>(entries.Between(0, 6)));
  SetFloats(inputs, "scale", scales);
  return scales;
}

// With `exact_terms`, every term of the parameters' gradients is a short multiple of a power of
// two.
void FillForward(Dice& dice, const FakeQuantOp& op, const FakeQuantArithmetic& arithmetic,
                 bool exact_terms, Tensors& inputs) {
  using A = QuantizeArithmetic;
  const std::vector<double> scales =
      exact_terms ? FillPowerScales(dice, inputs) : FillScales(dice, "scale", op.x.dtype(), inputs);
  const std::vector<double> zero_points = FillZeroPoint(dice, op, arithmetic, exact_terms, inputs);
  RealData reals(dice, op.x.dtype(),
                 {.nan = arithmetic.level.nan != A::Nan::kUndefined,
                  .huge = arithmetic.level.overflow == A::Overflow::kSaturate});
  std::vector<double> x;
  for (const size_t entry : ParameterEntries(op.x.shape(), op.placement)) {
    const Grid grid = {At(scales, entry), At(zero_points, entry), op.levels};
    x.push_back(exact_terms ? reals.DrawQuarterStep(grid) : reals.Draw(grid));
  }
  SetFloats(inputs, "x", x);
}

CaseData Fill(Dice& dice, const Case& outline, const Arithmetic& arithmetic) {
  CaseData data = outline.data();
  FillForward(dice, std::get<FakeQuantOp>(outline.operation()),
              std::get<FakeQuantArithmetic>(arithmetic),
              /*exact_terms=*/false, data.inputs);
  return data;
}

CaseData FillGradient(Dice& dice, const Case& outline, const Arithmetic& arithmetic) {
  using enum Gradients;
  const FakeQuantOp& op = std::get<FakeQuantGradOp>(outline.operation()).forward;
  CaseData data = outline.data();
  const Gradients kind =
      op.learnable ? dice.Pick<Gradients>({{5, kDyadic}, {3, kSparse}, {2, kAny}}) : kAny;
  FillForward(dice, op, std::get<FakeQuantArithmetic>(arithmetic), kind == kDyadic, data.inputs);
  const std::vector<size_t> entries = ParameterEntries(op.x.shape(), op.placement);
  SetFloats(data.inputs, "gradients", DrawGradients(dice, kind, op.x.dtype(), entries));

  const double significand = kind == kDyadic ? 1 : DrawAnySignificand(dice);
  const double size = dice.OneOf({1.0, 1.0, 1.0, 0.5, 0x1p-7, 4.0, -1.0});
  data.attrs["grad_factor"] = static_cast<float>(significand * size);
  return data;
}

void Shrink(Shrinking& shrinking) {
  ShrinkElementwise(shrinking, {"scale", "zero_point"});
  ShrinkByDividing(shrinking, "x", "scale");
  shrinking.TryEdit([](CaseData& data) {
    data.attrs["qmin"] = int64_t{0};
    data.attrs["qmax"] = int64_t{255};
  });
}

// The smallest type that holds qmin to qmax.
DType TypeOfLevels(const Case& input) {
  const Attrs& attrs = input.data().attrs;
  const auto holds = [&](const DTypeInfo& type) {
    return !IsFloat(type.dtype) &&
           RangeOf(type.dtype).Contains(std::get<int64_t>(attrs.at("qmin"))) &&
           RangeOf(type.dtype).Contains(std::get<int64_t>(attrs.at("qmax")));
  };
  return std::ranges::find_if(kDTypes, holds)->dtype;
}

Traits OwnTraits() {
  WordList zero_point_types = CodeTypes();
  zero_point_types.emplace_back("float32");
  Traits traits = {FactTrait("input", FloatTypes(), {"float32"}),
                   FactTrait("learnable", {"false", "true"}, {}),
                   FactTrait("zero_point", zero_point_types, {"int32", "float32"}),
                   ZeroPointTraits("zero_point", "has_zero_point").back(),
                   WordTrait("levels", Trait::Kind::kDrawn, CodeTypes(32), {"uint8", "int8"},
                             [](const Case& input) { return Name(TypeOfLevels(input)); }),
                   ClampTrait([](const Case& input) { return RangeOf(TypeOfLevels(input)); }),
                   DataTrait({"x", "gradients"}),
                   MixedParametersTrait()};
  Append(traits, ShapeTraits({"tensor", "axis"}));
  Append(traits, ScaleTraits(FakeQuantOp::Record()));
  return traits;
}

CaseData TimedFakeQuant(Noise& noise) {
  return {"fake_quant",
          {{"qmin", int64_t{-128}}, {"qmax", int64_t{127}}},
          {{"x", noise.Floats(TimingSample::DataShape(), -4.2, 4.2)},
           {"scale", Tensor::Scalar(0.031F)},
           {"zero_point", Tensor::Scalar(-3)}}};
}

CaseData TimedFakeQuantGrad(Noise& noise) {
  CaseData forward = TimedFakeQuant(noise);
  return WithGradients(std::move(forward), noise.Floats(TimingSample::DataShape(), -1, 1));
}

// Its sums have few terms, which are small multiples of one power of two. So even 16 M elements
// give a single float32 sum, in any order.
CaseData TimedFakeQuantGradLearnable(Noise& noise) {
  const auto quarter_step = [&] { return static_cast<double>(noise.Int({-508, 528})) / 128; };
  const auto gradient = [&] {
    return noise.Int({0, 7}) == 0 ? static_cast<double>(noise.Int({-1, 1})) : 0.0;
  };
  CaseData forward = {"fake_quant",
                      {{"qmin", int64_t{-128}}, {"qmax", int64_t{127}}},
                      {{"x", Noise::Floats(TimingSample::DataShape(), quarter_step)},
                       {"scale", Tensor::Scalar(1.0F / 32)},
                       {"zero_point", Tensor::Scalar(-3.0F)}}};
  forward.attrs["learnable"] = true;
  return WithGradients(std::move(forward), Noise::Floats(TimingSample::DataShape(), gradient));
}

}  // namespace

template <>
OperatorProperties Properties<FakeQuantOp>() {
  return {.outline = OutlineForward,
          .fill = Fill,
          .shrink = Shrink,
          .traits = OwnTraits(),
          .timing_samples = {{"", "pytorch-fbgemm", TimedFakeQuant}}};
}

template <>
OperatorProperties Properties<FakeQuantGradOp>() {
  return {.outline = OutlineGradient,
          .fill = FillGradient,
          .shrink = Shrink,
          .traits = OwnTraits(),
          .timing_samples = {{"", "pytorch-fbgemm", TimedFakeQuantGrad},
                             {"_learnable", "pytorch-fbgemm", TimedFakeQuantGradLearnable}}};
}

}  // namespace qverify::generators
