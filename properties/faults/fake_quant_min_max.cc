// TensorFlow's fake quantization, and its gradient.
#include <algorithm>
#include <cmath>
#include <vector>

#include "properties/faults/kernels.h"

namespace qverify::faults {
namespace {

using enum Bug;

// Rounds to float32, and flushes what is still subnormal once it has been rounded to 24 bits.
// float64 is wide enough that one step through it changes no float32 result.
float Ftz(double value) {
  const bool is_tiny = std::fabs(value) < 0x1.ffffffp-127;
  return static_cast<float>(is_tiny ? std::copysign(0.0, value) : value);
}

struct Nudged {
  bool is_unset = false;
  double scale = 0;
  double inverse = 0;
  double low = 0;
  double high = 0;
};

Nudged Nudge(const MinMaxOp& op, size_t entry, Bug bug) {
  const double min = Ftz(FloatOf(op.min, entry));
  const double max = Ftz(FloatOf(op.max, entry));
  if (op.vars && min == 0 && max == 0) return {.is_unset = true};
  const auto qmin = static_cast<double>(op.levels.min);
  const auto qmax = static_cast<double>(op.levels.max);
  const double span = Ftz(max - min);
  const double scale = Ftz(span / (qmax - qmin));
  double zero = Ftz(qmin - Ftz(min / scale));
  if (bug == kNudgeInDouble) zero = qmin - min / ((max - min) / (qmax - qmin));
  if (bug != kRangeNotMovedToZero) zero = std::clamp(zero, qmin, qmax);
  zero = std::round(zero);
  return {false, scale, Ftz((qmax - qmin) / span), Ftz((qmin - zero) * scale),
          Ftz((qmax - zero) * scale)};
}

double Forward(double x, const Nudged& range, bool divides) {
  if (range.is_unset) return 0;
  const double u = Ftz(std::min(std::max(x, range.low), range.high) - range.low);
  const double zero = std::floor(Ftz(Ftz(-range.low * range.inverse) + 0.5));
  const double t = Ftz(Ftz(divides ? u / range.scale : u * range.inverse) - zero);
  return Ftz(std::floor(Ftz(t + 0.5)) * range.scale);
}

}  // namespace

Reply Compute(const MinMaxOp& op, const MinMaxArithmetic& arithmetic, Bug bug) {
  const bool divides = arithmetic.scaling == MinMaxArithmetic::Scaling::kDivide;
  std::vector<double> y(op.x.size());
  for (size_t i = 0; i < y.size(); ++i) {
    const Nudged range = Nudge(op, EntryOf(op.x.shape(), op.placement, i, kNone), bug);
    y[i] = Forward(Ftz(op.x.FloatAt(i)), range, divides);
  }
  return Reply::Outputs({{"y", Tensor::OfFloats(DType::kFloat32, op.x.shape(), y)}});
}

Reply Compute(const MinMaxGradOp& op, const MinMaxGradArithmetic& /*arithmetic*/, Bug bug) {
  const MinMaxOp& forward = op.forward;
  std::vector<double> dx = op.gradients.Floats();
  std::vector<double> dmin(forward.min.size());
  std::vector<double> dmax(forward.min.size());
  for (size_t i = 0; i < dx.size(); ++i) {
    const size_t entry = EntryOf(forward.x.shape(), forward.placement, i, kNone);
    const Nudged range = Nudge(forward, entry, kNone);
    if (range.is_unset) continue;
    const double x = Ftz(forward.x.FloatAt(i));
    const double gradient = Ftz(dx[i]);
    const bool passes = bug == kMaskExcludesEnds ? range.low < x && x < range.high
                                                 : range.low <= x && x <= range.high;
    dx[i] = gradient * (passes || bug == kGradientNotMasked ? 1 : 0);
    dmin[entry] = Ftz(dmin[entry] + gradient * (x < range.low ? 1 : 0));
    dmax[entry] = Ftz(dmax[entry] + gradient * (x > range.high ? 1 : 0));
  }
  Tensors outputs = {{"dx", Tensor::OfFloats(DType::kFloat32, forward.x.shape(), dx)}};
  if (forward.vars) {
    outputs["dmin"] = Tensor::OfFloats(DType::kFloat32, forward.min.shape(), dmin);
    outputs["dmax"] = Tensor::OfFloats(DType::kFloat32, forward.min.shape(), dmax);
  }
  return Reply::Outputs(outputs);
}

}  // namespace qverify::faults
