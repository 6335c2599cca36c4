// Binds the layers without weights.
#include "optimized/kernels/activation.h"
#include "optimized/kernels/binary.h"
#include "optimized/kernels/pool.h"
#include "optimized/kernels/resize.h"
#include "optimized/kernels/softmax.h"
#include "optimized/operators/bind.h"

namespace qverify::optimized::internal {
namespace {

using kernels::Target;

kernels::Quantization QuantizationOf(DType dtype, const Tensor& scale, const Tensor& zero_point) {
  return {dtype, Float32sOf(scale).front(), Int32sOf(zero_point).front()};
}

kernels::CodesParams ParamsOf(const CodesOp& op) {
  return {QuantizationOf(op.x.dtype(), op.input_scale, op.input_zero_point),
          QuantizationOf(op.output.dtype, op.output_scale, op.output_zero_point), op.output.range};
}

kernels::BinaryParams ParamsOf(const BinaryOp& op) {
  const auto operand = [](const BinaryOp::Operand& own) {
    return kernels::BinaryParams::Operand{
        QuantizationOf(own.codes.dtype(), own.scale, own.zero_point), own.codes.shape()};
  };
  return {{operand(op.operands[0]), operand(op.operands[1])},
          QuantizationOf(op.output.dtype, op.output_scale, op.output_zero_point),
          op.output.range};
}

kernels::PoolGeometry GeometryOf(const PoolOp& op) {
  return {op.batch, op.input_channels, AxisOf(op.height), AxisOf(op.width),
          LayoutNamed(op.data_layout)};
}

Binding BindBinary(const BinaryOp& op, const kernels::Result<kernels::BinaryLayer>& prepared) {
  if (!prepared.ok()) return prepared.status();
  const auto run = [layer = *prepared](const Buffers& buffers) {
    return layer.Run(buffers.inputs[0], buffers.inputs[1], buffers.outputs[0], buffers.threads);
  };
  return BoundKernel{{op.operands[0].codes, op.operands[1].codes}, run};
}

}  // namespace

Binding BindLayer(const Tensor& x, const kernels::Result<kernels::CodesLayer>& prepared) {
  if (!prepared.ok()) return prepared.status();
  const auto run = [layer = *prepared](const Buffers& buffers) {
    return layer.Run(buffers.inputs[0], buffers.outputs[0], buffers.scratch, buffers.threads);
  };
  return BoundKernel{{x}, run, prepared->scratch_bytes()};
}

Binding Bind(const AddOp& op, const AddArithmetic& arithmetic, Target target) {
  return BindBinary(op, kernels::BinaryLayer::PrepareAdd(ParamsOf(op), arithmetic, target));
}

Binding Bind(const SubOp& op, const AddArithmetic& arithmetic, Target target) {
  return BindBinary(op, kernels::BinaryLayer::PrepareSub(ParamsOf(op), arithmetic, target));
}

Binding Bind(const MulOp& op, const MulArithmetic& arithmetic, Target target) {
  return BindBinary(op, kernels::BinaryLayer::PrepareMul(ParamsOf(op), arithmetic, target));
}

Binding Bind(const AveragePoolOp& op, const MeanArithmetic& arithmetic, Target target) {
  return BindLayer(op.x, kernels::PrepareAveragePool(ParamsOf(op), GeometryOf(op),
                                                     op.counts_padding, arithmetic, target));
}

Binding Bind(const MaxPoolOp& op, const MaxArithmetic& /*arithmetic*/, Target target) {
  return BindLayer(op.x, kernels::PrepareMaxPool(ParamsOf(op), GeometryOf(op), target));
}

Binding Bind(const MeanOp& op, const MeanArithmetic& arithmetic, Target target) {
  return BindLayer(op.x,
                   kernels::PrepareMean(ParamsOf(op), op.x.shape(), op.kept, arithmetic, target));
}

Binding Bind(const SoftmaxOp& op, const SoftmaxArithmetic& arithmetic, Target target) {
  const auto length = static_cast<size_t>(op.x.shape().back());
  return BindLayer(
      op.x, kernels::PrepareSoftmax(ParamsOf(op), op.x.size() / std::max<size_t>(length, 1), length,
                                    op.beta, arithmetic, target));
}

Binding Bind(const LogisticOp& op, const SigmoidArithmetic& arithmetic, Target target) {
  return BindLayer(op.x, kernels::PrepareLogistic(ParamsOf(op), op.x.size(), arithmetic, target));
}

Binding Bind(const TanhOp& op, const SigmoidArithmetic& arithmetic, Target target) {
  return BindLayer(op.x, kernels::PrepareTanh(ParamsOf(op), op.x.size(), arithmetic, target));
}

Binding Bind(const HardSwishOp& op, const HardSwishArithmetic& arithmetic, Target target) {
  return BindLayer(op.x, kernels::PrepareHardSwish(ParamsOf(op), op.x.size(), arithmetic, target));
}

Binding Bind(const LeakyReluOp& op, const LeakyArithmetic& arithmetic, Target target) {
  return BindLayer(
      op.x, kernels::PrepareLeakyRelu(ParamsOf(op), op.x.size(), op.alpha, arithmetic, target));
}

Binding Bind(const ReluOp& op, const RequantizeArithmetic& arithmetic, Target target) {
  return BindLayer(op.x, kernels::PrepareRelu(ParamsOf(op), op.x.size(), arithmetic, target));
}

Binding Bind(const ResizeOp& op, const ResizeArithmetic& arithmetic, Target target) {
  const kernels::ResizeGeometry geometry = {op.batch,
                                            op.input_channels,
                                            {op.height.input, op.height.output},
                                            {op.width.input, op.width.output},
                                            LayoutNamed(op.data_layout),
                                            op.is_bilinear,
                                            op.aligns_corners,
                                            op.has_half_pixels};
  return BindLayer(op.x, kernels::PrepareResize(ParamsOf(op), geometry, arithmetic, target));
}

}  // namespace qverify::optimized::internal
