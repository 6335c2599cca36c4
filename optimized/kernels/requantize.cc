#include "optimized/kernels/requantize.h"

#include <algorithm>
#include <numeric>
#include <vector>

#include "optimized/kernels/internal/arguments.h"
#include "optimized/kernels/internal/byte_map.h"
#include "optimized/kernels/internal/fused_stages.h"
#include "optimized/kernels/internal/multiplier.h"
#include "optimized/kernels/internal/pieces.h"
#include "optimized/kernels/internal/wide_stages.h"

namespace qverify::kernels {
namespace {

using namespace internal;
using A = RequantizeArithmetic;

bool HasFixedPointRatio(const RequantizeSpec& spec) {
  return !spec.multipliers.empty() || !spec.shifts.empty();
}

Status CheckRatio(const RequantizeSpec& spec) {
  if (!HasFixedPointRatio(spec)) {
    return FirstFailure({CheckScales(spec.input_scales, spec.layout),
                         CheckScales(spec.output_scales, spec.layout)});
  }
  return FirstFailure({Require(spec.input_scales.empty() && spec.output_scales.empty(),
                               "give either the scales, or multipliers and shifts"),
                       Require(FitsLayout(spec.multipliers.size(), spec.layout) &&
                                   FitsLayout(spec.shifts.size(), spec.layout),
                               "the number of multipliers or shifts does not fit the layout")});
}

Status Check(const RequantizeSpec& spec) {
  return FirstFailure({
      CheckArithmetic(spec.arithmetic),
      Require(!IsFloat(spec.input), "the input must have an integer type"),
      CheckCodes(spec.output, spec.range),
      CheckRatio(spec),
      CheckZeroPoints(spec.input_zero_points, spec.input, spec.layout),
      CheckZeroPoints(spec.output_zero_points, spec.output, spec.layout),
  });
}

Result<Multiplier> MultiplierAt(const RequantizeSpec& spec, size_t i) {
  if (HasFixedPointRatio(spec)) {
    return MultiplierOfFixedPoint(ParameterAt(spec.multipliers, i), ParameterAt(spec.shifts, i),
                                  spec.arithmetic);
  }
  return MultiplierOfScales(ParameterAt(spec.input_scales, i), ParameterAt(spec.output_scales, i),
                            spec.arithmetic);
}

// The values of x - zero_point for which the result is defined. Needs at most 32 bits.
IntRange DefinedDifferences(const RequantizeSpec& spec, int32_t zero_point) {
  const IntRange all = {RangeOf(spec.input).min - zero_point, RangeOf(spec.input).max - zero_point};
  const A::InputLimit limit = spec.arithmetic.input_limit;
  const bool beyond_int32 = limit == A::InputLimit::kInt48 || limit == A::InputLimit::kNone;
  if (beyond_int32 && spec.arithmetic.steps != A::Steps::kDouble) return all;
  constexpr IntRange kInt32 = RangeOf(DType::kInt32);
  return {std::max(all.min, kInt32.min), std::min(all.max, kInt32.max)};
}

// The members of FastRequantizeLanes, for each parameter.
struct FusedColumns {
  std::vector<int32_t> input_zero_point;
  std::vector<int32_t> after;
  std::vector<float> factor;
  std::vector<int32_t> limit;
  std::vector<int32_t> left;
  std::vector<int32_t> mantissa;
  std::vector<int32_t> bias;
  std::vector<int32_t> negative_bias;
  std::vector<int32_t> right;

