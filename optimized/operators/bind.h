// Turns each typed operation into a call of its kernel. A status of kUnsupported declines the case,
// and kInvalid is an error.
#pragma once

#include <cstdint>
#include <vector>

#include "core/arithmetic.h"
#include "core/operations.h"
#include "core/tensor.h"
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
