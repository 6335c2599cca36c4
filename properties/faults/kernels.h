// The plain kernels. Each knows only the arithmetics of the profiles that its faults are judged by.

#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>

#include "core/implementation.h"
#include "core/operations.h"
#include "properties/faults/bug.h"

namespace qverify::faults {

Reply Compute(const QuantizeOp& op, const QuantizeArithmetic& arithmetic, Bug bug);
Reply Compute(const DequantizeOp& op, const DequantizeArithmetic& arithmetic, Bug bug);
Reply Compute(const RequantizeOp& op, const RequantizeArithmetic& arithmetic, Bug bug);
Reply Compute(const MinMaxOp& op, const MinMaxArithmetic& arithmetic, Bug bug);
Reply Compute(const MinMaxGradOp& op, const MinMaxGradArithmetic& arithmetic, Bug bug);
Reply Compute(const FakeQuantOp& op, const FakeQuantArithmetic& arithmetic, Bug bug);
Reply Compute(const FakeQuantGradOp& op, const FakeQuantArithmetic& arithmetic, Bug bug);
Reply Compute(const TransposedConvOp& op, const ConvArithmetic& arithmetic, Bug bug);
Reply Compute(const PlainConvOp& op, const WeightedArithmetic& arithmetic, Bug bug);
Reply Compute(const DepthwiseConvOp& op, const WeightedArithmetic& arithmetic, Bug bug);
Reply Compute(const FullyConnectedOp& op, const WeightedArithmetic& arithmetic, Bug bug);
Reply Compute(const MatMulOp& op, const WeightedArithmetic& arithmetic, Bug bug);
Reply Compute(const AddOp& op, const AddArithmetic& arithmetic, Bug bug);
Reply Compute(const SubOp& op, const AddArithmetic& arithmetic, Bug bug);
Reply Compute(const MulOp& op, const MulArithmetic& arithmetic, Bug bug);
Reply Compute(const AveragePoolOp& op, const MeanArithmetic& arithmetic, Bug bug);
Reply Compute(const MeanOp& op, const MeanArithmetic& arithmetic, Bug bug);
Reply Compute(const SoftmaxOp& op, const SoftmaxArithmetic& arithmetic, Bug bug);
Reply Compute(const LogisticOp& op, const SigmoidArithmetic& arithmetic, Bug bug);
Reply Compute(const LeakyReluOp& op, const LeakyArithmetic& arithmetic, Bug bug);
Reply Compute(const ResizeOp& op, const ResizeArithmetic& arithmetic, Bug bug);
Reply Compute(const FloatQuantizeOp& op, const FloatQuantizeArithmetic& arithmetic, Bug bug);
Reply Compute(const PowerQuantizeOp& op, const PowerQuantizeArithmetic& arithmetic, Bug bug);
Reply Compute(const FloatDequantizeOp& op, const FloatDequantizeArithmetic& arithmetic, Bug bug);
Reply Compute(const MxOp& op, const MxArithmetic& arithmetic, Bug bug);

template <class Op>
Reply Compute(const Op& /*op*/, const typename Op::Arithmetic& /*arithmetic*/, Bug /*bug*/) {
  return Reply::Unsupported("no fault is known for this operator");
}

// The entry of the parameters for an element of the data.
size_t EntryOf(const Shape& data, const Placement& placement, size_t index, Bug bug);

// These take a parameter that may be a scalar.
inline int64_t IntOf(const Tensor& parameter, size_t entry) {
  return parameter.IntAt(parameter.rank() == 0 ? 0 : entry);
}

inline float FloatOf(const Tensor& parameter, size_t entry) {
  const size_t index = parameter.rank() == 0 ? 0 : entry;
  if (parameter.dtype() != DType::kFloat32) return static_cast<float>(parameter.FloatAt(index));
  float value = 0;  // `prove` reads 2^32 of these.
  std::memcpy(&value, &parameter.bytes()[index * sizeof(value)], sizeof(value));
  return value;
}

}  // namespace qverify::faults
