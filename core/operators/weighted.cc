#include "core/operators/weighted.h"

#include "core/knobs.h"

namespace qverify {

Members WeightedOp::members() {
  Members all = {{{"x", &x},
                  {"w", &w},
                  {"input_zero_point", &input_zero_point},
                  {"kernel_zero_point", &kernel_zero_point}}};
  if (bias) all.inputs["bias"] = &*bias;
  return rescaling ? all.With(*rescaling) : all;
}

KnobTable TableOf(ConvArithmetic& a) {
  KnobTable table = TableOf(a.requantize);
  table.knobs.insert(table.knobs.begin(),
                     {
                         {"pipeline",
                          a.pipeline,
                          {{.name = "integer", .odds = 9},
                           {.name = "rounded-float-bias", .odds = 2},
                           {.name = "fused-float-bias", .odds = 2},
                           {.name = "dequantized-sum", .odds = 2},
                           {"float"},
                           {"scaled-sum"},
                           {"folded-sum"}}},
                         {"order", a.order, {{"any"}, {"taps-of-fused-runs"}}},
                         {"difference", a.difference, {{"exact"}, {.name = "int16", .limit = 1}}},
                         {"product", a.product, {{"float64"}, {"float32"}, {"exact"}}},
                     });
  // A pipeline that works in reals has no ratio of scales, and no multiplier.
  table.reset_idle_knobs = [&a] {
    if (a.pipeline != ConvArithmetic::Pipeline::kFloat && !QuantizesRealSum(a)) return;
    a.product = {};
    a.requantize = {.rounding = a.requantize.rounding, .result_limit = a.requantize.result_limit};
  };
  return table;
}

}  // namespace qverify
