// Binds the convolutions and the products of matrices.
#include <string_view>
#include <variant>
#include <vector>

#include "optimized/kernels/conv/plan.h"
#include "optimized/operators/bind.h"

namespace qverify::optimized::internal {
namespace {

using kernels::internal::conv::Direction;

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

// All but the arithmetic and the quantization of a layer.
struct Outline {
  kernels::ConvGeometry geometry;
  Direction direction = Direction::kForward;
  std::string kernel_layout;
  kernels::ImageLayout input_layout{};
  kernels::ImageLayout output_layout{};
  // A product of matrices runs the layer once for each matrix of the output, unless all have the
  // same weights. These are the axes that count them in x, in the weights and in the output.
  Shape x_batch;
  Shape w_batch;
  Shape batch;
};

Outline OutlineOf(const ConvOp& op) {
  return {.geometry = {op.batch, op.input_channels, op.output_channels, op.groups,
                       AxisOf(op.height), AxisOf(op.width)},
          .direction = op.is_forward() ? Direction::kForward : Direction::kTransposed,
          .kernel_layout = op.kernel_layout,
          .input_layout = LayoutNamed(op.data_layout),
          .output_layout = LayoutNamed(op.out_layout)};
}

Outline OutlineOf(const DenseOp& op) {
  Outline outline = {.geometry = {op.rows, op.terms, op.output_channels},
                     .kernel_layout = op.weights_channel_axis == 0 ? "OHWI" : "IHWO"};
  if (ElementCount(op.w_batch) == 1) {
    outline.geometry.batch *= static_cast<int64_t>(ElementCount(op.x_batch));
    return outline;
  }
  outline.x_batch = op.x_batch;
  outline.w_batch = op.w_batch;
  outline.batch = op.batch;
  return outline;
}

// One of `parts` equal parts.
template <class View>
View PartOf(View whole, size_t part, size_t parts) {
  const size_t size = whole.bytes.size() / parts;
  return {whole.dtype, whole.bytes.subspan(part * size, size)};
}

Binding BindStrategy(const WeightedOp& op, const Outline& outline,
                     const WeightedArithmetic& arithmetic, kernels::Target target, size_t rank) {
  Arrays arrays = {.kernel_zero_point = Int32sOf(op.kernel_zero_point)};
  kernels::ConvParams params = {
      .geometry = outline.geometry,
      .input_dtype = op.x.dtype(),
      .input_layout = outline.input_layout,
      .input_zero_point = Int32sOf(op.input_zero_point).front(),
      .kernel_layout = outline.kernel_layout,
      .kernel_zero_point = arrays.kernel_zero_point,
      .output_dtype = op.output.dtype,
      .output_layout = outline.output_layout,
      .output_range = op.output.range,
      .arithmetic = static_cast<const ConvArithmetic&>(arithmetic),
      .precision = arithmetic.precision,
      .bias_step = arithmetic.bias,
  };
  if (op.bias) params.bias = ViewOf(*op.bias);
  if (op.rescaling) SetRescaling(*op.rescaling, arrays, params);

  std::vector<kernels::ConvLayer> layers;
  size_t scratch_bytes = 0;
  for (size_t matrix = 0, count = ElementCount(outline.w_batch); matrix < count; ++matrix) {
    params.weights = PartOf(ViewOf(op.w), matrix, count);
    const auto layer =
        kernels::internal::conv::Plan::Prepare(params, outline.direction, target, rank);
    if (!layer.ok()) return layer.status();
    layers.push_back(*layer);
    scratch_bytes = std::max(scratch_bytes, layer->scratch_bytes());
  }
  const auto run = [layers, outline, x_count = ElementCount(outline.x_batch),
                    count = ElementCount(outline.batch)](const Buffers& buffers) {
    if (count == 1)
      return layers[0].Run(buffers.inputs[0], buffers.outputs[0], buffers.scratch, buffers.threads);
    kernels::Status status;
    for (size_t matrix = 0; matrix < count && status.ok(); ++matrix) {
      status = layers[BroadcastSource(outline.w_batch, outline.batch, matrix)].Run(
          PartOf(buffers.inputs[0], BroadcastSource(outline.x_batch, outline.batch, matrix),
                 x_count),
          PartOf(buffers.outputs[0], matrix, count), buffers.scratch, buffers.threads);
    }
    return status;
  };
  return BoundKernel{.inputs = {op.x},
                     .run = run,
                     .scratch_bytes = scratch_bytes,
                     .strategy = layers.front().strategy()};
}

Binding BindStrategies(const WeightedOp& op, const Outline& outline,
                       const WeightedArithmetic& arithmetic, kernels::Target target) {
  if (SaturatesPairs(op, arithmetic))
    return kernels::Status::Unsupported("the kernels do not saturate pairs of products");
  if (op.x.size() == 0 || op.w.size() == 0)
    return kernels::Status::Unsupported("an operand is empty");
  Binding cheapest = BindStrategy(op, outline, arithmetic, target, 0);
  if (!cheapest.ok()) return cheapest;
  BoundKernel kernel = *std::move(cheapest);
  kernel.other_strategy = [=](size_t rank) {
    return BindStrategy(op, outline, arithmetic, target, rank);
  };
  return kernel;
}

}  // namespace

Binding Bind(const TransposedConvOp& op, const ConvArithmetic& arithmetic, kernels::Target target) {
  return BindStrategies(op, OutlineOf(op), WeightedArithmetic{arithmetic}, target);
}

Binding Bind(const ConvOp& op, const WeightedArithmetic& arithmetic, kernels::Target target) {
  return BindStrategies(op, OutlineOf(op), arithmetic, target);
}

Binding Bind(const DenseOp& op, const WeightedArithmetic& arithmetic, kernels::Target target) {
  return BindStrategies(op, OutlineOf(op), arithmetic, target);
}

}  // namespace qverify::optimized::internal
