#include <algorithm>
#include <cmath>
#include <limits>

#include "core/numbers/float_bits.h"
#include "properties/generators/internal/numbers.h"
#include "properties/generators/internal/outline.h"
#include "properties/generators/internal/parameters.h"
#include "properties/generators/internal/real_data.h"
#include "properties/generators/internal/trait_makers.h"
#include "properties/generators/layer_data.h"
#include "properties/operator_properties.h"
#include "properties/operators/shared/timing_samples.h"

namespace qverify::generators {
namespace {

CaseData OutlineForward(Dice& dice, const Aim& aim) {
  CaseData data = {.op = "fake_quant_min_max"};
  const std::string_view form = aim.Word(dice, "form", {{1, "args"}, {3, "vars"}});
  const Shapes shapes = form == "args"
                            ? DrawShapes(dice, aim, {{1, "tensor"}}, data.attrs)
                            : DrawShapes(dice, aim, {{1, "tensor"}, {1, "axis"}}, data.attrs);
  data.attrs["form"] = std::string(form);
  const int64_t num_bits = dice.Chance(1, 2) ? dice.Between(2, 16) : 8;
  data.attrs["num_bits"] = aim.Fit(dice, "num_bits", num_bits, 2);
  data.attrs["narrow_range"] = aim.Flag(dice, "narrow_range", 33);
  data.inputs["x"] = Filled(DType::kFloat32, shapes.data, 0);
  data.inputs["min"] = Filled(DType::kFloat32, shapes.parameters, 0);
  data.inputs["max"] = Filled(DType::kFloat32, shapes.parameters, 1);
  return data;
}

CaseData OutlineGradient(Dice& dice, const Aim& aim) {
  CaseData data = OutlineForward(dice, aim);
  data.op = "fake_quant_min_max_grad";
  data.inputs["gradients"] = data.inputs["x"];
  return data;
}

Bounds DrawRange(Dice& dice, const MinMaxOp& op) {
  if (dice.Chance(1, 60)) {
    // The span of the second overflows.
    return dice.OneOf<Bounds>(
        {{-0x1p126, 0x1p126}, {-0x1p127, 0x1p127}, {0, 0x1.fffffep127}, {-0x1p-127, 1}});
  }
  if (op.vars && dice.Chance(1, 25)) {
    // Only the ranges from zero to zero are defined.
    const double nan = std::numeric_limits<double>::quiet_NaN();
    return dice.Pick<Bounds>({{8, {0, 0}},
                              {2, {-0.0, 0}},
                              {1, {0, 0x1p-149}},
                              {1, {1, 1}},
                              {1, {1, -1}},
                              {1, {nan, 1}}});
  }
  return DrawBounds(dice, op.levels.max - op.levels.min);
}

// The grid after the zero point has been nudged onto a level. Its ends are the nudged bounds.
Grid Nudged(Bounds bounds, IntRange levels) {
  const auto f = [](double value) { return RoundedTo(DType::kFloat32, value); };
  const double scale = f(f(bounds.max - bounds.min) / Width(levels));
  if (!std::isfinite(scale) || scale <= 0) return {1, static_cast<double>(levels.min), levels};
  const double zero = f(static_cast<double>(levels.min) - f(bounds.min / scale));
  const double clamped =
      std::clamp(zero, static_cast<double>(levels.min), static_cast<double>(levels.max));
  return {scale, static_cast<double>(static_cast<int64_t>(clamped + 0.5)), levels};
}

void FillForward(Dice& dice, const MinMaxOp& op, Tensors& inputs) {
  Dice entries = dice.Fork();
  std::vector<double> mins;
  std::vector<double> maxes;
  std::vector<Grid> grids;
  for (size_t i = 0; i < op.min.size(); ++i) {
    Bounds bounds = DrawRange(entries, op);
    // A range without a normal step leaves its outputs undefined, which would waste a large case.
    const bool has_step = (bounds.max - bounds.min) / Width(op.levels) >= 0x1p-126;
    if (!has_step && op.x.size() / op.min.size() > 1000) bounds = DrawRange(entries, op);
    mins.push_back(bounds.min);
    maxes.push_back(bounds.max);
    grids.push_back(Nudged(bounds, op.levels));
  }
  RealData reals(dice, DType::kFloat32, {.nan = true, .huge = false});
  std::vector<double> x;
  for (const size_t entry : ParameterEntries(op.x.shape(), op.placement)) {
    if (entries.Chance(1, 24)) {
      // The bounds as given, which differ from the nudged ones.
      const double bound = entries.OneOf({mins[entry], maxes[entry]});
      x.push_back(DrawNeighbour(entries, DType::kFloat32, bound));
    } else {
      x.push_back(reals.Draw(grids[entry]));
    }
  }
  SetFloats(inputs, "min", mins);
  SetFloats(inputs, "max", maxes);
  SetFloats(inputs, "x", x);
}

CaseData Fill(Dice& dice, const Case& outline, const Arithmetic& /*arithmetic*/) {
  CaseData data = outline.data();
  FillForward(dice, std::get<MinMaxOp>(outline.operation()), data.inputs);
  return data;
}

CaseData FillGradient(Dice& dice, const Case& outline, const Arithmetic& /*arithmetic*/) {
  const MinMaxOp& op = std::get<MinMaxGradOp>(outline.operation()).forward;
  CaseData data = outline.data();
  FillForward(dice, op, data.inputs);
  const auto kind =
      dice.Pick<Gradients>({{op.vars ? 9 : 1, Gradients::kDyadic}, {3, Gradients::kAny}});
  const std::vector<size_t> entries = ParameterEntries(op.x.shape(), op.placement);
  SetFloats(data.inputs, "gradients", DrawGradients(dice, kind, DType::kFloat32, entries));
  return data;
}

void Shrink(Shrinking& shrinking) { ShrinkElementwise(shrinking, {"min", "max"}); }

Traits OwnTraits() {
  const auto num_bits = [](const Case& c) {
    return std::get<int64_t>(c.data().attrs.at("num_bits"));
  };
  const auto narrow = [](const Case& c) {
    return std::get<bool>(c.data().attrs.at("narrow_range"));
  };
  Traits traits = {FactTrait("form", {"args", "vars"}, {}),
                   NumberTrait("num_bits", Trait::Kind::kDrawn, {2, 16}, {8, 4}, num_bits),
                   FlagTrait("narrow_range", Trait::Kind::kDrawn, narrow), RangeTrait(),
                   DataTrait({"x", "gradients", "min", "max"})};
  Append(traits, ShapeTraits({"tensor", "axis"}));
  return traits;
}

void SpoilBits(Spoilers& spoilers) {
  spoilers.TrySetting("num_bits", int64_t{1}, "num_bits is below 2");
  spoilers.TrySetting("num_bits", int64_t{17}, "num_bits is above 16");
}

Tensor LayerData(const Case& layer, int /*quietness*/, Dice& dice) {
  const auto& op = std::get<MinMaxOp>(layer.operation());
  const double low = op.min.FloatAt(0);
  const double step =
      (op.max.FloatAt(0) - low) / static_cast<double>(op.levels.max - op.levels.min);
  const double zero_point = static_cast<double>(op.levels.min) - std::round(low / step);
  return FilledWithBits(
      op.x, [&](size_t) { return DrawReal(op.x.dtype(), op.levels, zero_point, step, dice); });
}

std::vector<diagnosis::Landmark> Landmarks(const Case& input) {
  const auto* gradient = std::get_if<MinMaxGradOp>(&input.operation());
  const MinMaxOp& op =
      gradient != nullptr ? gradient->forward : std::get<MinMaxOp>(input.operation());
  const std::vector<size_t> entries = ParameterEntries(op.x.shape(), op.placement);
  const auto of_range = [&op, entries](bool (*test)(double min, double max, double steps)) {
    return [&op, entries, test](size_t index) {
      const auto steps = static_cast<double>(op.levels.max - op.levels.min);
      return test(op.min.FloatAt(entries[index]), op.max.FloatAt(entries[index]), steps);
    };
  };
  const auto is_on_tie = [](double min, double max, double steps) {
    const double zero = -min / (max - min) * steps;
    return std::fabs(zero - std::floor(zero) - 0.5) <= steps * 0x1p-21;
  };
  return {{"in a range that excludes zero, which nudging must move",
           of_range([](double min, double max, double) { return min > 0 || max < 0; })},
          {"in a range whose zero point is on a tie before it is nudged", of_range(is_on_tie)}};
}

CaseData TimedMinMax(Noise& noise) {
  return {"fake_quant_min_max",
          {},
          {{"x", noise.Floats(TimingSample::DataShape(), -6.5, 6.5)},
           {"min", Tensor::Scalar(-6.0F)},
           {"max", Tensor::Scalar(6.0F)}}};
}

CaseData TimedMinMaxGrad(Noise& noise) {
  CaseData forward = TimedMinMax(noise);
  return WithGradients(std::move(forward), noise.Floats(TimingSample::DataShape(), -1, 1));
}

CaseData TimedMinMaxGradVars(Noise& noise) {
  CaseData forward = TimedMinMax(noise);
  forward.attrs["form"] = std::string("vars");
  const auto gradient = [&] { return static_cast<double>(noise.Int({-4, 4})); };
  return WithGradients(std::move(forward), Noise::Floats(TimingSample::DataShape(), gradient));
}

}  // namespace

template <>
OperatorProperties Properties<MinMaxOp>() {
  return {.outline = OutlineForward,
          .fill = Fill,
          .shrink = Shrink,
          .traits = OwnTraits(),
          .spoil = SpoilBits,
          .layer_data = LayerData,
          .landmarks = Landmarks,
          .timing_samples = {{"", "tensorflow", TimedMinMax}}};
}

template <>
OperatorProperties Properties<MinMaxGradOp>() {
  return {.outline = OutlineGradient,
          .fill = FillGradient,
          .shrink = Shrink,
          .traits = OwnTraits(),
          .spoil = SpoilBits,
          .landmarks = Landmarks,
          .timing_samples = {{"", "tensorflow", TimedMinMaxGrad},
                             {"_vars", "tensorflow", TimedMinMaxGradVars}}};
}

}  // namespace qverify::generators
