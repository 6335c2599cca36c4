#include "core/operators/add.h"

#include <fmt/format.h>

#include <algorithm>
#include <string>

#include <cmath>
#include "core/knobs.h"
#include "core/operators/validator.h"

namespace qverify {
namespace {

AddOp::Operand ReadOperand(const Validator& in, const std::string& name) {
  const Tensor& codes = in.CodesInput(name);
  return {codes, in.FiniteInput(name + "_scale"),
          in.ZeroPoint(name + "_zero_point", codes.dtype())};
}

// The shapes are aligned at their last axes. An extent of 1 stretches to the other's.
Shape Broadcast(const Shape& a, const Shape& b) {
  Shape shape(std::max(a.size(), b.size()), 1);
  std::ranges::copy_backward(a, shape.end());
  auto extent = shape.rbegin();
  for (auto other = b.rbegin(); other != b.rend(); ++other, ++extent) {
    if (*extent == 1) *extent = *other;
    if (*other == 1 || *other == *extent) continue;
    BadInput("b", fmt::format("has shape {}, which does not broadcast with that of a, {}",
                              ShapeText(b), ShapeText(a)));
  }
  return shape;
}

// Each ratio f(s / so) is m * 2^shift, with 1/2 <= m < 1. Runtimes choose a kernel by the shifts.
void AddShiftFacts(Validator& in, const AddOp& op) {
  std::array<int, 2> shifts{};
  for (const size_t k : {0, 1}) {
    const float ratio = static_cast<float>(op.operands[k].scale.FloatAt(0)) /
                        static_cast<float>(op.output_scale.FloatAt(0));
    std::frexp(std::fmin(std::fmax(std::fabs(ratio), 0x1p-149F), 0x1p127F), &shifts[k]);
  }
  in.AddFact("left_shift", int64_t{std::max({shifts[0], shifts[1], 0})});
  in.AddFact("right_shift", int64_t{-std::min({shifts[0], shifts[1], 0})});
}

Operation Validate(Validator& in) {
  AddOp op;
  op.operands = {ReadOperand(in, "a"), ReadOperand(in, "b")};
  const DType dtype = in.Input("a").dtype();
  in.InputOfType("b", dtype);
  op.output = in.OutputCodes(dtype);
  op.output_scale = in.FiniteInput("output_scale");
  op.output_zero_point = in.ZeroPoint("output_zero_point", op.output.dtype);
  in.RequireScalars(
      {"a_scale", "a_zero_point", "b_scale", "b_zero_point", "output_scale", "output_zero_point"});
  op.shape = Broadcast(in.Input("a").shape(), in.Input("b").shape());
  in.AddOutput("y", op.output.dtype, op.shape);
  in.AddFact("input", Name(dtype));
  in.AddFact("elements", static_cast<int64_t>(ElementCount(op.shape)));
  AddShiftFacts(in, op);
  return op;
}

}  // namespace

Operator AddOp::Record() {
  using enum Role;
  return {
      .name = "add",
      .inputs = {{"a", kCodes},
                 {"b", kCodes},
                 {"a_scale", kScale, "a"},
                 {"a_zero_point", kZeroPoint, "a"},
                 {"b_scale", kScale, "b"},
                 {"b_zero_point", kZeroPoint, "b"},
                 {"output_scale", kScale, "y"},
                 {"output_zero_point", kZeroPoint, "y"}},
      .attrs = {{"dtype", AttrKind::kText}, {"qmin", AttrKind::kInt}, {"qmax", AttrKind::kInt}},
      .facts = {FactSpec::Type("input"),
                FactSpec::Type("output"),
                {"elements"},
                {"left_shift"},
                {"right_shift"}},
      .validate = Validate,
      .usual_profile = "litert",
      .body_units = {"elements"},
  };
}

Members AddOp::members() {
  auto& [a, b] = operands;
  return {{{"a", &a.codes},
           {"a_scale", &a.scale},
           {"a_zero_point", &a.zero_point},
           {"b", &b.codes},
           {"b_scale", &b.scale},
           {"b_zero_point", &b.zero_point},
           {"output_scale", &output_scale},
           {"output_zero_point", &output_zero_point}}};
}

size_t AddOp::IndexIn(const Operand& operand, size_t index) const {
  const Shape& own = operand.codes.shape();
  size_t found = 0;
  size_t step = 1;
  for (auto extent = own.rbegin(), whole = shape.rbegin(); extent != own.rend();
       ++extent, ++whole) {
    found += index % *extent * step;
    step *= *extent;
    index /= *whole;
  }
  return found;
}

KnobTable TableOf(AddArithmetic& a) {
  return {{
      {"form",
       a.form,
       {{"common-scale", "each operand is rescaled, and then their sum"},
        {"common-shift", "two 21-bit multipliers, and one shift"},
        {"exact", "the real sum, rounded once"}}},
      {"loops", a.loops, {{"plain"}, {"litert-x86", "vector loops that round an operand down"}}},
      Knob(a.rounding),
  }};
}

std::string_view Conflict(const AddArithmetic& a) {
  const bool is_sound =
      a.loops == AddArithmetic::Loops::kPlain || a.form == AddArithmetic::Form::kCommonScale;
  return is_sound ? "" : R"(these loops need form = "common-scale")";
}

}  // namespace qverify
