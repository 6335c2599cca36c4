#include "core/operators/activation.h"

#include "core/knobs.h"
#include "core/operators/families.h"
#include "core/operators/requantize.h"
#include "core/operators/validator.h"

namespace qverify {
namespace {

template <class Op>
Operation ValidateActivation(Validator& in) {
  Op op;
  ReadCodes(in, op);
  in.Place({});
  AddCodesOutput(in, op, op.x.shape());
  if constexpr (std::is_same_v<Op, LeakyReluOp>) {
    op.alpha = in.FiniteNumber("alpha");
    const float ratio = static_cast<float>(op.input_scale.FloatAt(0)) /
                        static_cast<float>(op.output_scale.FloatAt(0));
    AddShiftFacts(in, {ratio, ratio * op.alpha});
  }
  return op;
}

template <class Op>
Operator ActivationRecord(std::string_view name, std::vector<AttrSpec> own_attrs = {}) {
  Operator op = CodesRecord(name, ValidateActivation<Op>, std::move(own_attrs));
  op.is_tabular = true;
  return op;
}

template <class Arithmetic>
std::string_view FloatConflict(const Arithmetic& a, bool is_in_floats) {
  const bool is_plain = a.zero_point == ZeroPointStep::kAfter &&
                        a.input == Dequantizing::kDifference &&
                        a.scaling == Quantizing::kReciprocal;
  return is_plain || is_in_floats
             ? ""
             : "zero_point, input and scaling need a form that works in floats";
}

}  // namespace

Operator LogisticOp::Record() { return ActivationRecord<LogisticOp>("logistic"); }
Operator TanhOp::Record() { return ActivationRecord<TanhOp>("tanh"); }
Operator HardSwishOp::Record() { return ActivationRecord<HardSwishOp>("hard_swish"); }
Operator ReluOp::Record() { return ActivationRecord<ReluOp>("relu"); }

Operator LeakyReluOp::Record() {
  Operator op = ActivationRecord<LeakyReluOp>("leaky_relu", {{"alpha", AttrKind::kFloat}});
  op.facts.insert(op.facts.end(), {{"left_shift"}, {"right_shift"}});
  op.sample_attrs = {{"alpha", 0.25F}};
  return op;
}

KnobTable TableOf(SigmoidArithmetic& a) {
  return {{
      {"form",
       a.form,
       {{"exact", "the real function, rounded once"},
        {"float32", "it works in float32"},
        {"float64", "the function is worked out in float64"},
        {"fixed-point", "gemmlowp's integer functions"},
        {"float32-exp", "only the exponential is worked out in float32"},
        {"polynomial", "a float32 polynomial stands in for the function"}}},
      KnobOf(a.zero_point),
      Knob(a.rounding),
      KnobOf(a.input),
      KnobOf(a.scaling),
  }};
}

std::string_view Conflict(const SigmoidArithmetic& a) {
  using enum SigmoidArithmetic::Form;
  return FloatConflict(a, a.form != kExact && a.form != kFixedPoint);
}

KnobTable TableOf(HardSwishArithmetic& a) {
  return {{
      {"form",
       a.form,
       {{"exact", "the real function, rounded once"},
        {"int16", "it works in 16-bit fixed point"},
        {"float32", "it works in float32"},
        {"float32-gate", "it multiplies by a float32 hard sigmoid"}}},
      {"product", a.product, {{"truncate"}, {"floor", "the last product is rounded down"}}},
      Knob(a.rounding),
      KnobOf(a.zero_point),
      KnobOf(a.input),
      KnobOf(a.scaling),
  }};
}

std::string_view Conflict(const HardSwishArithmetic& a) {
  using A = HardSwishArithmetic;
  const bool is_sound = a.product == A::Product::kTruncate || a.form == A::Form::kInt16;
  return is_sound ? FloatConflict(a, a.form >= A::Form::kFloat32)
                  : R"(product needs form = "int16")";
}

KnobTable TableOf(LeakyArithmetic& a) {
  KnobTable table = TableOf(a.requantize);
  table.knobs.insert(
      table.knobs.begin(),
      {"slope",
       a.slope,
       {{"exact"},
        {"float32", "si * alpha is rounded to float32"},
        {"after-ratio", "alpha multiplies the float32 ratio of the scales"},
        {"dequantized", "it dequantizes, works in float32 and quantizes"},
        {"after-rounding", "alpha multiplies the requantized code"},
        {"float32-magnitude", "si * |alpha| is rounded to float32, and the sign comes last"}}});
  table.knobs.push_back(KnobOf(a.input));
  table.knobs.push_back(KnobOf(a.scaling));
  return table;
}

std::string_view Conflict(const LeakyArithmetic& a) {
  if (a.slope != LeakyArithmetic::Slope::kDequantized) {
    const bool is_plain =
        a.input == Dequantizing::kDifference && a.scaling == Quantizing::kReciprocal;
    return is_plain ? Conflict(a.requantize) : R"(input and scaling need slope = "dequantized")";
  }
  RequantizeArithmetic plain;
  plain.rounding = a.requantize.rounding;
  return a.requantize == plain ? "" : "of the knobs of requantize, this slope takes only rounding";
}

}  // namespace qverify
