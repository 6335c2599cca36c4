#include "core/operators/requantize.h"

#include "core/knobs.h"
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

Operator RequantizeOp::Record() {
  using enum Role;
  return {
      .name = "requantize",
      .inputs = {{"x", kCodes},
                 {"input_scale", kScale, "x"},
                 {"input_zero_point", kZeroPoint, "x"},
                 {"output_scale", kScale, "y"},
                 {"output_zero_point", kZeroPoint, "y"},
                 {"multiplier", kMultiplier, "y"},
                 {"shift", kShift, "y"}},
      .attrs = {{"dtype", AttrKind::kText},
                {"qmin", AttrKind::kInt},
                {"qmax", AttrKind::kInt},
                {"axis", AttrKind::kInt},
                {"block_size", AttrKind::kInt}},
      .facts = {FactSpec::Granularity(),
                FactSpec::Type("input"),
                FactSpec::Type("output"),
                {"elements"}},
      .validate = Validate,
      .usual_profile = "tflite",
      .usual_attrs = {{"dtype", std::string("int8")}},
      .usual_codes = DType::kInt32,
      .body_units = {"elements"},
  };
}

Members RequantizeOp::members() {
  return Members{{{"x", &x}, {"input_zero_point", &input_zero_point}}, &placement}.With(rescaling);
}

KnobTable TableOf(RequantizeArithmetic& a) {
  return {{
              {"ratio", a.ratio, {{"float64"}, {"float32"}, {"float32-reciprocal"}, {"exact"}}},
              {"multiplier",
               a.multiplier,
               {{.name = "q31", .odds = 2},
                {"q31-capped"},
                {"q15", "a 16-bit multiplier"},
                {"q8"},
                {.name = "ratio", .odds = 3}}},
              {"steps",
               a.steps,
               {{"single", "single rounding"},
                {"double", "double rounding"},
                {"float32", "it scales in float32"}}},
              Knob(a.rounding),
              {"input_limit",
               a.input_limit,
               {{.name = "int32", .limit = 2},
                {.name = "int32-after-left-shift", .limit = 4},
                {.name = "int32-after-adding-half", .limit = 3},
                {.name = "half-of-shift", .limit = 5},
                {.name = "int48", .limit = 1},
                {"none"}}},
              {"result_limit", a.result_limit, {{.name = "int32", .limit = 1}, {"none"}}},
          },
          &a.ratio_limits};
}

}  // namespace qverify
