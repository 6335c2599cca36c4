#include "properties/generators/random_profile.h"

#include <string>
#include <vector>

namespace qverify {
namespace {

// Any value of an enum up to `last`.
template <class Enum>
Enum UpTo(Dice& dice, Enum last) {
  return static_cast<Enum>(dice.UpTo(static_cast<uint64_t>(last)));
}

// Each Draw() leaves out whatever would conflict with the choices before it.

void Draw(Dice& dice, QuantizeArithmetic& drawn) {
  using A = QuantizeArithmetic;
  drawn.zero_point = UpTo(dice, A::ZeroPoint::kFused);
  if (drawn.zero_point == A::ZeroPoint::kFused) {
    drawn.scaling = A::Scaling::kReciprocal;
  } else {
    drawn.scaling = UpTo(dice, A::Scaling::kReciprocal);
    drawn.precision = drawn.zero_point == A::ZeroPoint::kAfterFloat32
                          ? dice.OneOf({A::Precision::kFloat32, A::Precision::kInput})
                          : UpTo(dice, A::Precision::kExact);
  }
  drawn.rounding = UpTo(dice, Rounding::kUp);
  const bool may_wrap = drawn.zero_point == A::ZeroPoint::kAfter;
  drawn.overflow = UpTo(dice, may_wrap ? A::Overflow::kX86Wrap : A::Overflow::kUndefinedInt64);
  drawn.nan = UpTo(dice, A::Nan::kHighest);
  drawn.subnormals = UpTo(dice, A::Subnormals::kFlush);
  drawn.zero_scale = UpTo(dice, ZeroScale::kOneTenth);
  if (dice.Chance(1, 4)) drawn.scale_limit = A::ScaleLimit::kPositive;
  if (dice.Chance(1, 16)) drawn.range = A::Range::kInt8;
}

void Draw(Dice& dice, DequantizeArithmetic& drawn) {
  drawn.form = UpTo(dice, DequantizeArithmetic::Form::kExact);
  drawn.float16 = UpTo(dice, DequantizeArithmetic::Float16::kSaturate);
  drawn.zero_scale = UpTo(dice, ZeroScale::kOneTenth);
}

void Draw(Dice& dice, RatioLimits& drawn) {
  if (dice.Chance(1, 6)) drawn.at_least = -static_cast<int>(dice.Between(8, 40));
  if (dice.Chance(1, 8)) drawn.below = static_cast<int>(dice.Between(0, 30));
  if (dice.Chance(1, 8)) drawn.at_most = static_cast<int>(dice.Between(0, 30));
}

void DrawWithSteps(Dice& dice, RequantizeArithmetic::Steps steps, RequantizeArithmetic& drawn) {
  using A = RequantizeArithmetic;
  drawn.steps = steps;
  drawn.multiplier = A::Multiplier::kRatio;
  if (steps == A::Steps::kSingle) drawn.multiplier = UpTo(dice, A::Multiplier::kRatio);
  if (steps == A::Steps::kDouble) drawn.multiplier = UpTo(dice, A::Multiplier::kQ15);
  drawn.ratio = UpTo(dice, A::Ratio::kExact);
  drawn.rounding =
      dice.OneOf({Rounding::kUp, Rounding::kAway, Rounding::kEven, Rounding::kTruncate});
  drawn.input_limit =
      drawn.HasQ31Form()
          ? UpTo(dice, A::InputLimit::kNone)
          : dice.OneOf({A::InputLimit::kInt32, A::InputLimit::kInt48, A::InputLimit::kNone});
  drawn.result_limit = UpTo(dice, A::ResultLimit::kNone);
  Draw(dice, drawn.ratio_limits);
}

void Draw(Dice& dice, RequantizeArithmetic& drawn) {
  using enum RequantizeArithmetic::Steps;
  DrawWithSteps(dice, dice.OneOf({kSingle, kSingle, kDouble, kFloat32}), drawn);
}

void Draw(Dice& dice, ConvArithmetic& drawn) {
  using A = ConvArithmetic;
  using enum A::Pipeline;
  drawn.pipeline = dice.Pick<A::Pipeline>({{9, kInteger},
                                           {2, kRoundedFloatBias},
                                           {2, kFusedFloatBias},
                                           {2, kDequantizedSum},
                                           {1, kScaledSum},
                                           {1, kFoldedSum},
                                           {1, kFloat}});
  if (drawn.pipeline == kFusedFloatBias) {
    DrawWithSteps(dice, RequantizeArithmetic::Steps::kFloat32, drawn.requantize);
  } else {
    Draw(dice, drawn.requantize);
  }
  const bool float_bias = drawn.pipeline == kRoundedFloatBias || drawn.pipeline == kFusedFloatBias;
  drawn.product = float_bias ? A::Product::kFloat32 : UpTo(dice, A::Product::kExact);
  drawn.difference = UpTo(dice, A::Difference::kInt16);
  if (drawn.pipeline == kFloat) drawn.order = UpTo(dice, A::Order::kTapsOfFusedRuns);
}

void Draw(Dice& dice, QParamsArithmetic& drawn) {
  using A = QParamsArithmetic;
  drawn.widen = UpTo(dice, A::Widen::kNo);
  drawn.span = UpTo(dice, A::Span::kPeakOverQmax);
  drawn.degenerate = UpTo(dice, A::Degenerate::kOneBelowEpsilon);
  drawn.zero_point = UpTo(dice, A::ZeroPoint::kMiddle);
  drawn.rounding = UpTo(dice, Rounding::kUp);
}

void Draw(Dice& dice, FakeQuantArithmetic& drawn) {
  using A = QuantizeArithmetic;
  Draw(dice, drawn.level);
  drawn.level.precision = A::Precision::kFloat32;
  drawn.level.range = A::Range::kType;
  drawn.level.overflow =
      dice.OneOf({A::Overflow::kSaturate, A::Overflow::kUndefined, A::Overflow::kUndefinedInt64});
  drawn.given_zero_point = UpTo(dice, FakeQuantArithmetic::GivenZeroPoint::kAddHalfTruncate);
  drawn.product = UpTo(dice, FakeQuantArithmetic::Product::kFloat64);
}

void Draw(Dice& dice, MinMaxArithmetic& drawn) {
  drawn.scaling = UpTo(dice, MinMaxArithmetic::Scaling::kFromLowerBound);
}

void Draw(Dice& /*dice*/, MinMaxGradArithmetic& /*drawn*/) {}

}  // namespace

Arithmetic RandomArithmetic(const Operator& op, Dice& dice) {
  Arithmetic arithmetic = op.default_arithmetic;
  std::visit([&](auto& typed) { Draw(dice, typed); }, arithmetic);
  return arithmetic;
}

Profile RandomProfile(const Operator& op, Dice& dice) {
  const Rule rule = {.op = std::string(op.name), .choice = {RandomArithmetic(op, dice)}};
  return {.name = "random", .rules = {rule}};
}

Profile BuiltinOrRandomProfile(const Operator& op, Dice& dice) {
  if (dice.Chance(1, 2)) return RandomProfile(op, dice);
  std::vector<ProfilePtr> able = BuiltinProfiles();
  std::erase_if(able,
                [&](const ProfilePtr& profile) { return profile->RulesFor(op.name).empty(); });
  if (able.empty()) return RandomProfile(op, dice);
  return *able[dice.Index(able.size())];
}

}  // namespace qverify
