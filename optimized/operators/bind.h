// Turns each typed operation into a call of its kernel. A status of kUnsupported declines the case,
// and kInvalid is an error.
#pragma once

#include <cstdint>
#include <vector>

#include "core/arithmetic.h"
#include "core/operations.h"
#include "core/tensor.h"
#include "optimized/kernels/codes_layer.h"
#include "optimized/kernels/conv_layer.h"
#include "optimized/kernels/quantize_blocks.h"
#include "optimized/kernels/small_floats.h"
#include "optimized/kernels/status.h"
#include "optimized/kernels/target.h"
#include "optimized/kernels/view.h"
#include "optimized/prepared_call.h"

namespace qverify::optimized::internal {

using Binding = kernels::Result<BoundKernel>;

Binding Bind(const QuantizeOp& op, const QuantizeArithmetic& arithmetic, kernels::Target target);
Binding Bind(const DequantizeOp& op, const DequantizeArithmetic& arithmetic,
             kernels::Target target);
Binding Bind(const RequantizeOp& op, const RequantizeArithmetic& arithmetic,
             kernels::Target target);
Binding Bind(const ChooseQParamsOp& op, const QParamsArithmetic& arithmetic,
             kernels::Target target);
Binding Bind(const MinMaxOp& op, const MinMaxArithmetic& arithmetic, kernels::Target target);
Binding Bind(const MinMaxGradOp& op, const MinMaxGradArithmetic& arithmetic,
             kernels::Target target);
Binding Bind(const FakeQuantOp& op, const FakeQuantArithmetic& arithmetic, kernels::Target target);
Binding Bind(const FakeQuantGradOp& op, const FakeQuantArithmetic& arithmetic,
             kernels::Target target);
Binding Bind(const TransposedConvOp& op, const ConvArithmetic& arithmetic, kernels::Target target);
Binding Bind(const ConvOp& op, const WeightedArithmetic& arithmetic, kernels::Target target);
Binding Bind(const DenseOp& op, const WeightedArithmetic& arithmetic, kernels::Target target);
Binding Bind(const AddOp& op, const AddArithmetic& arithmetic, kernels::Target target);
Binding Bind(const SubOp& op, const AddArithmetic& arithmetic, kernels::Target target);
Binding Bind(const MulOp& op, const MulArithmetic& arithmetic, kernels::Target target);
Binding Bind(const AveragePoolOp& op, const MeanArithmetic& arithmetic, kernels::Target target);
Binding Bind(const MaxPoolOp& op, const MaxArithmetic& arithmetic, kernels::Target target);
Binding Bind(const MeanOp& op, const MeanArithmetic& arithmetic, kernels::Target target);
Binding Bind(const SoftmaxOp& op, const SoftmaxArithmetic& arithmetic, kernels::Target target);
Binding Bind(const LogisticOp& op, const SigmoidArithmetic& arithmetic, kernels::Target target);
Binding Bind(const TanhOp& op, const SigmoidArithmetic& arithmetic, kernels::Target target);
Binding Bind(const HardSwishOp& op, const HardSwishArithmetic& arithmetic, kernels::Target target);
Binding Bind(const LeakyReluOp& op, const LeakyArithmetic& arithmetic, kernels::Target target);
Binding Bind(const ReluOp& op, const RequantizeArithmetic& arithmetic, kernels::Target target);
Binding Bind(const ResizeOp& op, const ResizeArithmetic& arithmetic, kernels::Target target);
Binding Bind(const ToSmallFloats& op,
             const decltype(kernels::FloatQuantizeSpec::arithmetic)& arithmetic,
             kernels::Target target);
Binding Bind(const FloatDequantizeOp& op, const FloatDequantizeArithmetic& arithmetic,
             kernels::Target target);
Binding Bind(const BlocksOp& op, const decltype(kernels::BlockQuantizeSpec::arithmetic)& arithmetic,
             kernels::Target target);

Binding BindLayer(const Tensor& x, const kernels::Result<kernels::CodesLayer>& prepared);

// An operator without an overload above is not offered.
template <class Op>
concept HasKernel = requires(const Op& op, const Op::Arithmetic& arithmetic,
                             kernels::Target target) { Bind(op, arithmetic, target); };

inline Binding BindAny(const Case& input, const Arithmetic& arithmetic, kernels::Target target) {
  return Visit(input.operation(), arithmetic,
               [&]<class Op>(const Op& op, const auto& typed) -> Binding {
                 if constexpr (HasKernel<Op>) return Bind(op, typed, target);
                 return kernels::Status::Unsupported("there is no kernel for this operator");
               });
}

inline kernels::ConstView ViewOf(const Tensor& tensor) { return {tensor.dtype(), tensor.bytes()}; }

inline kernels::ConvAxis AxisOf(const ConvExtent& extent) {
  return {.input = extent.input,
          .kernel = extent.kernel,
          .stride = extent.stride,
          .dilation = extent.dilation,
          .pad_begin = extent.pad_begin,
          .pad_end = extent.pad_end,
          .output_padding = extent.output_padding};
}

inline kernels::ImageLayout LayoutNamed(std::string_view name) {
  return name == "NCHW" ? kernels::ImageLayout::kNchw : kernels::ImageLayout::kNhwc;
}

// The elements, each rounded to float32.
inline std::vector<float> Float32sOf(const Tensor& tensor) {
  const std::vector<double> values = tensor.Floats();
  return {values.begin(), values.end()};
}

// Needs integers that fit.
inline std::vector<int32_t> Int32sOf(const Tensor& tensor) {
  const std::vector<int64_t> values = tensor.Ints();
  return {values.begin(), values.end()};
}

}  // namespace qverify::optimized::internal
