// Binds the operators on small floats, and quantize_blocks.
#include "optimized/kernels/small_floats.h"

#include "optimized/kernels/quantize_blocks.h"
#include "optimized/operators/bind_elementwise.h"

namespace qverify::optimized::internal {
namespace {

std::vector<float> Float32sOfAny(const std::optional<Tensor>& tensor) {
  return tensor ? Float32sOf(*tensor) : std::vector<float>();
}

}  // namespace

Binding Bind(const ToSmallFloats& op,
             const decltype(kernels::FloatQuantizeSpec::arithmetic)& arithmetic,
             kernels::Target target) {
  const std::vector<float> scales = Float32sOf(op.scale);
  const std::vector<float> zero_points = Float32sOfAny(op.zero_point);
  const kernels::FloatQuantizeSpec spec = {.layout = LayoutOf(op.x, op.placement),
                                           .input = op.x.dtype(),
                                           .output = op.output,
                                           .saturates = op.saturates,
                                           .scales = scales,
                                           .scale_type = op.scale.dtype(),
                                           .zero_points = zero_points,
                                           .arithmetic = arithmetic};
  return BindForward(op.x, kernels::FloatQuantizer::Create(spec, target));
}

Binding Bind(const FloatDequantizeOp& op, const FloatDequantizeArithmetic& arithmetic,
             kernels::Target target) {
  const std::vector<float> scales = Float32sOf(op.scale);
  const std::vector<float> zero_points = Float32sOfAny(op.zero_point);
  kernels::FloatDequantizeSpec spec = {.layout = LayoutOf(op.x, op.placement),
                                       .input = op.x.dtype(),
                                       .output = op.output,
                                       .scales = scales,
                                       .scale_type = op.scale.dtype(),
                                       .zero_points = zero_points,
                                       .arithmetic = arithmetic};
  if (op.tensor_scale) spec.tensor_scale = Float32sOf(*op.tensor_scale).front();
  return BindForward(op.x, kernels::FloatDequantizer::Create(spec, target));
}

Binding Bind(const BlocksOp& op, const decltype(kernels::BlockQuantizeSpec::arithmetic)& arithmetic,
             kernels::Target target) {
  const auto created = kernels::BlockQuantizer::Create(
      {.layout = LayoutOf(op.x, op.placement),
       .input = op.x.dtype(),
       .output = op.output,
       .tensor_scale = op.tensor_scale ? Float32sOf(*op.tensor_scale).front() : 1,
       .arithmetic = arithmetic},
      target);
  if (!created.ok()) return created.status();
  const auto run = [kernel = *created](const Buffers& buffers) {
    return kernel.Run(buffers.inputs[0], buffers.outputs[0], buffers.outputs[1], buffers.threads);
  };
  return BoundKernel{{op.x}, run};
}

}  // namespace qverify::optimized::internal
