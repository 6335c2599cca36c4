#include "optimized/kernels/quantize.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "optimized/kernels/internal/arguments.h"
#include "optimized/kernels/internal/float_stages.h"
#include "optimized/kernels/internal/fused_stages.h"
#include "optimized/kernels/internal/pieces.h"
#include "optimized/kernels/internal/wide_stages.h"

namespace qverify::kernels {
namespace {

using namespace internal;
using A = QuantizeArithmetic;

Status Check(const QuantizeSpec& spec) {
  const Status status = FirstFailure({
      CheckArithmetic(spec.arithmetic),
      Require(IsReal(spec.input), "the input must have a float type"),
      CheckCodes(spec.output, spec.range),
      CheckScales(spec.scales, spec.layout),
      CheckZeroPoints(spec.zero_points, spec.output, spec.layout),
  });
  if (!status.ok()) return status;
  if (spec.arithmetic.overflow == A::Overflow::kX86Wrap ||
      spec.arithmetic.range == A::Range::kInt8) {
    return Status::Unsupported("the kernels do not imitate defects");
  }
  return {};
}

double FactorAt(const QuantizeSpec& spec, size_t index) {
  const float scale = EffectiveScale(ParameterAt(spec.scales, index), spec.arithmetic.zero_scale);
  return QuotientFactor(scale, spec.arithmetic);
}

// Whether every subnormal x has a quotient that vanishes when rounded or added to a zero point.
bool FlushingChangesNothing(const QuantizeSpec& spec) {
  for (const float scale : spec.scales) {
    if (std::abs(scale) < 0x1p-64F) return false;
  }
  return true;
}

// With 16-bit codes, ZeroPoint::kAfterFloat32 is the same as kAfter.
bool CanFuse(const QuantizeSpec& spec) {
  const A& arithmetic = spec.arithmetic;
  const bool in_float32 =
      arithmetic.precision == A::Precision::kFloat32 ||
      (arithmetic.precision == A::Precision::kInput && spec.input == DType::kFloat32);
  return in_float32 && Bytes(spec.output) <= 2 && arithmetic.rounding != Rounding::kUp &&
         arithmetic.zero_point != A::ZeroPoint::kFused &&
         (arithmetic.subnormals == A::Subnormals::kKeep || FlushingChangesNothing(spec));
}

// As QuantizeLanes requires. Codes of 16 bits would be near a tie too often to gain.
bool CanBracket(const A& arithmetic, DType output, const std::vector<float>& factors) {
  const auto is_moderate = [](float s) {
    return std::abs(s) >= 0x1p-100F && std::abs(s) <= 0x1p100F;
  };
  const bool to_nearest =
      arithmetic.rounding == Rounding::kEven || arithmetic.rounding == Rounding::kAway;
  return Bytes(output) == 1 && IsPlain(arithmetic) && arithmetic.scaling == A::Scaling::kDivide &&
         to_nearest && std::ranges::all_of(factors, is_moderate);
}

std::vector<float> Quotients(double dividend, const std::vector<float>& divisors) {
  std::vector<float> quotients;
  quotients.reserve(divisors.size());
  for (const float divisor : divisors) quotients.push_back(static_cast<float>(dividend / divisor));
  return quotients;
}

}  // namespace

struct Quantizer::Plan {
  Plan(const QuantizeSpec& spec, Target target);

  void RunFused(const Group& group, const Operands& operands) const;
  void RunWide(const Group& group, const Operands& operands) const;
  void RoundExactly(const double* dividends, const double* scale, const int64_t* zero_point,
                    size_t count, int64_t* codes) const;

  Layout layout;
  DType input;
  PackedCodes output;
  A arithmetic;
  bool fused;
  Broadcasts broadcasts;
  QuantizeStage fused_stage;
  const FloatStages& float_stages;
  const WideStages& wide_stages;

