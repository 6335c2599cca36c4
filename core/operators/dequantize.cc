#include "core/operators/operators.h"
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
  in.AddFact("output", Name(op.output));
  in.AddTypeFact("zero_point", "zero_point");
  in.AddOutput("y", op.output, op.x.shape());
  return op;
}

}  // namespace

Operator DequantizeOperator() {
  return {
      .name = "dequantize",
      .inputs = {{"x", std::nullopt}, {"scale", DType::kFloat32}, {"zero_point", DType::kInt32}},
      .attrs = {{"dtype", AttrKind::kText},
                {"axis", AttrKind::kInt},
                {"block_size", AttrKind::kInt}},
      .facts = {"granularity", "input", "output", "zero_point", "elements"},
      .default_arithmetic = DequantizeArithmetic{},
      .validate = Validate,
      .body_units = {"elements"},
  };
}

}  // namespace qverify
