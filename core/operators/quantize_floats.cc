#include "core/operators/quantize_floats.h"

#include "core/knobs.h"
#include "core/operators/validator.h"

namespace qverify {

ToSmallFloats::ToSmallFloats(Validator& in)
    : x(in.Input("x")),
      scale(in.Input("scale")),
      output(in.Type()),
      zero_point(in.FloatZeroPoint("zero_point", output)),
      placement(in.Place({"scale", "zero_point"})),
      saturates(in.Get<bool>("saturate", true) || !FormatOf(output).has_nan) {
  for (const std::string_view bound : {"qmin", "qmax"}) {
    if (in.HasAttr(bound)) BadAttr(bound, "is for integer codes; small floats have `saturate`");
  }
  if (zero_point && !IsSigned(output)) BadInput("zero_point", "float8_e8m0fnu has no zero");
  in.AddFact("output", Name(output));
  in.AddFlag("saturate", saturates);
  in.AddOutput("y", output, x.shape());
}

Members ToSmallFloats::members() {
  return Members{{{"x", &x}, {"scale", &scale}}, &placement}.With("zero_point", zero_point);
}

Members FloatDequantizeOp::members() {
  return Members{{{"x", &x}, {"scale", &scale}}, &placement}
      .With("zero_point", zero_point)
      .With("tensor_scale", tensor_scale);
}

KnobTable TableOf(FloatQuantizeArithmetic& a) {
  Knob rounding(a.rounding);
  rounding.settings.pop_back();  // The last is for blocks.
  return {{
              {"scaling",
               a.scaling,
               {{"divide", "it divides by the scale"},
                {"reciprocal", "it multiplies by the reciprocal of the scale"}}},
              {"precision",
               a.precision,
               {{.name = "float32", .odds = 3},
                {"input", "the quotient is rounded to the type of x"},
                {"scale", "x and the quotient are rounded to the type of the scale"},
                {"exact"}}},
              rounding,
              {"zero_point",
               a.zero_point,
               {{.name = "zero", .limit = 1},
                {"ignored"},
                {"added"},
                {"added-narrow", "the sum with the zero point is rounded as the quotient is"}}},
              {"nan", a.nan, {{.name = "undefined", .limit = 1}, {"opposite-zero"}, {"highest"}}},
              {"overflow",
               a.overflow,
               {{.name = "by-type", .odds = 6},
                {"gap-saturates", "magnitudes just past the first that overflow saturate again"},
                {"carry-is-nan", "a magnitude that overflows only by rounding gives NaN"}}},
              {"subnormals",
               a.subnormals,
               {{.name = "keep", .odds = 6}, {"flush", "subnormal codes become zero"}}},
          },
          nullptr,
          [&a] {
            using A = FloatQuantizeArithmetic;
            const bool is_wide =
                a.precision == A::Precision::kFloat32 || a.precision == A::Precision::kExact;
            if (is_wide && a.zero_point == A::ZeroPoint::kAddedNarrow)
              a.zero_point = A::ZeroPoint::kAdded;
          }};
}

KnobTable TableOf(PowerQuantizeArithmetic& a) {
  return {
      {
          {"rounding",
           a.rounding,
           {{"up", "it rounds up to a power of two"},
            {"nearest", "it takes the nearest power of two"},
            {"down", "it rounds down to a power of two"}}},
          {"negative", a.negative, {{.name = "undefined", .limit = 1}, {"magnitude"}, {"zero"}}},
          {"infinity", a.infinity, {{"highest"}, {"nan"}}},
          {"underflow", a.underflow, {{"nan"}, {"lowest"}}},
          {"overflow", a.overflow, {{"rounded"}, {"unrounded"}}},
          {"subnormals", a.subnormals, {{"keep"}, {"up"}}},
      },
      nullptr,
      [&a] {
        if (a.rounding != PowerQuantizeArithmetic::Direction::kUp) return;
        a.overflow = {};
        a.subnormals = {};
      }};
}

KnobTable TableOf(FloatDequantizeArithmetic& a) {
  return {
      {
          {"precision",
           a.precision,
           {{"float32"}, {"output", "the scale is first rounded to the output type"}, {"exact"}}},
          {"zero_point", a.zero_point, {{.name = "zero", .limit = 1}, {"ignored"}, {"subtracted"}}},
          {"tensor_scale", a.tensor_scale, {{"into-scale"}, {"through-peak"}, {"last"}}},
          {"specials",
           a.specials,
           {{.name = "by-type", .odds = 3},
            {"finite", "-0 is read as 0, and a NaN scale as a number"}}},
      },
      nullptr,
      [&a] {
        if (a.precision == FloatDequantizeArithmetic::Precision::kExact) a.tensor_scale = {};
      }};
}

}  // namespace qverify
