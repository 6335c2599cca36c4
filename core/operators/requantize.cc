#include "core/operators/operators.h"
#include "core/operators/validator.h"

namespace qverify {
namespace {

Operation Validate(Validator& in) {
  RequantizeOp op;
  op.x = in.IntInput("x");
  op.input_zero_point = in.ZeroPoint("input_zero_point", op.x.dtype());
  op.output = in.OutputCodes();
  op.rescaling = in.ReadRescaling(op.output.dtype, /*has_kernel_scale=*/false);
  op.placement = in.Place({"input_scale", "input_zero_point", "output_scale", "output_zero_point",
                           "multiplier", "shift"});
  in.AddOutput("y", op.output.dtype, op.x.shape());
  return op;
}

}  // namespace

Operator RequantizeOperator() {
  return {
      .name = "requantize",
      .inputs = {{"x", std::nullopt},
                 {"input_scale", DType::kFloat32},
                 {"input_zero_point", DType::kInt32},
                 {"output_scale", DType::kFloat32},
                 {"output_zero_point", DType::kInt32},
                 {"multiplier", DType::kInt32},
                 {"shift", DType::kInt32}},
      .attrs = {{"dtype", AttrKind::kText},
                {"qmin", AttrKind::kInt},
                {"qmax", AttrKind::kInt},
                {"axis", AttrKind::kInt},
                {"block_size", AttrKind::kInt}},
      .facts = {"granularity", "input", "output", "elements"},
      .default_arithmetic = RequantizeArithmetic{},
      .validate = Validate,
      .body_units = {"elements"},
  };
}

}  // namespace qverify
