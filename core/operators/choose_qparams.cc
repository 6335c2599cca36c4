#include "core/operators/choose_qparams.h"

#include "core/knobs.h"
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

Operator ChooseQParamsOp::Record() {
  return {
      .name = "choose_qparams",
      .inputs = {{"min", Role::kLowerBound}, {"max", Role::kUpperBound}},
      .attrs = {{"dtype", AttrKind::kText},
                {"scheme", AttrKind::kText},
                {"qmin", AttrKind::kInt},
                {"qmax", AttrKind::kInt}},
      .facts = {FactSpec::Type("output"), {"scheme", {"affine", "symmetric"}}},
      .validate = Validate,
      .usual_profile = "burn",
      .usual_attrs = {{"dtype", std::string("int8")}},
  };
}

Members ChooseQParamsOp::members() { return {{{"min", &min}, {"max", &max}}}; }

KnobTable TableOf(QParamsArithmetic& a) {
  return {.knobs =
              {
                  {"widen", a.widen, {{"yes"}, {"no"}}},
                  {"span",
                   a.span,
                   {{"min-to-max"}, {"twice-peak"}, {"peak-over-half"}, {"peak-over-qmax"}}},
                  {"degenerate",
                   a.degenerate,
                   {{"none"},
                    {"one"},
                    {"unit-span"},
                    {"one-if-zero"},
                    {"one-tenth"},
                    {"at-least-epsilon"},
                    {"one-below-epsilon"}}},
                  {"zero_point",
                   a.zero_point,
                   {{"offset-then-round"}, {"round-then-offset"}, {"zero"}, {"middle"}}},
                  Knob(a.rounding),
              },
          .reset_idle_knobs = [&a] {
            if (a.zero_point >= QParamsArithmetic::ZeroPoint::kZero) a.rounding = {};
          }};
}

}  // namespace qverify