  void Append(const FastFixedPoint& fast) {
    limit.push_back(fast.limit);
    left.push_back(fast.left);
    mantissa.push_back(fast.mantissa);
    bias.push_back(fast.bias);
    negative_bias.push_back(fast.negative_bias);
    right.push_back(fast.right);
  }
};

// Empty unless every multiplier has a 32-bit form.
std::optional<FusedColumns> FusedColumnsOf(const RequantizeSpec& spec, IntRange range,
                                           const std::vector<Multiplier>& multipliers) {
  if (Bytes(spec.input) > 4 || Bytes(spec.output) > 2) return std::nullopt;
  FusedColumns columns;
  for (size_t i = 0; i < multipliers.size(); ++i) {
    const int32_t input_zero_point = ParameterAt(spec.input_zero_points, i);
    const int32_t output_zero_point = ParameterAt(spec.output_zero_points, i);
    columns.input_zero_point.push_back(input_zero_point);
    columns.after.push_back(output_zero_point - SignedOffset(spec.output));

    const IntRange inputs = DefinedDifferences(spec, input_zero_point);
    const IntRange reach = {range.min - output_zero_point, range.max - output_zero_point};
    if (const auto factor = AsFastFloat32(multipliers[i], spec.arithmetic, inputs, reach)) {
      columns.factor.push_back(*factor);
    } else if (const auto fast = AsFastFixedPoint(multipliers[i], spec.arithmetic, inputs, reach)) {
      columns.Append(*fast);
    } else {
      return std::nullopt;
    }
  }
  return columns;
}

// The members of RequantizeLanes, for each parameter.
struct WideColumns {
  std::vector<int64_t> offset;
  std::vector<int64_t> zero_point;
  std::vector<double> numerator;
  std::vector<double> numerator_low;
  std::vector<double> denominator;
  std::vector<int64_t> mantissa;
  std::vector<int64_t> exponent;
};

WideColumns WideColumnsOf(const RequantizeSpec& spec, const std::vector<Multiplier>& multipliers) {
  WideColumns columns;
  for (size_t i = 0; i < multipliers.size(); ++i) {
    columns.offset.push_back(-int64_t{ParameterAt(spec.input_zero_points, i)});
    columns.zero_point.push_back(ParameterAt(spec.output_zero_points, i));
    columns.numerator.push_back(multipliers[i].numerator);
    columns.numerator_low.push_back(multipliers[i].numerator_low);
    columns.denominator.push_back(multipliers[i].denominator);
    columns.mantissa.push_back(multipliers[i].mantissa);
    columns.exponent.push_back(multipliers[i].exponent);
  }
  return columns;
}

}  // namespace

struct Requantizer::Plan {
  Plan(const RequantizeSpec& spec, const std::vector<Multiplier>& multipliers, Target target);

  void Run(const Layout& elements, const Operands& operands, Threads* threads) const;
  void RunFused(const Group& group, const Operands& operands) const;
  void RunWide(const Group& group, const Operands& operands) const;

  Layout layout;
  DType input;
  PackedCodes output;
  A arithmetic;
  RequantizeStage fused_stage;
  ByteMapStage map_stage;
  const WideStages& wide_stages;