  // The members of QuantizeLanes, if fused.
  std::vector<float> factors;
  std::vector<float> before;
  std::vector<int32_t> after;
  std::vector<float> lesser_reciprocals;  // These two may be empty.
  std::vector<float> greater_reciprocals;
  // Otherwise.
  std::vector<double> wide_factors;
  std::vector<int64_t> wide_zero_points;
};

Quantizer::Plan::Plan(const QuantizeSpec& spec, Target target)
    : layout(spec.layout),
      input(spec.input),
      output{spec.output, spec.range.value_or(RangeOf(spec.output))},
      arithmetic(spec.arithmetic),
      fused(CanFuse(spec)),
      broadcasts(fused && IsPlain(arithmetic) ? Broadcasts::kYes : Broadcasts::kNo),
      fused_stage(QuantizeStageFor(target)),
      float_stages(FloatStagesFor(target)),
      wide_stages(WideStagesFor(target)) {
  const bool adds_first = arithmetic.zero_point == A::ZeroPoint::kBefore;
  for (size_t i = 0; i < layout.parameters(); ++i) {
    const int32_t zero_point = ParameterAt(spec.zero_points, i);
    if (fused) {
      factors.push_back(static_cast<float>(FactorAt(spec, i)));
      before.push_back(adds_first ? static_cast<float>(zero_point) : 0);
      after.push_back((adds_first ? 0 : zero_point) - SignedOffset(output.dtype));
    } else {
      wide_factors.push_back(FactorAt(spec, i));
      wide_zero_points.push_back(zero_point);
    }
  }
  factors.resize(factors.size() + kSpareParameters, 1);
  after.resize(after.size() + kSpareParameters);
  if (fused && CanBracket(arithmetic, output.dtype, factors)) {
    lesser_reciprocals = Quotients(1 - kBracketMargin, factors);
    greater_reciprocals = Quotients(1 + kBracketMargin, factors);
  }
}

void Quantizer::Plan::RunFused(const Group& group, const Operands& operands) const {
  Lanes<float> factor_lanes;
  Lanes<float> before_lanes;
  Lanes<int32_t> after_lanes;
  Lanes<float> lesser_lanes;
  Lanes<float> greater_lanes;
  QuantizeLanes lanes = {factor_lanes.SpreadIfNeeded(factors, group),
                         IsPlain(arithmetic) ? nullptr : before_lanes.SpreadIfNeeded(before, group),
                         after_lanes.SpreadIfNeeded(after, group)};
  if (!lesser_reciprocals.empty()) {
    lanes.lesser_reciprocal = lesser_lanes.SpreadIfNeeded(lesser_reciprocals, group);
    lanes.greater_reciprocal = greater_lanes.SpreadIfNeeded(greater_reciprocals, group);
  }
  const bool widens = input != DType::kFloat32;
  Lanes<float> x;
  ForEachTile(group, operands, widens ? Direct::kNo : Direct::kYes, [&](Tile tile) {
    if (widens) {
      float_stages.widen(tile.x, input, WholeGranules(tile.count), x.data());
      tile.x = x.bytes();
    }
    fused_stage(arithmetic, lanes, output, tile);
  });
}

void Quantizer::Plan::RunWide(const Group& group, const Operands& operands) const {
  Lanes<double> factor_lanes;
  Lanes<int64_t> zero_point_lanes;
  factor_lanes.Spread(wide_factors, group);
  zero_point_lanes.Spread(wide_zero_points, group);
  Lanes<float> x;
  Lanes<double> values;
  Lanes<int64_t> codes;
  ForEachTile(group, operands, Direct::kNo, [&](const Tile& tile) {
    const double* factor = &factor_lanes[tile.first_lane];
    const int64_t* zero_point = &zero_point_lanes[tile.first_lane];
    float_stages.widen(tile.x, input, tile.count, x.data());
    float_stages.quotients(arithmetic, input, x.data(), factor, zero_point, tile.count,
                           values.data());
    if (arithmetic.precision == A::Precision::kExact) {
      RoundExactly(values.data(), factor, zero_point, tile.count, codes.data());
    } else {
      const bool adds_last = arithmetic.zero_point == A::ZeroPoint::kAfter;
      wide_stages.round_to_codes(arithmetic.rounding, values.data(),
                                 adds_last ? zero_point : nullptr, output.range, tile.count,
                                 codes.data());
    }
    wide_stages.narrow_codes(codes.data(), tile.count, output.dtype, tile.y);
  });
}

// Requantization rounds (v * s + x) / s, which is x / s + v. So v is the zero point if that goes in
// before the rounding, and otherwise 0.
void Quantizer::Plan::RoundExactly(const double* dividends, const double* scale,
                                   const int64_t* zero_point, size_t count, int64_t* codes) const {
  static constexpr Lanes<int64_t> kZeros{};
  static constexpr Lanes<double> kRealZeros{};
  const bool adds_first = arithmetic.zero_point == A::ZeroPoint::kBefore;
  const RequantizeLanes lanes = {.offset = adds_first ? zero_point : kZeros.data(),
                                 .zero_point = adds_first ? kZeros.data() : zero_point,
                                 .numerator = scale,
                                 .numerator_low = kRealZeros.data(),
                                 .denominator = scale,
                                 .addend = dividends};
  wide_stages.requantize({.rounding = arithmetic.rounding}, lanes, output.range, kZeros.data(),
                         count, codes);
}

Result<Quantizer> Quantizer::Create(const QuantizeSpec& spec, Target target) {
  if (const Status status = Check(spec); !status.ok()) return status;
  return Quantizer(std::make_shared<const Plan>(spec, target));
}

Status Quantizer::Run(ConstView x, MutableView y, Threads* threads) const {
  const Operands operands = {x, y};
  const Status status = CheckOperands(operands, plan_->input, plan_->output.dtype, plan_->layout);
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
