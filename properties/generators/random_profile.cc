#include "properties/generators/random_profile.h"

#include <string>
#include <vector>

namespace qverify {
namespace {

// Any value of an enum up to `last`.
template <class Enum>
Enum UpTo(Choices& choices, Enum last) {
  return static_cast<Enum>(choices.UpTo(static_cast<uint64_t>(last)));
}

// Each Draw() leaves out whatever would conflict with the choices before it.

void Draw(Choices& choices, QuantizeArithmetic& drawn) {
  using A = QuantizeArithmetic;
  drawn.zero_point = UpTo(choices, A::ZeroPoint::kFused);
  if (drawn.zero_point == A::ZeroPoint::kFused) {
    drawn.scaling = A::Scaling::kReciprocal;
  } else {
    drawn.scaling = UpTo(choices, A::Scaling::kReciprocal);
    drawn.precision = drawn.zero_point == A::ZeroPoint::kAfterFloat32
                          ? choices.OneOf({A::Precision::kFloat32, A::Precision::kInput})
                          : UpTo(choices, A::Precision::kExact);
  }
  drawn.rounding = UpTo(choices, Rounding::kUp);
  const bool may_wrap = drawn.zero_point == A::ZeroPoint::kAfter;
  drawn.overflow = UpTo(choices, may_wrap ? A::Overflow::kX86Wrap : A::Overflow::kUndefinedInt64);
  drawn.nan = UpTo(choices, A::Nan::kHighest);
  drawn.subnormals = UpTo(choices, A::Subnormals::kFlush);
  drawn.zero_scale = UpTo(choices, ZeroScale::kOneTenth);
  if (choices.Chance(1, 4)) drawn.scale_limit = A::ScaleLimit::kPositive;
  if (choices.Chance(1, 16)) drawn.range = A::Range::kInt8;
}

void Draw(Choices& choices, DequantizeArithmetic& drawn) {
  drawn.form = UpTo(choices, DequantizeArithmetic::Form::kExact);
  drawn.float16 = UpTo(choices, DequantizeArithmetic::Float16::kSaturate);
  drawn.zero_scale = UpTo(choices, ZeroScale::kOneTenth);
}

void Draw(Choices& choices, RatioLimits& drawn) {
  if (choices.Chance(1, 6)) drawn.at_least = -static_cast<int>(choices.Between(8, 40));
  if (choices.Chance(1, 8)) drawn.below = static_cast<int>(choices.Between(0, 30));
  if (choices.Chance(1, 8)) drawn.at_most = static_cast<int>(choices.Between(0, 30));
}

void DrawWithSteps(Choices& choices, RequantizeArithmetic::Steps steps,
                   RequantizeArithmetic& drawn) {
  using A = RequantizeArithmetic;
  drawn.steps = steps;
  drawn.multiplier = A::Multiplier::kRatio;
  if (steps == A::Steps::kSingle) drawn.multiplier = UpTo(choices, A::Multiplier::kRatio);
  if (steps == A::Steps::kDouble) drawn.multiplier = UpTo(choices, A::Multiplier::kQ15);
  drawn.ratio = UpTo(choices, A::Ratio::kExact);
  drawn.rounding =
      choices.OneOf({Rounding::kUp, Rounding::kAway, Rounding::kEven, Rounding::kTruncate});
  drawn.input_limit =
      drawn.HasQ31Form()
          ? UpTo(choices, A::InputLimit::kNone)
          : choices.OneOf({A::InputLimit::kInt32, A::InputLimit::kInt48, A::InputLimit::kNone});
  drawn.result_limit = UpTo(choices, A::ResultLimit::kNone);
  Draw(choices, drawn.ratio_limits);
}

void Draw(Choices& choices, RequantizeArithmetic& drawn) {
  using enum RequantizeArithmetic::Steps;
  DrawWithSteps(choices, choices.OneOf({kSingle, kSingle, kDouble, kFloat32}), drawn);
}

void Draw(Choices& choices, ConvArithmetic& drawn) {
  using A = ConvArithmetic;
  using enum A::Pipeline;
  drawn.pipeline = choices.Pick<A::Pipeline>({{9, kInteger},
                                              {2, kRoundedFloatBias},
                                              {2, kFusedFloatBias},
                                              {2, kDequantizedSum},
                                              {1, kScaledSum},
                                              {1, kFoldedSum},
                                              {1, kFloat}});
  if (drawn.pipeline == kFusedFloatBias) {
    DrawWithSteps(choices, RequantizeArithmetic::Steps::kFloat32, drawn.requantize);
  } else {
    Draw(choices, drawn.requantize);
  }
  const bool float_bias = drawn.pipeline == kRoundedFloatBias || drawn.pipeline == kFusedFloatBias;
  drawn.product = float_bias ? A::Product::kFloat32 : UpTo(choices, A::Product::kExact);
  drawn.difference = UpTo(choices, A::Difference::kInt16);
  if (drawn.pipeline == kFloat) drawn.order = UpTo(choices, A::Order::kTapsOfFusedRuns);
}

void Draw(Choices& choices, QParamsArithmetic& drawn) {
  using A = QParamsArithmetic;
  drawn.widen = UpTo(choices, A::Widen::kNo);
  drawn.span = UpTo(choices, A::Span::kPeakOverQmax);
  drawn.degenerate = UpTo(choices, A::Degenerate::kOneBelowEpsilon);
  drawn.zero_point = UpTo(choices, A::ZeroPoint::kMiddle);
  drawn.rounding = UpTo(choices, Rounding::kUp);
}

void Draw(Choices& choices, FakeQuantArithmetic& drawn) {
  using A = QuantizeArithmetic;
  Draw(choices, drawn.level);
  drawn.level.precision = A::Precision::kFloat32;
  drawn.level.range = A::Range::kType;
  drawn.level.overflow = choices.OneOf(
      {A::Overflow::kSaturate, A::Overflow::kUndefined, A::Overflow::kUndefinedInt64});
  drawn.given_zero_point = UpTo(choices, FakeQuantArithmetic::GivenZeroPoint::kAddHalfTruncate);
  drawn.product = UpTo(choices, FakeQuantArithmetic::Product::kFloat64);
}

void Draw(Choices& choices, MinMaxArithmetic& drawn) {
  drawn.scaling = UpTo(choices, MinMaxArithmetic::Scaling::kFromLowerBound);
}

void Draw(Choices& /*choices*/, MinMaxGradArithmetic& /*drawn*/) {}

}  // namespace

Arithmetic RandomArithmetic(const Operator& op, Choices& choices) {
  Arithmetic arithmetic = op.default_arithmetic;
  std::visit([&](auto& typed) { Draw(choices, typed); }, arithmetic);
  return arithmetic;
}

Profile RandomProfile(const Operator& op, Choices& choices) {
  const Rule rule = {.op = std::string(op.name), .choice = {RandomArithmetic(op, choices)}};
  return {.name = "random", .rules = {rule}};
}

Profile BuiltinOrRandomProfile(const Operator& op, Choices& choices) {
  if (choices.Chance(1, 2)) return RandomProfile(op, choices);
  std::vector<ProfilePtr> able = BuiltinProfiles();
  std::erase_if(able,
                [&](const ProfilePtr& profile) { return profile->RulesFor(op.name).empty(); });
  if (able.empty()) return RandomProfile(op, choices);
  return *able[choices.Index(able.size())];
}

}  // namespace qverify
