#include "core/operators/dequantize.h"

#include "core/knobs.h"
#include "core/operators/validator.h"

namespace qverify {
namespace {

Operation Validate(Validator& in) {
  const Tensor& x = IsSmallFloat(in.Input("x").dtype()) ? in.Input("x") : in.IntInput("x");
  const Tensor& scale = in.ScaleInput("scale");
  const Placement placement = in.Place({"scale", "zero_point"});
  const DType output = in.Type(DType::kFloat32);
  if (!IsReal(output)) BadAttr("dtype", "must be float32, float16 or bfloat16");
  in.AddFact("output", Name(output));
  in.AddTypeFact("zero_point", "zero_point");
  in.AddTypeFact("scale_type", "scale");
  in.AddOutput("y", output, x.shape());
  const std::optional<Tensor> tensor_scale = in.TensorScale();
  if (IsSmallFloat(x.dtype())) {
    // A block that held a NaN has a NaN for its scale.
    return FloatDequantizeOp{
        x, scale, in.FloatZeroPoint("zero_point", x.dtype()), tensor_scale, placement, output};
  }
  if (tensor_scale) BadInput("tensor_scale", "needs an x of small floats");
  in.RequireFinite("scale");
  in.SetLevels(RangeOf(x.dtype()));
  return DequantizeOp{x, scale, in.ZeroPoint("zero_point", x.dtype()), placement, output};
}

}  // namespace

Operator DequantizeOp::Record() {
  using enum Role;
  return {
      .name = "dequantize",
      .inputs = {{"x", kCodes},
                 {"scale", kScale, "x"},
                 {"zero_point", kZeroPoint, "x"},
                 {"tensor_scale", kTensorScale, "x"}},
      .attrs = {{"dtype", AttrKind::kText},
                {"axis", AttrKind::kInt},
                {"block_size", AttrKind::kInt}},
      .facts = {FactSpec::Granularity(),
                FactSpec::Type("input"),
                FactSpec::Type("output"),
                FactSpec::TypeOrNone("zero_point"),
                {"elements"},
                FactSpec::Type("scale_type"),
                FactSpec::Flag("has_tensor_scale")},
      .validate = Validate,
      .usual_profile = "tflite",
      .body_units = {"elements"},
      .formats = {{"integer", DequantizeArithmetic(), {TypeGuard("input", IsInteger)}, "tflite"},
                  {"float",
                   FloatDequantizeArithmetic(),
                   {TypeGuard("input", IsSmallFloat)},
                   "onnx",
                   {},
                   {},
                   DType::kFloat8E4M3Fn}},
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
