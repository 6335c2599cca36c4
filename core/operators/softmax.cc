#include "core/operators/softmax.h"

#include "core/knobs.h"
#include "core/operators/families.h"
#include "core/operators/validator.h"

namespace qverify {
namespace {

Operation ValidateSoftmax(Validator& in) {
  SoftmaxOp op;
  ReadCodes(in, op);
  if (op.x.rank() == 0 || op.x.size() == 0)
    BadInput("x", "needs at least one axis, and positive extents, not " + ShapeText(op.x.shape()));
  op.beta = in.FiniteNumber("beta", 1.0F);
  if (op.beta <= 0) BadAttr("beta", "must be positive");
  AddCodesOutput(in, op, op.x.shape());
  in.AddFlag("has_beta", op.beta != 1);
  return op;
}

}  // namespace

Operator SoftmaxOp::Record() {
  Operator op = CodesRecord("softmax", ValidateSoftmax, {{"beta", AttrKind::kFloat}});
  op.facts.push_back(FactSpec::Flag("has_beta"));
  return op;
}

KnobTable TableOf(SoftmaxArithmetic& a) {
  return {{
      {"form",
       a.form,
       {{"exact", "the real function, rounded once"},
        {"fixed-point", "gemmlowp's integer functions"},
        {"float32", "it works in float32"},
        {"float32-plus-half", "it works in float32, and adds a half"},
        {"uint16", "a table of 16-bit weights"},
        {"raised", "float32 weights that are raised toward the top of their type"},
        {"polynomial", "a float32 polynomial stands in for the exponential"},
        {"raised-float64", "raised float32 weights, whose shares are float64"},
        {"shifts", "shifts and a straight line stand in for the exponential"}}},
      Knob(a.rounding),
  }};
}

}  // namespace qverify
