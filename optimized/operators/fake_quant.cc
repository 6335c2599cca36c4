// Binds both fake-quant families and their gradients.
#include "optimized/kernels/fake_quant.h"

#include "optimized/kernels/fake_quant_min_max.h"
#include "optimized/operators/bind_elementwise.h"

namespace qverify::optimized::internal {
namespace {

using kernels::FakeQuantizer;
using kernels::MinMaxFakeQuantizer;

kernels::Result<FakeQuantizer> Create(const FakeQuantOp& op, const FakeQuantArithmetic& arithmetic,
                                      kernels::Target target) {
  const std::vector<float> scales = Float32sOf(op.scale);
  const std::vector<float> zero_points = Float32sOf(op.zero_point);
  return FakeQuantizer::Create({.layout = LayoutOf(op.x, op.placement),
                                .dtype = op.x.dtype(),
                                .levels = op.levels,
                                .scales = scales,
                                .zero_points = zero_points,
                                .arithmetic = arithmetic},
                               target);
}

kernels::Result<MinMaxFakeQuantizer> Create(const MinMaxOp& op, MinMaxArithmetic arithmetic,
                                            kernels::Target target) {
  const std::vector<float> min = Float32sOf(op.min);
  const std::vector<float> max = Float32sOf(op.max);
  return MinMaxFakeQuantizer::Create({.layout = LayoutOf(op.x, op.placement),
                                      .levels = op.levels,
                                      .min = min,
                                      .max = max,
                                      .arithmetic = arithmetic},
                                     target);
}

}  // namespace

Binding Bind(const FakeQuantOp& op, const FakeQuantArithmetic& arithmetic, kernels::Target target) {
  return BindForward(op.x, Create(op, arithmetic, target));
}

Binding Bind(const FakeQuantGradOp& op, const FakeQuantArithmetic& arithmetic,
             kernels::Target target) {
  const kernels::Result<FakeQuantizer> created = Create(op.forward, arithmetic, target);
  if (!created.ok()) return created.status();
  const bool learnable = op.forward.learnable;
  const auto grad_factor = static_cast<float>(op.grad_factor.FloatAt(0));
  const auto run = [kernel = *created, learnable, grad_factor](const Buffers& buffers) {
    const auto& in = buffers.inputs;
    const auto& out = buffers.outputs;
    if (!learnable) return kernel.RunBackward(in[0], in[1], out[0], buffers.threads);
    return kernel.RunBackward(in[0], in[1], out[0], {out[1], out[2], grad_factor}, buffers.threads);
  };
  return BoundKernel{{op.gradients, op.forward.x}, run};
}

Binding Bind(const MinMaxOp& op, const MinMaxArithmetic& arithmetic, kernels::Target target) {
  return BindForward(op.x, Create(op, arithmetic, target));
}

Binding Bind(const MinMaxGradOp& op, const MinMaxGradArithmetic& /*arithmetic*/,
             kernels::Target target) {
  const kernels::Result<MinMaxFakeQuantizer> created = Create(op.forward, {}, target);
  if (!created.ok()) return created.status();
  const auto run = [kernel = *created, vars = op.forward.vars](const Buffers& buffers) {
    const auto& in = buffers.inputs;
    const auto& out = buffers.outputs;
    if (!vars) return kernel.RunBackward(in[0], in[1], out[0], buffers.threads);
    return kernel.RunBackward(in[0], in[1], out[0], out[1], out[2], buffers.threads);
  };
  return BoundKernel{{op.gradients, op.forward.x}, run};
}

}  // namespace qverify::optimized::internal
