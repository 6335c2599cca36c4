// Binds quantize, dequantize and requantize.
#include "optimized/kernels/quantize.h"

#include "optimized/kernels/dequantize.h"
#include "optimized/kernels/requantize.h"
#include "optimized/operators/bind_elementwise.h"

namespace qverify::optimized::internal {

Binding Bind(const QuantizeOp& op, const QuantizeArithmetic& arithmetic, kernels::Target target) {
  const std::vector<float> scales = Float32sOf(op.scale);
  const std::vector<int32_t> zero_points = Int32sOf(op.zero_point);
  const kernels::QuantizeSpec spec = {.layout = LayoutOf(op.x, op.placement),
                                      .input = op.x.dtype(),
                                      .output = op.output.dtype,
                                      .range = op.output.range,
                                      .scales = scales,
                                      .zero_points = zero_points,
                                      .arithmetic = arithmetic};
  return BindForward(op.x, kernels::Quantizer::Create(spec, target));
}

Binding Bind(const DequantizeOp& op, const DequantizeArithmetic& arithmetic,
             kernels::Target target) {
  const std::vector<float> scales = Float32sOf(op.scale);
  const std::vector<int32_t> zero_points = Int32sOf(op.zero_point);
  const kernels::DequantizeSpec spec = {.layout = LayoutOf(op.x, op.placement),
                                        .input = op.x.dtype(),
                                        .output = op.output,
                                        .scales = scales,
                                        .zero_points = zero_points,
                                        .arithmetic = arithmetic};
  return BindForward(op.x, kernels::Dequantizer::Create(spec, target));
}

Binding Bind(const RequantizeOp& op, const RequantizeArithmetic& arithmetic,
             kernels::Target target) {
  std::vector<float> input_scales;
  std::vector<float> output_scales;
  std::vector<int32_t> multipliers;
  std::vector<int32_t> shifts;
  if (const auto* scales = std::get_if<ScaleRatio>(&op.rescaling.ratio)) {
    input_scales = Float32sOf(scales->input);
    output_scales = Float32sOf(scales->output);
  } else {
    const auto& fixed_point = std::get<FixedPointRatio>(op.rescaling.ratio);
    multipliers = Int32sOf(fixed_point.multiplier);
    shifts = Int32sOf(fixed_point.shift);
  }
  const std::vector<int32_t> input_zero_points = Int32sOf(op.input_zero_point);
  const std::vector<int32_t> output_zero_points = Int32sOf(op.rescaling.output_zero_point);
  const kernels::RequantizeSpec spec = {.layout = LayoutOf(op.x, op.placement),
                                        .input = op.x.dtype(),
                                        .output = op.output.dtype,
                                        .range = op.output.range,
                                        .input_scales = input_scales,
                                        .output_scales = output_scales,
                                        .multipliers = multipliers,
                                        .shifts = shifts,
                                        .input_zero_points = input_zero_points,
                                        .output_zero_points = output_zero_points,
                                        .arithmetic = arithmetic};
  return BindForward(op.x, kernels::Requantizer::Create(spec, target));
}

}  // namespace qverify::optimized::internal
