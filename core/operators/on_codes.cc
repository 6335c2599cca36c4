#include "core/operators/on_codes.h"

#include <algorithm>
#include <cmath>

#include "core/knobs.h"
#include "core/operators/families.h"
#include "core/operators/validator.h"

namespace qverify {

Knob KnobOf(ZeroPointStep& member) {
  return {"zero_point",
          member,
          {{"after"},
           {"before", "the zero point is added in float32, before the rounding"},
           {"fused", "the zero point is added by a fused multiply-add"}}};
}

Knob KnobOf(Dequantizing& member) {
  return {
      "input", member, {{"difference"}, {"fused", "a fused multiply-add dequantizes the input"}}};
}

Knob KnobOf(Quantizing& member) {
  return {"scaling", member, {{"reciprocal"}, {"divide", "it divides by the output's scale"}}};
}

Members CodesOp::members() {
  return {{{"x", &x},
           {"input_scale", &input_scale},
           {"input_zero_point", &input_zero_point},
           {"output_scale", &output_scale},
           {"output_zero_point", &output_zero_point}}};
}

bool CodesOp::has_same_parameters() const {
  return x.dtype() == output.dtype && input_scale.FloatAt(0) == output_scale.FloatAt(0) &&
         input_zero_point.IntAt(0) == output_zero_point.IntAt(0);
}

void ReadCodes(Validator& in, CodesOp& op) {
  op.x = in.CodesInput("x");
  op.output = in.OutputCodes(op.x.dtype());
  in.RequireScalars({"input_scale", "input_zero_point", "output_scale", "output_zero_point"});
  op.input_scale = in.FiniteInput("input_scale");
  op.input_zero_point = in.ZeroPoint("input_zero_point", op.x.dtype());
  op.output_scale = in.FiniteInput("output_scale");
  op.output_zero_point = in.ZeroPoint("output_zero_point", op.output.dtype);
  in.AddFact("input", Name(op.x.dtype()));
  in.AddFlag("same_types", op.x.dtype() == op.output.dtype);
}

void AddCodesOutput(Validator& in, const CodesOp& op, const Shape& shape) {
  in.AddOutput("y", op.output.dtype, shape);
  in.AddFact("elements", static_cast<int64_t>(ElementCount(shape)));
}

Operator CodesRecord(std::string_view name, Validation validate, std::vector<AttrSpec> own_attrs) {
  using enum Role;
  own_attrs.insert(
      own_attrs.end(),
      {{"dtype", AttrKind::kText}, {"qmin", AttrKind::kInt}, {"qmax", AttrKind::kInt}});
  return {
      .name = name,
      .inputs = {{"x", kCodes},
                 {"input_scale", kScale, "x"},
                 {"input_zero_point", kZeroPoint, "x"},
                 {"output_scale", kScale, "y"},
                 {"output_zero_point", kZeroPoint, "y"}},
      .attrs = std::move(own_attrs),
      .facts = {FactSpec::Type("input"),
                FactSpec::Type("output"),
                FactSpec::Flag("same_types"),
                {"elements"}},
      .validate = validate,
      .usual_profile = "litert",
      .body_units = {"elements"},
  };
}

UnitRange::UnitRange(DType dtype, bool has_negatives)
    : scale(std::ldexp(has_negatives ? 2 : 1, -Bits(dtype))), zero_point(RangeOf(dtype).min) {
  if (has_negatives) zero_point = IsSigned(dtype) ? 0 : RangeOf(dtype).max / 2 + 1;
}

bool UnitRange::IsOutputOf(const CodesOp& op) const {
  return op.output_scale.FloatAt(0) == scale && op.output_zero_point.IntAt(0) == zero_point;
}

void AddShiftFacts(Validator& in, const std::vector<float>& ratios) {
  int left = 0;
  int right = 0;
  for (const float ratio : ratios) {
    int shift = 0;
    std::frexp(std::fmin(std::fmax(std::fabs(ratio), 0x1p-149F), 0x1p127F), &shift);
    left = std::max(left, shift);
    right = std::max(right, -shift);
  }
  in.AddFact("left_shift", int64_t{left});
  in.AddFact("right_shift", int64_t{right});
}

}  // namespace qverify
