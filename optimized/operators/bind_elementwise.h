// What the bindings of the elementwise operators share.
#pragma once

#include "optimized/kernels/layout.h"
#include "optimized/operators/bind.h"

namespace qverify::optimized::internal {

// Cannot fail, since the case has been validated.
inline kernels::Layout LayoutOf(const Tensor& x, const Placement& placement) {
  using kernels::Layout;
  if (placement.granularity == Granularity::kTensor) return Layout::PerTensor(x.size());
  if (placement.granularity == Granularity::kAxis) {
    return *Layout::PerAxis(x.shape(), placement.axis);
  }
  return *Layout::PerBlock(x.shape(), placement.axis, static_cast<size_t>(placement.block_size));
}

// For an operator with Run(x, y).
template <class Operator>
Binding BindForward(const Tensor& x, const kernels::Result<Operator>& created) {
  if (!created.ok()) return created.status();
  const auto run = [kernel = *created](const Buffers& buffers) {
    return kernel.Run(buffers.inputs[0], buffers.outputs[0], buffers.threads);
  };
  return BoundKernel{{x}, run};
}

}  // namespace qverify::optimized::internal
