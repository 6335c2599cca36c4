#include "optimized/kernels/fake_quant.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <vector>

#include "optimized/kernels/internal/arguments.h"
#include "optimized/kernels/internal/fake_quant_stages.h"
#include "optimized/kernels/internal/float_stages.h"
#include "optimized/kernels/internal/group_sums.h"
#include "optimized/kernels/internal/pieces.h"

namespace qverify::kernels {
namespace {

using namespace internal;

Status Check(const FakeQuantSpec& spec) {
  const std::span<const float> zero_points = spec.zero_points;
  const auto is_finite = [](float z) { return std::isfinite(z); };
  return FirstFailure({
      CheckArithmetic(spec.arithmetic),
      Require(IsReal(spec.dtype), "the data must have a float type"),
      Require(CheckCodes(DType::kInt32, spec.levels).ok(),
              "the levels must be in order, and within int32"),
      CheckScales(spec.scales, spec.layout),
      Require(zero_points.empty() || FitsLayout(zero_points.size(), spec.layout),
              "the number of zero points does not fit the layout"),
      Require(std::all_of(zero_points.begin(), zero_points.end(), is_finite),
              "zero points must be finite"),
  });
}

FakeQuantRule RuleOf(const FakeQuantSpec& spec) {
  constexpr float kInfinity = std::numeric_limits<float>::infinity();
  const auto lowest = static_cast<float>(spec.levels.min);
  const auto highest = static_cast<float>(spec.levels.max);
  const bool rounded_down = static_cast<int64_t>(lowest) < spec.levels.min;
  const bool rounded_up = static_cast<int64_t>(highest) > spec.levels.max;
  return {.level = spec.arithmetic.level,
          .lowest = lowest,
          .highest = highest,
          .lowest_inside = rounded_down ? std::nextafter(lowest, kInfinity) : lowest,
          .highest_inside = rounded_up ? std::nextafter(highest, -kInfinity) : highest,
          .levels = spec.levels};
}

float ZeroPointOf(float given, FakeQuantArithmetic::GivenZeroPoint how, const FakeQuantRule& rule) {
  using enum FakeQuantArithmetic::GivenZeroPoint;
  float z = given;
  if (how == kRound) z = std::clamp(std::nearbyint(given), rule.lowest, rule.highest);
  if (how == kAddHalfTruncate) z = std::trunc(std::clamp(given + 0.5F, rule.lowest, rule.highest));
  return z == 0 ? 0.0F : z;
}

// If so, a product with the scale is exact in a double too, and both precisions round it once.
bool HasExactDifferences(IntRange levels, float z) {
  const auto is_exact = [&](int64_t end) {
    const auto level = static_cast<double>(end);
    return std::fabs(level) <= 0x1p24 && std::fabs(level - z) <= 0x1p24;
  };
  return z == std::trunc(z) && is_exact(levels.min) && is_exact(levels.max);
}

}  // namespace

struct FakeQuantizer::Plan {
  Plan(const FakeQuantSpec& spec, Target target);

  Status CheckOperands(const Operands& operands) const {
    return internal::CheckOperands(operands, dtype, dtype, layout);
  }

  // Calls stage(lanes, tile) for the tiles of the group, in float32 whatever the data's type.
  template <class Stage>
  void RunGroup(const Group& group, const Operands& operands, const Stage& stage) const;

  Layout layout;
  DType dtype;
  FakeQuantRule rule;
  FakeQuantStages stages;
  const FloatStages& float_stages;

