#include "core/operators/quantize_blocks.h"

#include <fmt/format.h>

#include "core/knobs.h"
#include "core/operators/validator.h"

namespace qverify {
namespace {

Operation Validate(Validator& in) {
  using enum DType;
  BlocksOp op = {.x = in.FloatInput("x"), .tensor_scale = in.TensorScale(), .output = in.Type()};
  const bool has_integers = op.output == kInt8 || op.output == kInt4;
  if (!has_integers && !IsSignedSmallFloat(op.output)) {
    BadAttr("dtype", fmt::format("must be int8, int4 or a small float that has a sign, not {}",
                                 Name(op.output)));
  }
  const DType scale = in.Type(has_integers ? kFloat16 : kFloat8E8M0Fnu, "scale_dtype");
  if (has_integers ? scale != kFloat16 : scale != kFloat8E8M0Fnu && scale != kFloat8E4M3Fn) {
    BadAttr("scale_dtype", fmt::format("must be {} for codes of {}, not {}",
                                       has_integers ? "float16" : "float8_e8m0fnu or float8_e4m3fn",
                                       Name(op.output), Name(scale)));
  }
  if (op.tensor_scale && scale != kFloat8E4M3Fn)
    BadInput("tensor_scale", "needs the scale_dtype float8_e4m3fn");
  op.placement = in.PlaceBlocks(scale == kFloat8E4M3Fn ? 16 : 32);

  in.AddFact("output", Name(op.output));
  in.AddFact("scale_type", Name(scale));
  in.AddFact("block_size", op.placement.block_size);
  in.AddFlag("short_block", op.x.shape()[op.placement.axis] % op.placement.block_size != 0);
  in.AddOutput("y", op.output, op.x.shape());
  in.AddOutput("scale", scale, ParameterShape(op.x.shape(), op.placement));
  if (has_integers) return IntegerBlocksOp{op};
  if (scale == kFloat8E4M3Fn) return Nvfp4Op{op};
  return MxOp{op};
}

Format FormatOfScale(std::string_view name, const Arithmetic& arithmetic, std::string_view scale,
                     std::string_view codes, std::string_view profile,
                     std::string_view scale_knob) {
  return {name,
          arithmetic,
          {Guard::Equal("scale_type", scale)},
          profile,
          {scale_knob, "rounding"},
          {{"dtype", std::string(codes)}, {"scale_dtype", std::string(scale)}}};
}

// The first knobs of a table, and then those of the elements.
std::vector<Knob> WithElements(std::vector<Knob> knobs, BlockElements& elements) {
  knobs.insert(
      knobs.end(),
      {{"precision",
        elements.precision,
        {{.name = "float32", .odds = 2}, {"input", "quotients are rounded to the type of x"}}},
       Knob(elements.rounding),
       {"nan",
        elements.nan,
        {{"spreads", "a NaN makes its block's scale NaN"},
         {"skipped", "a NaN is left out of its block's peak"},
         {.name = "undefined", .limit = 1}}},
       {"zero_sign", elements.zero_sign, {{"kept"}, {"compared", "-0 loses its sign"}}}});
  return knobs;
}

void ResetIdle(BlockElements& elements) {
  if (elements.rounding == FloatRounding::kFirstNearest) elements.zero_sign = {};
}

}  // namespace

Operator MxOp::Record() {
  return {
      .name = "quantize_blocks",
      .inputs = {{"x", Role::kReals}, {"tensor_scale", Role::kTensorScale, "y"}},
      .attrs = {{"dtype", AttrKind::kText},
                {"scale_dtype", AttrKind::kText},
                {"block_size", AttrKind::kInt},
                {"axis", AttrKind::kInt}},
      .facts = {FactSpec::Type("input"),
                FactSpec::Type("output"),
                FactSpec::Type("scale_type"),
                FactSpec::Flag("has_tensor_scale"),
                FactSpec::Flag("short_block"),
                {"block_size"}},
      .validate = Validate,
      .usual_profile = "ocp",
      .usual_attrs = {{"dtype", std::string("float4_e2m1fn")}},
      .formats = {FormatOfScale("mx", MxArithmetic(), "float8_e8m0fnu", "float4_e2m1fn", "ocp",
                                "exponent"),
                  FormatOfScale("nvfp4", Nvfp4Arithmetic(), "float8_e4m3fn", "float4_e2m1fn",
                                "torchao-nvfp4", "scale_rounding"),
                  FormatOfScale("integer", IntegerBlocksArithmetic(), "float16", "int8", "ggml",
                                "span")},
  };
}

Members BlocksOp::members() { return Members{{{"x", &x}}}.With("tensor_scale", tensor_scale); }

KnobTable TableOf(MxArithmetic& a) {
  using Exponent = MxArithmetic::Exponent;
  return {
      .knobs = WithElements(
          {{"exponent",
            a.exponent,
            {{"floor", "the scale comes from the peak's exponent, rounded down"},
             {"ceil", "the scale comes from the peak's exponent, rounded up"},
             {"even", "the peak is rounded to the codes' precision before its exponent is taken"},
             {"ratio-ceil", "the scale is the peak over the largest code, rounded up"},
             {"reciprocal-ceil",
              "the scale is the peak times the largest code's reciprocal, rounded up"},
             {"ratio-nearest",
              "the scale has the exponent nearest to that of the peak over the largest code"}}},
           {"logarithm",
            a.logarithm,
            {{"exact"}, {"float32", "the logarithm is rounded to float32"}}},
           {"lowest_divisor",
            a.lowest_divisor,
            {{.name = "scale", .odds = 2},
             {"least-normal", "under the lowest scale it divides by 2^-126"},
             {"one", "under the lowest scale it does not divide"}}},
           {"zero",
            a.zero,
            {{"lowest"}, {"unscaled"}, {"one", "a block of zeros has the scale 1"}}},
           {"tiny", a.tiny, {{.name = "held", .odds = 3}, {.name = "undefined", .limit = 1}}},
           {"infinity",
            a.infinity,
            {{"highest"}, {"counted"}, {"nan"}, {.name = "undefined", .limit = 1}}}},
          a.elements),
      .reset_idle_knobs = [&a] {
        ResetIdle(a.elements);
        if (a.exponent == Exponent::kEven || a.exponent == Exponent::kRatioNearest)
          a.logarithm = {};
        // Without a ratio, only a block of zeros counts as zero, and no divisor changes that.
        if (a.exponent < Exponent::kRatioCeil && a.zero == MxArithmetic::Zero::kUnscaled)
          a.zero = {};
      }};
}

KnobTable TableOf(Nvfp4Arithmetic& a) {
  return {
      .knobs = WithElements(
          {{"scaling",
            a.scaling,
            {{"divide", "it divides by the scale"},
             {"reciprocal", "it multiplies by the reciprocal of the scale"},
             {"factor",
              "it divides by the block's scale, and multiplies by a factor for the tensor's"}}},
           {"scale_rounding",
            a.scale_rounding,
            {{"even", "a scale's ties go to the even code"},
             {"away", "a scale's ties go up"},
             {"away-with-gaps", "a scale's ties go up, and from 256 on it is 448"}}},
           {"least_scale",
            a.least_scale,
            {{"zero", "a scale may be subnormal or 0"}, {"normal", "a scale is at least 2^-6"}}}},
          a.elements),
      .reset_idle_knobs = [&a] { ResetIdle(a.elements); }};
}

KnobTable TableOf(IntegerBlocksArithmetic& a) {
  return {{
      {"span",
       a.span,
       {{"peak", "the peak's magnitude goes to the highest code"},
        {"signed-peak", "the peak, with its sign, goes to the lowest code"}}},
      {"scaling",
       a.scaling,
       {{"reciprocal", "it multiplies by the reciprocal of the scale"},
        {"ratio", "it multiplies by the last code over the peak"},
        {"divide", "it divides by the scale"}}},
      {"rounding",
       a.rounding,
       {{"away", "ties go away from zero"},
        {"even", "ties go to the even integer"},
        {"add-half", "it adds a half and truncates"},
        {"add-half-fused", "it adds a half in a fused multiply-add, and truncates"}}},
  }};
}

}  // namespace qverify
