#include "core/operators/binary.h"

#include <fmt/format.h>

#include <string>

#include "core/knobs.h"
#include "core/operators/requantize.h"
#include "core/operators/validator.h"

namespace qverify {
namespace {

BinaryOp::Operand ReadOperand(const Validator& in, const std::string& name) {
  const Tensor& codes = in.CodesInput(name);
  return {codes, in.FiniteInput(name + "_scale"),
          in.ZeroPoint(name + "_zero_point", codes.dtype())};
}

template <class Op>
Operation ValidateBinary(Validator& in) {
  Op op;
  op.operands = {ReadOperand(in, "a"), ReadOperand(in, "b")};
  const DType dtype = in.Input("a").dtype();
  in.InputOfType("b", dtype);
  op.output = in.OutputCodes(dtype);
  op.output_scale = in.FiniteInput("output_scale");
  op.output_zero_point = in.ZeroPoint("output_zero_point", op.output.dtype);
  in.RequireScalars(
      {"a_scale", "a_zero_point", "b_scale", "b_zero_point", "output_scale", "output_zero_point"});
  const std::optional<Shape> shape = Broadcast(in.Input("a").shape(), in.Input("b").shape());
  if (!shape) {
    BadInput("b", fmt::format("has shape {}, which does not broadcast with that of a, {}",
                              ShapeText(in.Input("b").shape()), ShapeText(in.Input("a").shape())));
  }
  op.shape = *shape;
  in.AddOutput("y", op.output.dtype, op.shape);
  in.AddFact("input", Name(dtype));
  in.AddFlag("same_types", dtype == op.output.dtype);
  in.AddFlag("same_shapes", in.Input("a").shape() == in.Input("b").shape());
  if constexpr (std::is_same_v<Op, MulOp>)
    in.AddFlag("squares", in.HasAttr("squares") && in.Get<bool>("squares"));
  in.AddFact("elements", static_cast<int64_t>(ElementCount(op.shape)));
  const auto sa = static_cast<float>(op.operands[0].scale.FloatAt(0));
  const auto sb = static_cast<float>(op.operands[1].scale.FloatAt(0));
  const auto so = static_cast<float>(op.output_scale.FloatAt(0));
  AddShiftFacts(
      in, std::is_same_v<Op, MulOp> ? std::vector{sa * sb / so} : std::vector{sa / so, sb / so});
  return op;
}

template <class Op>
Operator BinaryRecord(std::string_view name) {
  using enum Role;
  return {
      .name = name,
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
                FactSpec::Flag("same_types"),
                FactSpec::Flag("same_shapes"),
                {"elements"},
                {"left_shift"},
                {"right_shift"}},
      .validate = ValidateBinary<Op>,
      .usual_profile = "litert",
      .body_units = {"elements"},
      .is_tabular = true,
  };
}

}  // namespace

Operator AddOp::Record() { return BinaryRecord<AddOp>("add"); }
Operator SubOp::Record() { return BinaryRecord<SubOp>("sub"); }

Operator MulOp::Record() {
  Operator op = BinaryRecord<MulOp>("mul");
  // In a model, a and b are one tensor. A runtime may have another kernel for that.
  op.attrs.push_back({"squares", AttrKind::kBool});
  op.facts.push_back(FactSpec::Flag("squares"));
  return op;
}

Members BinaryOp::members() {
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

KnobTable TableOf(AddArithmetic& a) {
  return {{
      {"form",
       a.form,
       {{"common-scale", "each operand is rescaled, and then their sum"},
        {"common-shift", "two 21-bit multipliers, and one shift"},
        {"exact", "the real sum, rounded once"},
        {"common-shift-22", "two 22-bit multipliers, and one shift"},
        {"fused", "fused multiply-adds in float32"},
        {"dequantized", "it dequantizes, adds in float32 and quantizes"},
        {"common-scale-single",
         "each operand is rescaled, and then their sum, with one rounding each"},
        {"separate", "each operand is rounded to the output's steps before they are added"}}},
      {"loops", a.loops, {{"plain"}, {"litert-x86", "vector loops that round an operand down"}}},
      Knob(a.rounding),
      KnobOf(a.input),
      KnobOf(a.scaling),
      {"ratio",
       a.ratio,
       {{"float64"}, {"float32", "the ratios of the scales are rounded to float32"}}},
  }};
}

std::string_view Conflict(const AddArithmetic& a) {
  const bool is_plain =
      a.input == Dequantizing::kDifference && a.scaling == Quantizing::kReciprocal;
  if (!is_plain && a.form != AddArithmetic::Form::kDequantized)
    return R"(input and scaling need form = "dequantized")";
  if (a.ratio != AddArithmetic::Ratio::kFloat64 && !a.has_common_scale())
    return "ratio needs a form with a common scale";
  const bool is_sound =
      a.loops == AddArithmetic::Loops::kPlain || a.form == AddArithmetic::Form::kCommonScale;
  return is_sound ? "" : R"(these loops need form = "common-scale")";
}

KnobTable TableOf(MulArithmetic& a) {
  KnobTable table = TableOf(a.requantize);
  table.knobs.push_back({"product", a.product, {{"float64"}, {"float32"}}});
  table.knobs.push_back(KnobOf(a.zero_point));
  table.knobs.push_back({"level_limit", a.level_limit, {{"none"}, {.name = "int16", .limit = 1}}});
  table.knobs.push_back({"operands",
                         a.operands,
                         {{.name = "codes", .odds = 5},
                          {"dequantized", "it dequantizes, multiplies in float32 and quantizes"}}});
  table.knobs.push_back(KnobOf(a.scaling));
  table.reset_idle_knobs = [&a] {
    if (a.operands == MulArithmetic::Operands::kCodes) {
      a.scaling = {};
      return;
    }
    a.requantize = {.rounding = a.requantize.rounding};
    a.product = {};
    a.level_limit = {};
  };
  return table;
}

std::string_view Conflict(const MulArithmetic& a) {
  if (a.operands == MulArithmetic::Operands::kDequantized) return {};
  if (a.zero_point != ZeroPointStep::kAfter &&
      a.requantize.steps != RequantizeArithmetic::Steps::kFloat32)
    return R"(this zero_point needs steps = "float32")";
  return Conflict(a.requantize);
}

}  // namespace qverify
