#include "optimized/kernels/conv2d_transpose.h"

#include <string_view>
#include <variant>
#include <vector>

#include "optimized/kernels/conv/plan.h"
#include "optimized/operators/bind.h"

namespace qverify::optimized::internal {
namespace {

kernels::ConvAxis AxisOf(const ConvExtent& extent) {
  return {.input = extent.input,
          .kernel = extent.kernel,
          .stride = extent.stride,
          .dilation = extent.dilation,
          .pad_begin = extent.pad_begin,
          .pad_end = extent.pad_end,
          .output_padding = extent.output_padding};
}

kernels::ImageLayout LayoutNamed(std::string_view name) {
  return name == "NCHW" ? kernels::ImageLayout::kNchw : kernels::ImageLayout::kNhwc;
}

// The arrays to which the kernel's parameters point.
struct Arrays {
  std::vector<int32_t> kernel_zero_point;
  std::vector<float> kernel_scale;
  std::vector<int32_t> multiplier;
  std::vector<int32_t> shift;
};

void SetRescaling(const Rescaling& rescaling, Arrays& arrays, kernels::ConvParams& params) {
  params.output_zero_point = Int32sOf(rescaling.output_zero_point).front();
  if (const auto* scales = std::get_if<ScaleRatio>(&rescaling.ratio)) {
    arrays.kernel_scale = Float32sOf(scales->kernel);
    params.rescaling = kernels::ConvScales{Float32sOf(scales->input).front(), arrays.kernel_scale,
                                           Float32sOf(scales->output).front()};
    return;
  }
  const auto& given = std::get<FixedPointRatio>(rescaling.ratio);
  arrays.multiplier = Int32sOf(given.multiplier);
  arrays.shift = Int32sOf(given.shift);
  params.rescaling = kernels::ConvMultipliers{arrays.multiplier, arrays.shift};
}

Binding BindStrategy(const TransposedConvOp& op, const ConvArithmetic& arithmetic,
                     kernels::Target target, size_t rank) {
  Arrays arrays = {.kernel_zero_point = Int32sOf(op.kernel_zero_point)};
  kernels::ConvParams params = {
      .geometry = {op.batch, op.input_channels, op.output_channels, op.groups, AxisOf(op.height),
                   AxisOf(op.width)},
      .input_dtype = op.x.dtype(),
      .input_layout = LayoutNamed(op.data_layout),
      .input_zero_point = Int32sOf(op.input_zero_point).front(),
      .weights = ViewOf(op.w),
      .kernel_layout = op.kernel_layout,
      .kernel_zero_point = arrays.kernel_zero_point,
      .output_dtype = op.output.dtype,
      .output_layout = LayoutNamed(op.out_layout),
      .output_range = op.output.range,
      .arithmetic = arithmetic,
  };
  if (op.bias) params.bias = ViewOf(*op.bias);
  if (op.rescaling) SetRescaling(*op.rescaling, arrays, params);

  const auto prepared = kernels::internal::conv::Plan::Prepare(params, target, rank);
  if (!prepared.ok()) return prepared.status();
  const auto run = [layer = *prepared](const Buffers& buffers) {
    return layer.Run(buffers.inputs[0], buffers.outputs[0], buffers.scratch, buffers.threads);
  };
  return BoundKernel{.inputs = {op.x},
                     .run = run,
                     .scratch_bytes = prepared->scratch_bytes(),
                     .strategy = prepared->strategy()};
}

}  // namespace

Binding Bind(const TransposedConvOp& op, const ConvArithmetic& arithmetic, kernels::Target target) {
  Binding cheapest = BindStrategy(op, arithmetic, target, 0);
  if (!cheapest.ok()) return cheapest;
  BoundKernel kernel = *std::move(cheapest);
  kernel.other_strategies = [=] {
    std::vector<BoundKernel> others;
    while (true) {
      Binding next = BindStrategy(op, arithmetic, target, others.size() + 1);
      if (!next.ok()) return others;
      others.push_back(*std::move(next));
    }
  };
  return kernel;
}

}  // namespace qverify::optimized::internal
