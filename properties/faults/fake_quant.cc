// PyTorch's fake quantization, and its gradient.
#include <algorithm>
#include <cmath>
#include <vector>

#include "properties/faults/kernels.h"

namespace qverify::faults {
namespace {

using enum Bug;

struct Placed {
  size_t entry;
  float scale;
  float offset;  // The clamped level, less the zero point.
  double wide_offset;
  bool inside;
  bool on_end;
};

Placed Place(const FakeQuantOp& op, const FakeQuantArithmetic& arithmetic, size_t index, Bug bug) {
  using Given = FakeQuantArithmetic::GivenZeroPoint;
  const auto low = static_cast<double>(op.levels.min);
  const auto high = static_cast<double>(op.levels.max);
  const size_t entry = EntryOf(op.x.shape(), op.placement, index, kNone);
  const float scale = FloatOf(op.scale, entry);
  float zero = FloatOf(op.zero_point, entry);
  // Adding 0 turns -0 into the +0 that an integer would give.
  if (arithmetic.given_zero_point == Given::kRound) {
    zero = static_cast<float>(std::clamp<double>(std::nearbyint(zero), low, high) + 0);
  } else if (arithmetic.given_zero_point == Given::kAddHalfTruncate) {
    zero = static_cast<float>(std::trunc(std::clamp<double>(zero + 0.5F, low, high)) + 0);
  }
  const float x = FloatOf(op.x, index);
  const bool fused = arithmetic.level.zero_point == QuantizeArithmetic::ZeroPoint::kFused;
  double level =
      fused ? std::nearbyint(std::fma(x, 1 / scale, zero)) : std::nearbyint(x * (1 / scale)) + zero;
  if (std::isnan(level) || (bug == kInfinityCastBeforeClamp && level >= 0x1p63)) level = -0x1p63;
  const double clamped = std::clamp(level, low, high) + 0;
  return {entry,
          scale,
          static_cast<float>(clamped) - zero,
          clamped - zero,
          low <= level && level <= high,
          level == low || level == high};
}

}  // namespace

Reply Compute(const FakeQuantOp& op, const FakeQuantArithmetic& arithmetic, Bug bug) {
  std::vector<double> y(op.x.size());
  for (size_t i = 0; i < y.size(); ++i) {
    const Placed placed = Place(op, arithmetic, i, bug);
    const bool is_wide = arithmetic.product == FakeQuantArithmetic::Product::kFloat64;
    y[i] = is_wide ? static_cast<float>(placed.wide_offset * placed.scale)
                   : placed.offset * placed.scale;
  }
  return Reply::Outputs({{"y", Tensor::OfFloats(op.x.dtype(), op.x.shape(), y)}});
}

Reply Compute(const FakeQuantGradOp& op, const FakeQuantArithmetic& arithmetic, Bug bug) {
  const FakeQuantOp& forward = op.forward;
  const float factor = FloatOf(op.grad_factor, 0);
  std::vector<double> dx(forward.x.size());
  std::vector<double> dscale(forward.scale.size());
  std::vector<double> dzero_point(forward.scale.size());
  const auto add = [](double& sum, float term) { sum = static_cast<float>(sum) + term; };
  for (size_t i = 0; i < dx.size(); ++i) {
    const Placed placed = Place(forward, arithmetic, i, bug);
    const bool passes = placed.inside && !(bug == kMaskExcludesEnds && placed.on_end);
    float gradient = FloatOf(op.gradients, i);
    dx[i] = gradient * (passes || bug == kGradientNotMasked ? 1.0F : 0.0F);
    if (!forward.learnable) continue;
    if (bug == kParameterGradientsFromDx) gradient = static_cast<float>(dx[i]);
    if (placed.inside) {
      const float residue = std::fma(placed.offset, placed.scale, -FloatOf(forward.x, i));
      add(dscale[placed.entry], gradient * residue * (1 / placed.scale) * factor);
    } else {
      add(dscale[placed.entry], gradient * placed.offset * factor);
      add(dzero_point[placed.entry], -gradient * placed.scale * factor);
    }
  }
  Tensors outputs = {{"dx", Tensor::OfFloats(forward.x.dtype(), forward.x.shape(), dx)}};
  if (forward.learnable) {
    outputs["dscale"] = Tensor::OfFloats(DType::kFloat32, forward.scale.shape(), dscale);
    outputs["dzero_point"] = Tensor::OfFloats(DType::kFloat32, forward.scale.shape(), dzero_point);
  }
  return Reply::Outputs(outputs);
}

}  // namespace qverify::faults
