#include "optimized/kernels/dequantize.h"

#include <vector>

#include "optimized/kernels/internal/arguments.h"
#include "optimized/kernels/internal/float_stages.h"
#include "optimized/kernels/internal/fused_stages.h"
#include "optimized/kernels/internal/pieces.h"
#include "optimized/kernels/internal/wide_stages.h"

namespace qverify::kernels {
namespace {

using namespace internal;
using A = DequantizeArithmetic;

Status Check(const DequantizeSpec& spec) {
  return FirstFailure({
      Require(!IsFloat(spec.input), "the input must have an integer type"),
      Require(IsReal(spec.output), "the output must have a float type"),
      CheckScales(spec.scales, spec.layout),
      CheckZeroPoints(spec.zero_points, spec.input, spec.layout),
  });
}

// A difference of 16-bit codes is exact in float32, so the forms that take it first agree.
bool CanFuse(const DequantizeSpec& spec) {
  const A::Form form = spec.arithmetic.form;
  const bool one_float32_product = form == A::Form::kIntegerDifference ||
                                   form == A::Form::kFloatDifference ||
                                   (form == A::Form::kExact && spec.output == DType::kFloat32);
  const bool saturates =
      spec.output == DType::kFloat16 && spec.arithmetic.float16 == A::Float16::kSaturate;
  return Bytes(spec.input) <= 2 && one_float32_product && !saturates;
}

}  // namespace

struct Dequantizer::Plan {
  Plan(const DequantizeSpec& spec, Target target);

  void RunFused(const Group& group, const Operands& operands) const;
  void RunWide(const Group& group, const Operands& operands) const;

  Layout layout;
  DType input;
  DType output;
  A arithmetic;
  bool fused;
  Broadcasts broadcasts;
  DequantizeStage fused_stage;
  const FloatStages& float_stages;
  const WideStages& wide_stages;

  std::vector<float> scales;
  std::vector<int32_t> zero_points;       // If fused.
  std::vector<int64_t> wide_zero_points;  // Otherwise.
};

Dequantizer::Plan::Plan(const DequantizeSpec& spec, Target target)
    : layout(spec.layout),
      input(spec.input),
      output(spec.output),
      arithmetic(spec.arithmetic),
      fused(CanFuse(spec)),
      broadcasts(fused ? Broadcasts::kYes : Broadcasts::kNo),
      fused_stage(DequantizeStageFor(target)),
      float_stages(FloatStagesFor(target)),
      wide_stages(WideStagesFor(target)) {
  for (size_t i = 0; i < layout.parameters(); ++i) {
    scales.push_back(EffectiveScale(ParameterAt(spec.scales, i), arithmetic.zero_scale));
    if (fused) {
      zero_points.push_back(ParameterAt(spec.zero_points, i));
    } else {
      wide_zero_points.push_back(ParameterAt(spec.zero_points, i));
    }
  }
  scales.resize(scales.size() + kSpareParameters);
  zero_points.resize(zero_points.size() + kSpareParameters);
}

void Dequantizer::Plan::RunFused(const Group& group, const Operands& operands) const {
  Lanes<float> scale_lanes;
  Lanes<int32_t> zero_point_lanes;
  const DequantizeLanes lanes = {scale_lanes.SpreadIfNeeded(scales, group),
                                 zero_point_lanes.SpreadIfNeeded(zero_points, group)};
  if (output == DType::kFloat32) {
    ForEachTile(group, operands, Direct::kYes,
                [&](const Tile& tile) { fused_stage(input, lanes, tile); });
    return;
  }
  Lanes<float> values;
  ForEachTile(group, operands, Direct::kNo, [&](const Tile& tile) {
    Tile in_float32 = tile;
    in_float32.y = values.bytes();
    fused_stage(input, lanes, in_float32);
    float_stages.narrow(values.data(), tile.count, output, tile.y);
  });
}

void Dequantizer::Plan::RunWide(const Group& group, const Operands& operands) const {
  Lanes<float> scale_lanes;
  Lanes<int64_t> zero_point_lanes;
  scale_lanes.Spread(scales, group);
  zero_point_lanes.Spread(wide_zero_points, group);
  Lanes<int64_t> codes;
  Lanes<float> values;
  ForEachTile(group, operands, Direct::kNo, [&](const Tile& tile) {
    wide_stages.widen_codes(tile.x, input, tile.count, codes.data());
    float_stages.dequantize(arithmetic, output, codes.data(), &scale_lanes[tile.first_lane],
                            &zero_point_lanes[tile.first_lane], tile.count, values.data());
    float_stages.narrow(values.data(), tile.count, output, tile.y);
  });
}

Result<Dequantizer> Dequantizer::Create(const DequantizeSpec& spec, Target target) {
  if (const Status status = Check(spec); !status.ok()) return status;
  return Dequantizer(std::make_shared<const Plan>(spec, target));
}

Status Dequantizer::Run(ConstView x, MutableView y, Threads* threads) const {
  const Operands operands = {x, y};
  const Status status = CheckOperands(operands, plan_->input, plan_->output, plan_->layout);
  if (!status.ok()) return status;
  ForEachPiece(plan_->layout, plan_->broadcasts, threads, [&](const Group& group) {
    if (plan_->fused) {
      plan_->RunFused(group, operands);
    } else {
      plan_->RunWide(group, operands);
    }
  });
  return {};
}

}  // namespace qverify::kernels
