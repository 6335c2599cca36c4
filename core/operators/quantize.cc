#include "core/operators/quantize.h"

#include "core/knobs.h"
#include "core/operators/validator.h"

namespace qverify {
namespace {

Operation Validate(Validator& in) {
  QuantizeOp op;
  op.x = in.FloatInput("x");
  op.scale = in.ScaleInput("scale");
  in.AddTypeFact("zero_point", "zero_point");
  in.AddTypeFact("scale_type", "scale");
  in.AddFlag("scalar_scale", op.scale.rank() == 0);
  if (IsSmallFloat(in.Type())) {
    const ToSmallFloats floats(in);
    if (floats.output == DType::kFloat8E8M0Fnu) return PowerQuantizeOp{floats};
    return FloatQuantizeOp{floats};
  }
  in.RequireFinite("scale");
  if (in.HasAttr("saturate"))
    BadAttr("saturate", "is for small floats; integer codes always saturate");
  in.AddFlag("saturate", true);
  op.output = in.OutputCodes();
  op.zero_point = in.ZeroPoint("zero_point", op.output.dtype);
  op.placement = in.Place({"scale", "zero_point"});
  in.AddOutput("y", op.output.dtype, op.x.shape());
  return op;
}

}  // namespace

Operator QuantizeOp::Record() {
  using enum Role;
  return {
      .name = "quantize",
      .inputs = {{"x", kReals}, {"scale", kScale, "y"}, {"zero_point", kZeroPoint, "y"}},
      .attrs = {{"dtype", AttrKind::kText},
                {"qmin", AttrKind::kInt},
                {"qmax", AttrKind::kInt},
                {"axis", AttrKind::kInt},
                {"block_size", AttrKind::kInt},
                {"saturate", AttrKind::kBool}},
      .facts = {FactSpec::Granularity(),
                FactSpec::Type("input"),
                FactSpec::Type("output"),
                FactSpec::TypeOrNone("zero_point"),
                FactSpec::Type("scale_type"),
                FactSpec::Flag("scalar_scale"),
                {"elements"},
                FactSpec::Flag("saturate")},
      .validate = Validate,
      .usual_profile = "onnxruntime",
      .usual_attrs = {{"dtype", std::string("int8")}},
      .body_units = {"elements"},
      .formats =
          {{"integer", QuantizeArithmetic(), {TypeGuard("output", IsInteger)}, "onnxruntime"},
           {"float",
            FloatQuantizeArithmetic(),
            {TypeGuard("output", IsSignedSmallFloat)},
            "onnx",
            {"rounding"},
            {{"dtype", std::string("float8_e4m3fn")}, {"saturate", false}}},
           {"e8m0",
            PowerQuantizeArithmetic(),
            {Guard::Equal("output", "float8_e8m0fnu")},
            "onnx",
            {"rounding"},
            {{"dtype", std::string("float8_e8m0fnu")}}}},
  };
}

Members QuantizeOp::members() {
  return {{{"x", &x}, {"scale", &scale}, {"zero_point", &zero_point}}, &placement};
}

KnobTable TableOf(QuantizeArithmetic& a) {
  return {{
      {"scaling",
       a.scaling,
       {{"divide", "it divides by the scale"},
        {"reciprocal", "it multiplies by the reciprocal of the scale"}}},
      {"precision",
       a.precision,
       {{.name = "float32", .odds = 4}, {"float64"}, {"input"}, {"exact"}}},
      Knob(a.rounding),
      {"zero_point",
       a.zero_point,
       {{"after", "the zero point is added after rounding"},
        {"after-float32"},
        {"before", "the zero point is added before rounding"},
        {.name = "fused", .meaning = "the zero point goes into a fused multiply-add", .odds = 2}}},
      {"overflow",
       a.overflow,
       {{"saturate"},
        {.name = "undefined", .limit = 3},
        {.name = "undefined-above", .limit = 2},
        {.name = "undefined-int64", .limit = 1},
        {"x86-wrap", "the sum with the zero point overflows int32 and wraps"}}},
      {"nan", a.nan, {{.name = "undefined", .limit = 1}, {"lowest"}, {"highest"}}},
      {"subnormals", a.subnormals, {{"keep"}, {"flush", "subnormals are read as zero"}}},
      Knob(a.zero_scale),
      {"scale_limit",
       a.scale_limit,
       {{.name = "none", .odds = 3},
        {.name = "positive", .limit = 2},
        {.name = "invertible", .limit = 1}}},
      {"range", a.range, {{.name = "type", .odds = 15}, {"int8"}}},
  }};
}

}  // namespace qverify
