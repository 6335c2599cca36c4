#include <cmath>

#include "core/operators/operators.h"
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
  const float grad_factor = in.Get<float>("grad_factor", 1.0F);
  if (!std::isfinite(grad_factor)) BadAttr("grad_factor", "must be finite");
  op.grad_factor = Tensor::Scalar(grad_factor);
  in.AddOutput("dx", op.gradients.dtype(), op.gradients.shape());
  if (op.forward.learnable) {
    in.AddOutput("dscale", DType::kFloat32, op.forward.scale.shape());
    in.AddOutput("dzero_point", DType::kFloat32, op.forward.zero_point.shape());
  }
  return op;
}

}  // namespace

Operator FakeQuantOperator() {
  return {
      .name = "fake_quant",
      .inputs = {{"x", DType::kFloat32}, {"scale", DType::kFloat32}, {"zero_point", DType::kInt32}},
      .attrs = {{"qmin", AttrKind::kInt},
                {"qmax", AttrKind::kInt},
                {"axis", AttrKind::kInt},
                {"learnable", AttrKind::kBool}},
      .facts = {"granularity", "input", "zero_point", "learnable", "elements"},
      .default_arithmetic = FakeQuantArithmetic{},
      .validate = ValidateForward,
      .body_units = {"elements"},
  };
}

Operator FakeQuantGradOperator() {
  Operator op = FakeQuantOperator();
  op.name = "fake_quant_grad";
  op.inputs.insert(op.inputs.begin(), {"gradients", DType::kFloat32});
  op.attrs.push_back({"grad_factor", AttrKind::kFloat});
  op.validate = ValidateGradient;
  op.body_units = {};
  return op;
}

}  // namespace qverify
