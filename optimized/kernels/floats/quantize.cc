#include <vector>

#include "optimized/kernels/floats/scalars.h"
#include "optimized/kernels/internal/arguments.h"
#include "optimized/kernels/internal/float_stages.h"
#include "optimized/kernels/internal/pieces.h"
#include "optimized/kernels/small_floats.h"

namespace qverify::kernels {
namespace {

using namespace internal;
using A = FloatQuantizeArithmetic;

Status Check(const FloatQuantizeSpec& spec) {
  const A* arithmetic = std::get_if<A>(&spec.arithmetic);
  const Status valid = FirstFailure({
      Require(IsReal(spec.input), "the input must be float32, float16 or bfloat16"),
      Require(IsSmallFloat(spec.output), "the output must be a small float"),
      Require(IsSigned(spec.output) == (arithmetic != nullptr),
              "the arithmetic is for another output type"),
      Require(FitsLayout(spec.scales.size(), spec.layout),
              "the number of scales does not fit the layout"),
      Require(spec.zero_points.empty() || FitsLayout(spec.zero_points.size(), spec.layout),
              "the number of zero points does not fit the layout"),
      arithmetic != nullptr ? CheckArithmetic(*arithmetic) : Status(),
  });
  if (!valid.ok() || arithmetic == nullptr) return valid;
  if (arithmetic->overflow != A::Overflow::kByType)
    return Status::Unsupported("the kernels do not imitate defects");
  const bool adds_exactly = arithmetic->precision == A::Precision::kExact &&
                            arithmetic->zero_point >= A::ZeroPoint::kAdded;
  if (adds_exactly && std::ranges::any_of(spec.zero_points, [](float z) { return z != 0; }))
    return Status::Unsupported("the kernels add no zero point to an exact quotient");
  return {};
}

Conversion ConversionOf(const FloatQuantizeSpec& spec, const A& arithmetic) {
  Conversion conversion = {.output = spec.output,
                           .divides = arithmetic.scaling == A::Scaling::kDivide,
                           .rounding = arithmetic.rounding,
                           .saturates = spec.saturates || !FormatOf(spec.output).has_nan,
                           .flushes = arithmetic.subnormals == A::Subnormals::kFlush,
                           .nan_is_opposite_zero = arithmetic.nan == A::Nan::kOppositeZero};
  if (arithmetic.precision == A::Precision::kInput) conversion.precision = spec.input;
  if (arithmetic.precision == A::Precision::kScale && IsReal(spec.scale_type))
    conversion.x_precision = conversion.precision = spec.scale_type;
  return conversion;
}

PowerConversion PowersOf(bool saturates, const PowerQuantizeArithmetic& arithmetic) {
  using P = PowerQuantizeArithmetic;
  constexpr int32_t kBinade = 1 << kFractionBits;
  constexpr int32_t kLowest = kBinade / 2;  // The bits of 2^-127.
  const auto direction = static_cast<size_t>(arithmetic.rounding);
  PowerConversion powers = {
      .negative_is_zero = arithmetic.negative == P::Negative::kZero,
      .carry = std::array{kBinade - 1, kBinade / 2, 0}[direction],
      .least_of_code_1 = std::array{kLowest + 1, 3 * kLowest / 2, kBinade}[direction],
      .greatest_number = kInfinityBits,
      .highest_code = saturates ? 254 : 255};
  if (arithmetic.subnormals == P::Subnormals::kUp) powers.least_of_code_1 = kLowest + 1;
  if (saturates && arithmetic.infinity == P::Infinity::kNan) --powers.greatest_number;
  if (!saturates && arithmetic.underflow == P::Underflow::kNan) powers.least_number = kLowest;
  if (!saturates && arithmetic.overflow == P::Overflow::kUnrounded)
    powers.greatest_number -= kBinade;
  return powers;
}

}  // namespace

struct FloatQuantizer::Plan {
  Plan(const FloatQuantizeSpec& spec, Target target);

  void Run(const Group& group, const Operands& operands) const;
  Broadcasts broadcasts() const { return is_exact ? Broadcasts::kNo : Broadcasts::kYes; }

  Layout layout;
  DType input;
  DType output;
  Conversion conversion;
  std::optional<PowerConversion> powers;
  bool is_exact = false;
  const SmallFloatStages& stages;
  const FloatStages& float_stages;
  std::vector<float> factors;
  std::vector<float> zero_points;  // Empty unless they are added.
};

FloatQuantizer::Plan::Plan(const FloatQuantizeSpec& spec, Target target)
    : layout(spec.layout),
      input(spec.input),
      output(spec.output),
      stages(SmallFloatStagesFor(target)),
      float_stages(FloatStagesFor(target)) {
  bool adds = false;
  if (const A* arithmetic = std::get_if<A>(&spec.arithmetic)) {
    conversion = ConversionOf(spec, *arithmetic);
    is_exact = arithmetic->precision == A::Precision::kExact;
    adds = arithmetic->zero_point >= A::ZeroPoint::kAdded && !spec.zero_points.empty();
    if (arithmetic->zero_point == A::ZeroPoint::kAddedNarrow)
      conversion.sum_precision = conversion.precision;
  } else {
    powers = PowersOf(spec.saturates, std::get<PowerQuantizeArithmetic>(spec.arithmetic));
  }
  for (size_t i = 0; i < layout.parameters(); ++i) {
    const float scale = ParameterAt(spec.scales, i);
    factors.push_back(conversion.divides ? scale : 1 / scale);
    if (adds) zero_points.push_back(ParameterAt(spec.zero_points, i));
  }
  factors.resize(factors.size() + kSpareParameters);
  if (adds) zero_points.resize(factors.size());
}

void FloatQuantizer::Plan::Run(const Group& group, const Operands& operands) const {
  Lanes<float> factor_lanes;
  Lanes<float> zero_point_lanes;
  const float* factor = factor_lanes.SpreadIfNeeded(factors, group);
  const float* zero_point =
      zero_points.empty() ? nullptr : zero_point_lanes.SpreadIfNeeded(zero_points, group);
  Lanes<float> values;
  Lanes<float> ones;
  if (is_exact) ones.fill(1);
  ForEachTile(group, operands, Direct::kNo, [&](Tile tile) {
    tile.count = WholeGranules(tile.count);
    if (input != DType::kFloat32 || is_exact) {
      float_stages.widen(tile.x, input, tile.count, values.data());
      tile.x = values.bytes();
    }
    if (powers) return stages.encode_powers(*powers, factor, tile);
    // A quotient of two float32 is never as near to a tie as a double's error, unless it is one. A
    // NaN keeps its sign.
    for (size_t i = 0; is_exact && i < tile.count; ++i) {
      const double scale = factor[tile.uniform() ? 0 : tile.first_lane + i];
      if (!std::isnan(values[i])) values[i] = RoundedToOdd(values[i] / scale);
    }
    Encode(stages, conversion, is_exact ? ones.data() : factor, zero_point, tile);
  });
}

Result<FloatQuantizer> FloatQuantizer::Create(const FloatQuantizeSpec& spec, Target target) {
  if (const Status status = Check(spec); !status.ok()) return status;
  return FloatQuantizer(std::make_shared<const Plan>(spec, target));
}

Status FloatQuantizer::Run(ConstView x, MutableView y, Threads* threads) const {
  const Operands operands = {x, y};
  const Status status = CheckOperands(operands, plan_->input, plan_->output, plan_->layout);
  if (!status.ok()) return status;
  ForEachPiece(plan_->layout, plan_->broadcasts(), threads,
               [&](const Group& group) { plan_->Run(group, operands); });
  return {};
}

}  // namespace qverify::kernels
