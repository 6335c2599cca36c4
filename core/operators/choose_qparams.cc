#include "core/operators/operators.h"
#include "core/operators/validator.h"

namespace qverify {
namespace {

Operation Validate(Validator& in) {
  ChooseQParamsOp op;
  op.min = in.FloatInput("min");
  op.max = in.FloatInput("max");
  in.RequireSameShape("max", "min");
  op.codes = in.OutputCodes();
  if (op.codes.range.min == op.codes.range.max) BadAttr("qmax", "must be above qmin");
  in.AddFact("scheme", in.Word("scheme", {"affine", "symmetric"}));
  in.AddOutput("scale", DType::kFloat32, op.min.shape());
  in.AddOutput("zero_point", DType::kInt32, op.min.shape());
  return op;
}

}  // namespace

Operator ChooseQParamsOperator() {
  return {
      .name = "choose_qparams",
      .inputs = {{"min", DType::kFloat32}, {"max", DType::kFloat32}},
      .attrs = {{"dtype", AttrKind::kText},
                {"scheme", AttrKind::kText},
                {"qmin", AttrKind::kInt},
                {"qmax", AttrKind::kInt}},
      .facts = {"output", "scheme"},
      .default_arithmetic = QParamsArithmetic{},
      .validate = Validate,
  };
}

}  // namespace qverify
