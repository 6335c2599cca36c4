#include "core/operators/operators.h"
#include "core/operators/validator.h"

namespace qverify {
namespace {

Operation Validate(Validator& in) {
  QuantizeOp op;
  op.x = in.FloatInput("x");
  op.scale = in.FiniteInput("scale");
  op.output = in.OutputCodes();
  op.zero_point = in.ZeroPoint("zero_point", op.output.dtype);
  op.placement = in.Place({"scale", "zero_point"});
  in.AddTypeFact("zero_point", "zero_point");
  in.AddTypeFact("scale_type", "scale");
  in.AddOutput("y", op.output.dtype, op.x.shape());
  return op;
}

}  // namespace

Operator QuantizeOperator() {
  return {
      .name = "quantize",
      .inputs = {{"x", DType::kFloat32}, {"scale", DType::kFloat32}, {"zero_point", DType::kInt32}},
      .attrs = {{"dtype", AttrKind::kText},
                {"qmin", AttrKind::kInt},
                {"qmax", AttrKind::kInt},
                {"axis", AttrKind::kInt},
                {"block_size", AttrKind::kInt}},
      .facts = {"granularity", "input", "output", "zero_point", "scale_type", "elements"},
      .default_arithmetic = QuantizeArithmetic{},
      .validate = Validate,
      .body_units = {"elements"},
  };
}

}  // namespace qverify
