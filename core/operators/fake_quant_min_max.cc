#include <fmt/format.h>

#include "core/operators/operators.h"
#include "core/operators/validator.h"

namespace qverify {
namespace {

void CheckArgs(const MinMaxOp& op) {
  if (op.min.rank() != 0) BadInput("min", R"(must be a scalar unless attrs.form is "vars")");
  if (op.min.FloatAt(0) < op.max.FloatAt(0)) return;
  BadInput("min", fmt::format("{} must be below max, {}", op.min.TextAt(0), op.max.TextAt(0)));
}

MinMaxOp ReadForward(Validator& in) {
  MinMaxOp op;
  op.x = in.InputOfType("x", DType::kFloat32);
  op.min = in.InputOfType("min", DType::kFloat32);
  op.max = in.InputOfType("max", DType::kFloat32);
  in.RequireSameShape("max", "min");
  op.placement = in.Place({"min", "max"});
  const int64_t num_bits = in.Int("num_bits", {2, 16}, 8);
  op.levels = {in.Get<bool>("narrow_range", false) ? 1 : 0, (int64_t{1} << num_bits) - 1};
  const std::string_view form = in.Word("form", {"args", "vars"});
  in.AddFact("form", form);
  op.vars = form == "vars";
  if (!op.vars) CheckArgs(op);
  return op;
}

Operation ValidateForward(Validator& in) {
  MinMaxOp op = ReadForward(in);
  in.AddOutput("y", DType::kFloat32, op.x.shape());
  return op;
}

Operation ValidateGradient(Validator& in) {
  MinMaxGradOp op = {ReadForward(in), in.InputOfType("gradients", DType::kFloat32)};
  in.RequireSameShape("gradients", "x");
  in.AddOutput("dx", DType::kFloat32, op.gradients.shape());
  if (op.forward.vars) {
    in.AddOutput("dmin", DType::kFloat32, op.forward.min.shape());
    in.AddOutput("dmax", DType::kFloat32, op.forward.max.shape());
  }
  return op;
}

}  // namespace

Operator MinMaxOperator() {
  return {
      .name = "fake_quant_min_max",
      .inputs = {{"x", DType::kFloat32}, {"min", DType::kFloat32}, {"max", DType::kFloat32}},
      .attrs = {{"num_bits", AttrKind::kInt},
                {"narrow_range", AttrKind::kBool},
                {"axis", AttrKind::kInt},
                {"form", AttrKind::kText}},
      .facts = {"granularity", "form", "elements"},
      .default_arithmetic = MinMaxArithmetic{},
      .validate = ValidateForward,
      .body_units = {"elements"},
  };
}

Operator MinMaxGradOperator() {
  Operator op = MinMaxOperator();
  op.name = "fake_quant_min_max_grad";
  op.inputs.insert(op.inputs.begin(), {"gradients", DType::kFloat32});
  op.default_arithmetic = MinMaxGradArithmetic{};
  op.validate = ValidateGradient;
  op.body_units = {};
  return op;
}

}  // namespace qverify
