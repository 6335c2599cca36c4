#include "core/operators/weighted.h"

#include <fmt/format.h>
#include <algorithm>
#include "core/knobs.h"
#include "core/operators/families.h"
#include "core/operators/validator.h"

namespace qverify {

namespace {

void CheckParameterShapes(const Validator& in, int64_t channels) {
  in.RequireScalars({"input_scale", "input_zero_point", "output_scale", "output_zero_point"});
  for (const std::string_view name :
       {"kernel_scale", "kernel_zero_point", "bias", "multiplier", "shift"}) {
    if (!in.HasInput(name)) continue;
    const Shape& shape = in.Input(name).shape();
    if (shape.empty() || shape == Shape{channels}) continue;
    BadInput(name, fmt::format("has shape {}, but must be a scalar or have an entry for each of "
                               "the {} output channels",
                               ShapeText(shape), channels));
  }
}

Tensor ReadBias(const Validator& in) {
  const DType dtype = in.Input("bias").dtype();
  if (dtype == DType::kFloat32) return in.FiniteInput("bias");
  if (dtype == DType::kInt32 || dtype == DType::kInt64) return in.Input("bias");
  BadInput("bias", fmt::format("must be int32, int64 or float32, not {}", Name(dtype)));
}

void AddWeightedFacts(Validator& in, const WeightedOp& op, int64_t elements) {
  const auto is_vector = [&](std::string_view name) {
    return in.HasInput(name) && in.Input(name).rank() != 0;
  };
  const bool per_channel =
      is_vector("kernel_scale") || is_vector("multiplier") || is_vector("shift");
  const std::vector<int64_t> zero_points = op.kernel_zero_point.Ints();
  in.AddFact("granularity", per_channel ? "axis" : "tensor");
  in.AddFact("input", Name(op.x.dtype()));
  in.AddFact("kernel", Name(op.w.dtype()));
  in.AddTypeFact("bias", "bias");
  in.AddFact("elements", elements);
  in.AddFact("rows", elements / op.output_channels);
  in.AddFact("output_channels", op.output_channels);
  in.AddFact("terms", op.terms);
  in.AddFlag("has_kernel_zero_point",
             std::ranges::any_of(zero_points, [](int64_t zero_point) { return zero_point != 0; }));
}

}  // namespace

void FinishWeighted(Validator& in, const Shape& output, size_t channel_axis, WeightedOp& op) {
  CheckParameterShapes(in, op.output_channels);
  op.input_zero_point = in.ZeroPoint("input_zero_point", op.x.dtype());
  op.kernel_zero_point = in.ZeroPoint("kernel_zero_point", op.w.dtype());
  if (in.HasInput("bias")) op.bias = ReadBias(in);
  op.output = in.OutputCodes(DType::kInt32);
  if (Bits(op.output.dtype) < 32)
    op.rescaling = in.ReadRescaling(op.output.dtype, /*has_kernel_scale=*/true);
  in.AddOutput("y", op.output.dtype, output);
  in.SetChannelAxis(channel_axis);
  AddWeightedFacts(in, op, static_cast<int64_t>(ElementCount(output)));
}

Operator WeightedRecord(std::string_view name, Validation validate) {
  using enum Role;
  return {
      .name = name,
      .inputs = {{"x", kCodes},
                 {"w", kWeights},
                 {"input_zero_point", kZeroPoint, "x"},
                 {"kernel_zero_point", kZeroPoint, "w"},
                 {"bias", kBias},
                 {"input_scale", kScale, "x"},
                 {"kernel_scale", kScale, "w"},
                 {"output_scale", kScale, "y"},
                 {"output_zero_point", kZeroPoint, "y"},
                 {"multiplier", kMultiplier, "y"},
                 {"shift", kShift, "y"}},
      .attrs = {{"dtype", AttrKind::kText}, {"qmin", AttrKind::kInt}, {"qmax", AttrKind::kInt}},
      .facts = {FactSpec::Granularity(),
                FactSpec::Type("input"),
                FactSpec::Type("kernel"),
                FactSpec::Type("output"),
                FactSpec::TypeOrNone("bias"),
                {"elements"},
                {"rows"},
                {"output_channels"},
                {"terms"},
                FactSpec::Flag("has_kernel_zero_point")},
      .validate = validate,
      .usual_profile = "litert",
      .sample_attrs = {{"dtype", std::string("int8")}},
      .body_units = {"elements", "channels"},
  };
}

Members WeightedOp::members() {
  Members all = {{{"x", &x},
                  {"w", &w},
                  {"input_zero_point", &input_zero_point},
                  {"kernel_zero_point", &kernel_zero_point}}};
  if (bias) all.inputs["bias"] = &*bias;
  return rescaling ? all.With(*rescaling) : all;
}

KnobTable TableOf(ConvArithmetic& a) {
  KnobTable table = TableOf(a.requantize);
  table.knobs.insert(table.knobs.begin(),
                     {
                         {"pipeline",
                          a.pipeline,
                          {{.name = "integer", .odds = 9},
                           {.name = "rounded-float-bias", .odds = 2},
                           {.name = "fused-float-bias", .odds = 2},
                           {.name = "dequantized-sum", .odds = 2},
                           {"float"},
                           {"scaled-sum"},
                           {"folded-sum"}}},
                         {"order", a.order, {{"any"}, {"taps-of-fused-runs"}}},
                         {"difference", a.difference, {{"exact"}, {.name = "int16", .limit = 1}}},
                         {"product", a.product, {{"float64"}, {"float32"}, {"exact"}}},
                     });
  // A pipeline that works in reals has no ratio of scales, and no multiplier.
  table.reset_idle_knobs = [&a] {
    if (a.pipeline != ConvArithmetic::Pipeline::kFloat && !QuantizesRealSum(a)) return;
    a.product = {};
    a.requantize = {.rounding = a.requantize.rounding, .result_limit = a.requantize.result_limit};
  };
  return table;
}

KnobTable TableOf(WeightedArithmetic& a) {
  KnobTable table = TableOf(static_cast<ConvArithmetic&>(a));
  table.knobs.push_back({"pairs",
                         a.pairs,
                         {{.name = "exact", .odds = 4},
                          {"saturated", "each sum of a pair of products saturates to int16"}}});
  table.knobs.push_back({"precision",
                         a.precision,
                         {{.name = "exact", .odds = 2}, {"float64", "it scales in float64"}}});
  table.knobs.push_back(
      {"bias",
       a.bias,
       {{"reciprocal"}, {"divided", "the bias is divided by the product of the scales"}}});
  return table;
}

std::string_view Conflict(const WeightedArithmetic& a) {
  using A = WeightedArithmetic;
  if (a.pairs != A::Pairs::kExact && a.pipeline == A::Pipeline::kFloat)
    return R"(pipeline = "float" has no pairs)";
  const bool has_float_bias =
      a.pipeline == A::Pipeline::kRoundedFloatBias || a.pipeline == A::Pipeline::kFusedFloatBias;
  if (a.bias != A::Bias::kReciprocal && !has_float_bias)
    return R"(bias needs pipeline = "rounded-float-bias" or "fused-float-bias")";
  const bool is_one_product = a.pipeline == A::Pipeline::kInteger &&
                              a.requantize.steps == RequantizeArithmetic::Steps::kSingle;
  if (a.precision != A::Precision::kExact && !is_one_product)
    return R"(precision needs pipeline = "integer" and steps = "single")";
  return Conflict(static_cast<const ConvArithmetic&>(a));
}

}  // namespace qverify
