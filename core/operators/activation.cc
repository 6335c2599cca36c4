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
        {"fixed-point", "gemmlowp's integer functions"}}},
      KnobOf(a.zero_point),
      Knob(a.rounding),
  }};
}

std::string_view Conflict(const SigmoidArithmetic& a) {
  using enum SigmoidArithmetic::Form;
  const bool is_sound =
      a.zero_point == ZeroPointStep::kAfter || a.form == kFloat32 || a.form == kFloat64;
  return is_sound ? "" : R"(this zero_point needs form = "float32" or "float64")";
}

KnobTable TableOf(HardSwishArithmetic& a) {
  return {{
      {"form",
       a.form,
       {{"exact", "the real function, rounded once"}, {"int16", "it works in 16-bit fixed point"}}},
      {"product", a.product, {{"truncate"}, {"floor", "the last product is rounded down"}}},
      Knob(a.rounding),
  }};
}

std::string_view Conflict(const HardSwishArithmetic& a) {
  using A = HardSwishArithmetic;
  const bool is_sound = a.product == A::Product::kTruncate || a.form == A::Form::kInt16;
  return is_sound ? "" : R"(product needs form = "int16")";
}

KnobTable TableOf(LeakyArithmetic& a) {
  KnobTable table = TableOf(a.requantize);
  table.knobs.push_back({"slope",
                         a.slope,
                         {{"exact"},
                          {"float32", "si * alpha is rounded to float32"},
                          {"after-ratio", "alpha multiplies the float32 ratio of the scales"}}});
  return table;
}

}  // namespace qverify
