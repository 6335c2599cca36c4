#include "optimized/kernels/fake_quant_min_max.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "optimized/kernels/internal/arguments.h"
#include "optimized/kernels/internal/fake_quant_stages.h"
#include "optimized/kernels/internal/group_sums.h"
#include "optimized/kernels/internal/pieces.h"

namespace qverify::kernels {
namespace {

using namespace internal;

constexpr float kLargestSubnormal = 0x1.fffffcp-127F;

// Rounds to float32 as x86 does when it flushes: to zero if the value is below 2^-126 once it has
// been rounded to 24 bits. One operation on float32 values may be done in doubles first, since
// rounding twice changes nothing there.
double Flushed(double value) {
  const bool tiny = std::abs(static_cast<float>(value * 0x1p64)) < 0x1p-62F;
  return static_cast<float>(tiny ? value * 0 : value);
}

// One channel of MinMaxLanes.
struct Nudged {
  double low = 0;
  double high = 0;
  double scale = 0;
  double inverse = 0;
  double zero_level = 0;
};

// Moves the range so that 0 falls on a level.
Nudged Nudge(double min, double max, IntRange levels, MinMaxArithmetic::Scaling scaling) {
  const bool flushes = scaling != MinMaxArithmetic::Scaling::kFromLowerBound;
  const auto f = [&](double value) -> double {
    return flushes ? Flushed(value) : static_cast<float>(value);
  };
  min = f(min);
  max = f(max);
  if (min == 0 && max == 0) return {};
  const auto qmin = static_cast<double>(levels.min);
  const auto qmax = static_cast<double>(levels.max);
  const double span = f(max - min);
  const double scale = f(span / (qmax - qmin));
  const double inverse = f(flushes ? (qmax - qmin) / span : 1 / scale);
  const double zero_point = std::round(std::clamp(f(qmin - f(min / scale)), qmin, qmax));
  const double low = f((qmin - zero_point) * scale);
  const double high = f((qmax - zero_point) * scale);
  return {low, high, scale, inverse, std::floor(f(f(-low * inverse) + 0.5))};
}

Status Check(const MinMaxSpec& spec) {
  return FirstFailure({
      Require(CheckCodes(DType::kUInt16, spec.levels).ok() && spec.levels.min < spec.levels.max,
              "there must be two levels or more, within uint16"),
      Require(FitsLayout(spec.min.size(), spec.layout) && FitsLayout(spec.max.size(), spec.layout),
              "the number of bounds does not fit the layout"),
  });
}

}  // namespace

struct MinMaxFakeQuantizer::Plan {
  Plan(const MinMaxSpec& spec, Target target);

  Status CheckOperands(const Operands& operands) const {
    return internal::CheckOperands(operands, DType::kFloat32, DType::kFloat32, layout);
  }

  void Forward(const Group& group, const Operands& operands) const;
  void Backward(const Group& group, const Operands& operands, LaneSums sums) const;

  Layout layout;
  MinMaxArithmetic arithmetic;
  MinMaxStages stages;

  // The members of MinMaxLanes.
  bool are_ordinary = true;
  std::vector<float> low;
  std::vector<float> high;
  std::vector<float> scale;
  std::vector<float> inverse;
  std::vector<float> zero_level;
  std::vector<float> backward_low;
  std::vector<float> backward_high;
};

MinMaxFakeQuantizer::Plan::Plan(const MinMaxSpec& spec, Target target)
    : layout(spec.layout), arithmetic(spec.arithmetic), stages(MinMaxStagesFor(target)) {
  for (size_t i = 0; i < layout.parameters(); ++i) {
    const Nudged nudged =
        Nudge(ParameterAt(spec.min, i), ParameterAt(spec.max, i), spec.levels, arithmetic.scaling);
    low.push_back(static_cast<float>(nudged.low));
    high.push_back(static_cast<float>(nudged.high));
    scale.push_back(static_cast<float>(nudged.scale));
    inverse.push_back(static_cast<float>(nudged.inverse));
    zero_level.push_back(static_cast<float>(nudged.zero_level));
    backward_low.push_back(nudged.low == 0 ? -kLargestSubnormal : low.back());
    backward_high.push_back(nudged.high == 0 ? kLargestSubnormal : high.back());
    are_ordinary = are_ordinary && nudged.scale >= 0x1p-64;
  }
}

void MinMaxFakeQuantizer::Plan::Forward(const Group& group, const Operands& operands) const {
  std::array<Lanes<float>, 5> parameters;
  const MinMaxLanes lanes = {are_ordinary,
                             parameters[0].SpreadIfNeeded(low, group),
                             parameters[1].SpreadIfNeeded(high, group),
                             parameters[2].SpreadIfNeeded(scale, group),
                             parameters[3].SpreadIfNeeded(inverse, group),
                             parameters[4].SpreadIfNeeded(zero_level, group)};
  ForEachTile(group, operands, Direct::kYes,
              [&](const Tile& tile) { stages.forward(arithmetic, lanes, tile); });
}

void MinMaxFakeQuantizer::Plan::Backward(const Group& group, const Operands& operands,
                                         LaneSums sums) const {
  std::array<Lanes<float>, 3> parameters;
  const MinMaxLanes lanes = {are_ordinary, parameters[0].SpreadIfNeeded(backward_low, group),
                             parameters[1].SpreadIfNeeded(backward_high, group),
                             parameters[2].SpreadIfNeeded(scale, group)};
  ForEachTile(group, operands, Direct::kYes,
              [&](const Tile& tile) { stages.backward(lanes, sums, tile); });
}

Result<MinMaxFakeQuantizer> MinMaxFakeQuantizer::Create(const MinMaxSpec& spec, Target target) {
  if (const Status status = Check(spec); !status.ok()) return status;
  return MinMaxFakeQuantizer(std::make_shared<const Plan>(spec, target));
}

Status MinMaxFakeQuantizer::Run(ConstView x, MutableView y, Threads* threads) const {
  const Operands operands = {x, y};
  if (const Status status = plan_->CheckOperands(operands); !status.ok()) return status;
  ForEachPiece(plan_->layout, Broadcasts::kNo, threads,
               [&](const Group& group) { plan_->Forward(group, operands); });
  return {};
}

Status MinMaxFakeQuantizer::RunBackward(ConstView gradients, ConstView x, MutableView dx,
                                        Threads* threads) const {
  const Operands operands = {x, dx, gradients};
  if (const Status status = plan_->CheckOperands(operands); !status.ok()) return status;
  ForEachPiece(plan_->layout, Broadcasts::kNo, threads,
               [&](const Group& group) { plan_->Backward(group, operands, {}); });
  return {};
}

Status MinMaxFakeQuantizer::RunBackward(ConstView gradients, ConstView x, MutableView dx,
                                        MutableView dmin, MutableView dmax,
                                        Threads* threads) const {
  const Operands operands = {x, dx, gradients};
  Status status = plan_->CheckOperands(operands);
  if (status.ok()) status = ClearTotals(dmin, dmax, plan_->layout);
  if (!status.ok()) return status;

  const auto finish = [&](size_t parameter, double sum) {
    return plan_->scale[parameter] == 0 ? 0.0F : static_cast<float>(Flushed(sum));
  };
  const auto stage = [&](const Group& group, LaneSums sums) {
    plan_->Backward(group, operands, sums);
  };
  SumPieces(plan_->layout, threads, {dmin, dmax}, stage, finish);
  return {};
}

}  // namespace qverify::kernels
