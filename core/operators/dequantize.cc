#include "core/operators/dequantize.h"

#include "core/knobs.h"
#include "core/operators/validator.h"

namespace qverify {
namespace {

Operation Validate(Validator& in) {
  DequantizeOp op;
  op.x = in.IntInput("x");
  op.scale = in.FiniteInput("scale");
  op.zero_point = in.ZeroPoint("zero_point", op.x.dtype());
  op.placement = in.Place({"scale", "zero_point"});
  op.output = in.Type(DType::kFloat32);
  if (!IsFloat(op.output)) BadAttr("dtype", "must be float32, float16 or bfloat16");
  in.SetLevels(RangeOf(op.x.dtype()));
  in.AddFact("output", Name(op.output));
  in.AddTypeFact("zero_point", "zero_point");
  in.AddOutput("y", op.output, op.x.shape());
  return op;
}

}  // namespace

Operator DequantizeOp::Record() {
  using enum Role;
  return {
      .name = "dequantize",
      .inputs = {{"x", kCodes}, {"scale", kScale, "x"}, {"zero_point", kZeroPoint, "x"}},
      .attrs = {{"dtype", AttrKind::kText},
                {"axis", AttrKind::kInt},
                {"block_size", AttrKind::kInt}},
      .facts = {FactSpec::Granularity(),
                FactSpec::Type("input"),
                FactSpec::Type("output"),
                FactSpec::TypeOrNone("zero_point"),
                {"elements"}},
      .validate = Validate,
      .usual_profile = "tflite",
      .body_units = {"elements"},
  };
}

Members DequantizeOp::members() {
  return {{{"x", &x}, {"scale", &scale}, {"zero_point", &zero_point}}, &placement};
}

KnobTable TableOf(DequantizeArithmetic& a) {
  return {{
      {"form",
       a.form,
       {{"integer-difference"},
        {"float-difference"},
        {"distributed"},
        {"distributed-fused"},
        {"exact"}}},
      {"float16", a.float16, {{"overflow"}, {"saturate"}}},
      Knob(a.zero_scale),
  }};
}

}  // namespace qverify
