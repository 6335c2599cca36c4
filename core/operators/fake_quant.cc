#include "core/operators/fake_quant.h"

#include <utility>
#include "core/knobs.h"
#include "core/operators/validator.h"

namespace qverify {
namespace {

// A float32 zero point is a trained value, and may have drifted out of the range.
Tensor ReadZeroPoint(const Validator& in, IntRange levels) {
  if (!IsFloat(in.Input("zero_point").dtype())) {
    return in.BoundedInput("zero_point", levels, "qmin to qmax");
  }
  in.InputOfType("zero_point", DType::kFloat32);
  return in.FiniteInput("zero_point");
}

FakeQuantOp ReadForward(Validator& in) {
  FakeQuantOp op;
  op.x = in.FloatInput("x");
  op.scale = in.FiniteInput("scale");
  op.levels = in.Levels(RangeOf(DType::kInt32));
  op.zero_point = ReadZeroPoint(in, op.levels);
  op.placement = in.Place({"scale", "zero_point"});
  op.learnable = in.Get<bool>("learnable", false);
  if (op.learnable) in.RequireSameShape("zero_point", "scale");
  in.AddFlag("learnable", op.learnable);
  in.AddTypeFact("zero_point", "zero_point");
  return op;
}

Operation ValidateForward(Validator& in) {
  FakeQuantOp op = ReadForward(in);
  in.AddOutput("y", op.x.dtype(), op.x.shape());
  return op;
}

Operation ValidateGradient(Validator& in) {
  FakeQuantGradOp op;
  op.forward = ReadForward(in);
  op.gradients = in.InputOfType("gradients", op.forward.x.dtype());
  in.RequireSameShape("gradients", "x");
  op.grad_factor = Tensor::Scalar(in.FiniteNumber("grad_factor", 1.0F));
  in.AddOutput("dx", op.gradients.dtype(), op.gradients.shape());
  if (op.forward.learnable) {
    in.AddOutput("dscale", DType::kFloat32, op.forward.scale.shape());
    in.AddOutput("dzero_point", DType::kFloat32, op.forward.zero_point.shape());
  }
  return op;
}

}  // namespace

Operator FakeQuantOp::Record() {
  using enum Role;
  return {
      .name = "fake_quant",
      .inputs = {{"x", kReals}, {"scale", kScale, "x"}, {"zero_point", kZeroPoint, "x"}},
      .attrs = {{"qmin", AttrKind::kInt},
                {"qmax", AttrKind::kInt},
                {"axis", AttrKind::kInt},
                {"learnable", AttrKind::kBool}},
      .facts = {FactSpec::Granularity(),
                FactSpec::Type("input"),
                FactSpec::TypeOrNone("zero_point"),
                FactSpec::Flag("learnable"),
                {"elements"}},
      .validate = ValidateForward,
      .usual_profile = "pytorch-fbgemm",
      .sample_attrs = {{"qmin", int64_t{-128}}, {"qmax", int64_t{127}}, {"learnable", true}},
      .body_units = {"elements"},
  };
}

Operator FakeQuantGradOp::Record() {
  Operator op = FakeQuantOp::Record();
  op.gradient_of = std::exchange(op.name, "fake_quant_grad");
  op.inputs.insert(op.inputs.begin(), {"gradients", Role::kGradients});
  op.attrs.push_back({"grad_factor", AttrKind::kFloat});
  op.validate = ValidateGradient;
  op.body_units = {};
  return op;
}

Members FakeQuantOp::members() {
  return {{{"x", &x}, {"scale", &scale}, {"zero_point", &zero_point}}, &placement};
}

Members FakeQuantGradOp::members() {
  Members all = forward.members();
  all.inputs["gradients"] = &gradients;
  return all;
}

KnobTable TableOf(FakeQuantArithmetic& a) {
  KnobTable table = TableOf(a.level);
  table.knobs.push_back(
      {"given_zero_point", a.given_zero_point, {{"as-given"}, {"round"}, {"add-half-truncate"}}});
  table.knobs.push_back({"product", a.product, {{"float32"}, {"float64"}}});
  table.reset_idle_knobs = [&zero_point = a.level.zero_point] {
    if (zero_point == QuantizeArithmetic::ZeroPoint::kAfterFloat32) zero_point = {};
  };
  return table;
}

}  // namespace qverify
