#include "core/operators/fake_quant_min_max.h"

#include <fmt/format.h>

#include <utility>
#include "core/knobs.h"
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
  in.SetLevels(op.levels);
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

Operator MinMaxOp::Record() {
  using enum Role;
  return {
      .name = "fake_quant_min_max",
      .inputs = {{"x", kReals}, {"min", kLowerBound, "x"}, {"max", kUpperBound, "x"}},
      .attrs = {{"num_bits", AttrKind::kInt},
                {"narrow_range", AttrKind::kBool},
                {"axis", AttrKind::kInt},
                {"form", AttrKind::kText}},
      .facts = {FactSpec::Granularity(), {"form", {"args", "vars"}}, {"elements"}},
      .validate = ValidateForward,
      .usual_profile = "tensorflow",
      .sample_attrs = {{"form", std::string("vars")}},
      .body_units = {"elements"},
  };
}

Operator MinMaxGradOp::Record() {
  Operator op = MinMaxOp::Record();
  op.gradient_of = std::exchange(op.name, "fake_quant_min_max_grad");
  op.inputs.insert(op.inputs.begin(), {"gradients", Role::kGradients});
  op.validate = ValidateGradient;
  op.body_units = {};
  return op;
}

Members MinMaxOp::members() { return {{{"x", &x}, {"min", &min}, {"max", &max}}, &placement}; }

Members MinMaxGradOp::members() {
  Members all = forward.members();
  all.inputs["gradients"] = &gradients;
  return all;
}

KnobTable TableOf(MinMaxArithmetic& a) {
  return {{{"scaling",
            a.scaling,
            {{"reciprocal", "it multiplies by the reciprocal of the scale"},
             {"divide", "it divides by the scale"},
             {"reciprocal-fused"},
             {"from-lower-bound"}}}}};
}

KnobTable TableOf(MinMaxGradArithmetic& /*a*/) { return {}; }

}  // namespace qverify