  // The first of these that is present is used.
  std::optional<ByteMap> map;
  std::optional<FusedColumns> fused;
  WideColumns wide;
};

Requantizer::Plan::Plan(const RequantizeSpec& spec, const std::vector<Multiplier>& multipliers,
                        Target target)
    : layout(spec.layout),
      input(spec.input),
      output{spec.output, spec.range.value_or(RangeOf(spec.output))},
      arithmetic(spec.arithmetic),
      fused_stage(RequantizeStageFor(target)),
      map_stage(ByteMapStageFor(target)),
      wide_stages(WideStagesFor(target)),
      fused(FusedColumnsOf(spec, output.range, multipliers)) {
  if (!fused) wide = WideColumnsOf(spec, multipliers);

  const bool byte_to_byte = Bytes(input) == 1 && Bytes(output.dtype) == 1;
  if (byte_to_byte && layout.parameters() == 1) {
    ByteTable codes;
    std::iota(codes.begin(), codes.end(), 0);
    const std::span<std::byte> bytes = std::as_writable_bytes(std::span(codes));
    Run(Layout::PerTensor(codes.size()), {{input, bytes}, {output.dtype, bytes}}, nullptr);
    const double ratio = multipliers[0].numerator / multipliers[0].denominator;
    map = {codes, FitLine(codes, ratio, IsSigned(input), IsSigned(output.dtype))};
  }
}

void Requantizer::Plan::Run(const Layout& elements, const Operands& operands,
                            Threads* threads) const {
  ForEachPiece(elements, Broadcasts::kNo, threads, [&](const Group& group) {
    if (map) {
      ForEachTile(group, operands, Direct::kYes, [&](const Tile& tile) { map_stage(*map, tile); });
    } else if (fused) {
      RunFused(group, operands);
    } else {
      RunWide(group, operands);
    }
  });
}

void Requantizer::Plan::RunFused(const Group& group, const Operands& operands) const {
  std::array<Lanes<int32_t>, 8> integers;
  Lanes<float> factor;
  FastRequantizeLanes lanes = {integers[0].SpreadIfNeeded(fused->input_zero_point, group),
                               integers[1].SpreadIfNeeded(fused->after, group)};
  if (arithmetic.steps == A::Steps::kFloat32) {
    lanes.factor = factor.SpreadIfNeeded(fused->factor, group);
  } else {
    lanes.limit = integers[2].SpreadIfNeeded(fused->limit, group);
    lanes.left = integers[3].SpreadIfNeeded(fused->left, group);
    lanes.mantissa = integers[4].SpreadIfNeeded(fused->mantissa, group);
    lanes.bias = integers[5].SpreadIfNeeded(fused->bias, group);
    lanes.negative_bias = integers[6].SpreadIfNeeded(fused->negative_bias, group);
    lanes.right = integers[7].SpreadIfNeeded(fused->right, group);
  }
  ForEachTile(group, operands, Direct::kYes,
              [&](const Tile& tile) { fused_stage(input, lanes, output, tile); });
}

void Requantizer::Plan::RunWide(const Group& group, const Operands& operands) const {
  std::array<Lanes<int64_t>, 4> integers;
  std::array<Lanes<double>, 3> reals;
  const RequantizeLanes all = {.offset = integers[0].Spread(wide.offset, group),
                               .zero_point = integers[1].Spread(wide.zero_point, group),
                               .numerator = reals[0].Spread(wide.numerator, group),
                               .numerator_low = reals[1].Spread(wide.numerator_low, group),
                               .denominator = reals[2].Spread(wide.denominator, group),
                               .mantissa = integers[2].Spread(wide.mantissa, group),
                               .exponent = integers[3].Spread(wide.exponent, group)};
  Lanes<int64_t> codes;
  ForEachTile(group, operands, Direct::kNo, [&](const Tile& tile) {
    const size_t first = tile.first_lane;
    const RequantizeLanes lanes = {all.offset + first,      all.zero_point + first,
                                   all.numerator + first,   all.numerator_low + first,
                                   all.denominator + first, all.mantissa + first,
                                   all.exponent + first};
    wide_stages.widen_codes(tile.x, input, tile.count, codes.data());
    wide_stages.requantize(arithmetic, lanes, output.range, codes.data(), tile.count, codes.data());
    wide_stages.narrow_codes(codes.data(), tile.count, output.dtype, tile.y);
  });
}

Result<Requantizer> Requantizer::Create(const RequantizeSpec& spec, Target target) {
  if (const Status status = Check(spec); !status.ok()) return status;
  std::vector<Multiplier> multipliers;
  for (size_t i = 0; i < spec.layout.parameters(); ++i) {
    const Result<Multiplier> multiplier = MultiplierAt(spec, i);
    if (!multiplier.ok()) return multiplier.status();
    multipliers.push_back(*multiplier);
  }
  return Requantizer(std::make_shared<const Plan>(spec, multipliers, target));
}

Status Requantizer::Run(ConstView x, MutableView y, Threads* threads) const {
  const Operands operands = {x, y};
  const Status status = CheckOperands(operands, plan_->input, plan_->output.dtype, plan_->layout);
  if (status.ok()) plan_->Run(plan_->layout, operands, threads);
  return status;
}

}  // namespace qverify::kernels