  // The members of FakeQuantLanes.
  std::vector<float> factors;
  std::vector<float> scales;
  std::vector<float> zero_points;
  std::vector<float> reciprocals;
};

FakeQuantizer::Plan::Plan(const FakeQuantSpec& spec, Target target)
    : layout(spec.layout),
      dtype(spec.dtype),
      rule(RuleOf(spec)),
      stages(FakeQuantStagesFor(target)),
      float_stages(FloatStagesFor(target)) {
  for (size_t i = 0; i < layout.parameters(); ++i) {
    const float scale = EffectiveScale(ParameterAt(spec.scales, i), rule.level.zero_scale);
    const float given = ParameterAt(spec.zero_points, i);
    factors.push_back(static_cast<float>(QuotientFactor(scale, rule.level)));
    scales.push_back(scale);
    zero_points.push_back(ZeroPointOf(given, spec.arithmetic.given_zero_point, rule));
    reciprocals.push_back(1 / scale);
    if (spec.arithmetic.product == FakeQuantArithmetic::Product::kFloat64)
      rule.needs_doubles |= !HasExactDifferences(spec.levels, zero_points.back());
  }
}

template <class Stage>
void FakeQuantizer::Plan::RunGroup(const Group& group, const Operands& operands,
                                   const Stage& stage) const {
  std::array<Lanes<float>, 4> parameters;
  const FakeQuantLanes lanes = {parameters[0].SpreadIfNeeded(factors, group),
                                parameters[1].SpreadIfNeeded(scales, group),
                                parameters[2].SpreadIfNeeded(zero_points, group),
                                parameters[3].SpreadIfNeeded(reciprocals, group)};
  if (dtype == DType::kFloat32) {
    ForEachTile(group, operands, Direct::kYes, [&](const Tile& tile) { stage(lanes, tile); });
    return;
  }
  Lanes<float> values;
  Lanes<float> gradients;
  ForEachTile(group, operands, Direct::kNo, [&](const Tile& tile) {
    Tile in_float32 = tile;
    float_stages.widen(tile.x, dtype, tile.count, values.data());
    in_float32.x = in_float32.y = values.bytes();
    if (tile.gradients != nullptr) {
      float_stages.widen(tile.gradients, dtype, tile.count, gradients.data());
      in_float32.gradients = gradients.bytes();
    }
    stage(lanes, in_float32);
    float_stages.narrow(values.data(), tile.count, dtype, tile.y);
  });
}

Result<FakeQuantizer> FakeQuantizer::Create(const FakeQuantSpec& spec, Target target) {
  if (const Status status = Check(spec); !status.ok()) return status;
  return FakeQuantizer(std::make_shared<const Plan>(spec, target));
}

Status FakeQuantizer::Run(ConstView x, MutableView y, Threads* threads) const {
  const Operands operands = {x, y};
  if (const Status status = plan_->CheckOperands(operands); !status.ok()) return status;
  ForEachPiece(plan_->layout, Broadcasts::kNo, threads, [&](const Group& group) {
    plan_->RunGroup(group, operands, [&](const FakeQuantLanes& lanes, const Tile& tile) {
      plan_->stages.forward(plan_->rule, lanes, tile);
    });
  });
  return {};
}

Status FakeQuantizer::RunBackward(ConstView gradients, ConstView x, MutableView dx,
                                  Threads* threads) const {
  const Operands operands = {x, dx, gradients};
  if (const Status status = plan_->CheckOperands(operands); !status.ok()) return status;
  ForEachPiece(plan_->layout, Broadcasts::kNo, threads, [&](const Group& group) {
    plan_->RunGroup(group, operands, [&](const FakeQuantLanes& lanes, const Tile& tile) {
      plan_->stages.backward(plan_->rule, lanes, 1, {}, tile);
    });
  });
  return {};
}

Status FakeQuantizer::RunBackward(ConstView gradients, ConstView x, MutableView dx,
                                  const LearnableGradients& learnable, Threads* threads) const {
  if (!std::isfinite(learnable.grad_factor)) return Status::Invalid("grad_factor must be finite");
  const Operands operands = {x, dx, gradients};
  Status status = plan_->CheckOperands(operands);
  if (status.ok()) status = ClearTotals(learnable.dscale, learnable.dzero_point, plan_->layout);
  if (!status.ok()) return status;

  const auto finish = [](size_t /*parameter*/, double sum) { return static_cast<float>(sum); };
  const auto stage = [&](const Group& group, LaneSums sums) {
    plan_->RunGroup(group, operands, [&](const FakeQuantLanes& lanes, const Tile& tile) {
      plan_->stages.backward(plan_->rule, lanes, learnable.grad_factor, sums, tile);
    });
  };
  SumPieces(plan_->layout, threads, {learnable.dscale, learnable.dzero_point}, stage, finish);
  return {};
}

}  // namespace qverify::kernels
