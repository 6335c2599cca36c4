#include "properties/laws/laws.h"

#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "core/operator.h"
#include "core/support/text.h"
#include "optimized/implementation.h"
#include "properties/generators/generate.h"
#include "properties/generators/random_profile.h"
#include "properties/laws/counterexample.h"
#include "reference/reference.h"

namespace qverify::laws {
namespace {

using Check = std::function<Ruling(const Case&, const Profile&)>;
using ProfileSource = std::function<Profile(const Operator&, Dice&)>;

const std::vector<std::unique_ptr<Implementation>>& Targets() {
  static const auto kTargets = optimized::MakeImplementations("all");
  return kTargets;
}

// A fixed seed and `cases` cases, unless RC_PARAMS says otherwise.
rc::detail::TestParams Parameters(int cases) {
  const char* variable = std::getenv("RC_PARAMS");
  const std::string given = variable != nullptr ? variable : "";
  rc::detail::TestParams parameters = rc::detail::configuration().testParams;
  if (given.find("seed=") == std::string::npos) parameters.seed = 1;
  if (given.find("max_success=") == std::string::npos) parameters.maxSuccess = cases;
  return parameters;
}

// RapidCheck supplies the choices, and shrinks them. Expects that `check` is never broken, and that
// it holds, and so is not merely silent, on at least `least_percent` of the cases.
void ExpectHolds(const Operator& op, const ProfileSource& profiles, const Check& check, int cases,
                 int least_percent) {
  constexpr size_t kWords = 48;
  const auto words = rc::gen::resize(rc::kNominalSize, rc::gen::container<std::vector<uint64_t>>(
                                                           kWords, rc::gen::arbitrary<uint64_t>()));
  int held = 0;
  std::optional<std::pair<Case, Profile>> failure;
  const auto property = [&] {
    const std::vector<uint64_t> drawn = *words;
    Dice dice({reinterpret_cast<const uint8_t*>(drawn.data()), kWords * sizeof(uint64_t)});
    const Profile profile = profiles(op, dice);
    const Case input = Generate(op, profile, dice);
    const Ruling outcome = check(input, profile);
    if (outcome.kind == Ruling::Kind::kHeld) ++held;
    if (outcome.broken()) failure.emplace(input, profile);
    return !outcome.broken();
  };
  const rc::detail::TestParams parameters = Parameters(cases);
  const auto result = rc::detail::checkTestable(property, rc::detail::TestMetadata{}, parameters);
  if (failure) {
    const Profile& profile = failure->second;
    FAIL() << Counterexample(failure->first, profile,
                             [&](const Case& c) { return check(c, profile); });
  }
  ASSERT_TRUE(result.is<rc::detail::SuccessResult>()) << rc::toString(result);
  EXPECT_GE(int64_t{100} * held, int64_t{least_percent} * parameters.maxSuccess) << op.name;
}

Ruling OnEveryTarget(const Case& input, const Profile& profile) {
  return KernelsEqualReference(input, profile, Targets());
}

std::vector<std::string_view> OperatorsWithKernels() {
  std::vector<std::string_view> names = NamesOf(AllOperators());
  std::erase_if(names,
                [](std::string_view op) { return !Targets().front()->supports()->contains(op); });
  return names;
}

bool IsLayerWithoutWeights(const Operator& op) {
  const Operation operation = op.Sample().operation();
  return PartOf<CodesOp>(operation) != nullptr || PartOf<BinaryOp>(operation) != nullptr;
}

// The kernels may decline much of a profile that has a vector body, a float convolution or
// saturated pairs. Of the layers without weights, they take only the forms of some profiles.
int LeastPercentTaken(const Operator& op, const Profile& profile) {
  if (profile.name == "onnxruntime-float")
    return op.Has(Role::kWeights) || IsLayerWithoutWeights(op) ? 0 : 80;
  if (IsLayerWithoutWeights(op))
    return std::ranges::count(kProfilesWithAllKernels, profile.name) > 0 ? 70 : 0;
  const bool declines = std::ranges::any_of(profile.RulesFor(op.name), [&](const Rule* rule) {
    if (!op.Has(Role::kWeights)) return rule->choice.body.has_value();
    const WeightedArithmetic arithmetic = WeightedArithmeticOf(rule->choice.arithmetic);
    return rule->choice.body || arithmetic.pipeline == ConvArithmetic::Pipeline::kFloat ||
           arithmetic.pairs != WeightedArithmetic::Pairs::kExact;
  });
  return declines ? 5 : 80;
}

class KernelsEqualReferenceTest : public testing::TestWithParam<std::string_view> {};

TEST_P(KernelsEqualReferenceTest, UnderEveryBuiltinProfile) {
  const Operator& op = OperatorNamed(GetParam());
  for (const ProfilePtr& profile : BuiltinProfiles()) {
    if (profile->RulesFor(op.name).empty()) continue;
    SCOPED_TRACE(profile->name);
    ExpectHolds(
        op, [&](const Operator&, Dice&) { return *profile; }, OnEveryTarget, 100,
        LeastPercentTaken(op, *profile));
  }
}

TEST_P(KernelsEqualReferenceTest, UnderRandomArithmetics) {
  const Operator& op = OperatorNamed(GetParam());
  ExpectHolds(op, RandomProfile, OnEveryTarget, 800, IsLayerWithoutWeights(op) ? 20 : 75);
}

INSTANTIATE_TEST_SUITE_P(Operators, KernelsEqualReferenceTest,
                         testing::ValuesIn(OperatorsWithKernels()),
                         [](const auto& info) { return std::string(info.param); });

TEST(ReferenceTest, ElementsThatAreAlikeGetTheResultsOfTheDefinition) {
  for (const Operator& op : AllOperators()) {
    if (op.Sample().is_elementwise())
      ExpectHolds(op, BuiltinOrRandomProfile, FastEqualsPlain, 150, 60);
  }
}

TEST(ReferenceTest, FastEqualsPlain) {
  const Operator& op = OperatorNamed("conv2d_transpose");
  ExpectHolds(op, BuiltinOrRandomProfile, FastEqualsPlain, 600, 60);
  for (const std::string axes : {"pipeline = 'float'", "difference = 'int16'",
                                 "pipeline = 'float'\norder = 'taps-of-fused-runs'"}) {
    const ProfilePtr profile = ParseProfile("[[conv2d_transpose]]\n" + axes, "sums.toml");
    ExpectHolds(op, [&](const Operator&, Dice&) { return *profile; }, FastEqualsPlain, 150, 60);
  }
}

TEST(ReferenceTest, GatheredSumsEqualPlainOnes) {
  for (const std::string name : {"conv2d", "depthwise_conv2d", "fully_connected", "matmul"}) {
    ExpectHolds(OperatorNamed(name), BuiltinOrRandomProfile, FastEqualsPlain, 100, 60);
    const ProfilePtr profile =
        ParseProfile("[[" + name + "]]\ndifference = 'int16'\npairs = 'saturated'", "sums.toml");
    ExpectHolds(
        OperatorNamed(name), [&](const Operator&, Dice&) { return *profile; }, FastEqualsPlain, 60,
        60);
  }
}

TEST(KernelsTest, BoundsOfZeroAndNegativeZeroGiveAScaleOfPositiveZero) {
  const Case input({.op = "choose_qparams",
                    .attrs = {{"dtype", std::string("int8")}},
                    .inputs = {{"min", Tensor::Scalar(0.0F)}, {"max", Tensor::Scalar(-0.0F)}}});
  const QParamsArithmetic arithmetic = {.zero_point = QParamsArithmetic::ZeroPoint::kZero};
  const Profile profile = {.rules = {{.op = "choose_qparams", .choice = {arithmetic}}}};
  for (const auto& target : Targets()) {
    EXPECT_EQ(target->Run(input, profile).outputs.at("scale"), Tensor::Scalar(0.0F));
  }
}

ProfilePtr WithOverflow(const std::string& overflow) {
  return ParseProfile("[[quantize]]\nformat = 'float'\noverflow = '" + overflow + "'", "own.toml");
}

// The reference, with a gap that saturates whatever the profile says.
class Gapped : public Implementation {
 public:
  std::string name() const override { return "gapped"; }

  Reply Run(const Case& input, const Profile& /*profile*/) const override {
    return reference::MakeImplementation()->Run(input, *WithOverflow("gap-saturates"));
  }
};

TEST(MonotoneTest, AllowsAGapThatSaturatesOnlyWhereTheProfileHasOne) {
  const Case input(
      {.op = "quantize",
       .attrs = {{"dtype", std::string("float8_e5m2")}, {"saturate", false}},
       .inputs = {{"x", Tensor::OfFloats(DType::kFloat32, {4}, {1, 61440, 65536, 69632})},
                  {"scale", Tensor::Scalar(1.0F)}}});
  const ProfilePtr gap = WithOverflow("gap-saturates");
  EXPECT_EQ(Gapped().Run(input, *gap).outputs.at("y"),
            Tensor::OfFloats(DType::kFloat8E5M2, {4}, {1, INFINITY, 57344, INFINITY}));
  EXPECT_EQ(IsMonotone(input, *gap, Gapped()).kind, Ruling::Kind::kHeld);
  EXPECT_TRUE(IsMonotone(input, *WithOverflow("by-type"), Gapped()).broken());
}

// The reference, with a high bit flipped in one element of every output.
class Spoilt : public Implementation {
 public:
  std::string name() const override { return "spoilt"; }

  Reply Run(const Case& input, const Profile& profile) const override {
    Reply reply = reference_->Run(input, profile);
    for (auto& [name, tensor] : reply.outputs) {
      if (tensor.size() == 0) continue;
      std::vector<uint64_t> patterns(tensor.size());
      for (size_t i = 0; i < patterns.size(); ++i) patterns[i] = tensor.BitsAt(i);
      patterns[Digest(input.data()) % patterns.size()] ^= uint64_t{1} << (Bits(tensor.dtype()) - 2);
      tensor = Tensor::OfBits(tensor.dtype(), tensor.shape(), patterns);
    }
    return reply;
  }

 private:
  std::unique_ptr<Implementation> reference_ = reference::MakeImplementation();
};

class Declining : public Implementation {
 public:
  std::string name() const override { return "declining"; }
  Reply Run(const Case&, const Profile&) const override { return Reply::Unsupported("no"); }
};

// How many of 100 generated cases break `check`.
int TimesBroken(const Operator& op, const Check& check,
                const ProfileSource& profiles = BuiltinOrRandomProfile) {
  int broken = 0;
  for (uint64_t index = 0; index < 100; ++index) {
    Dice dice(1, index);
    const Profile profile = profiles(op, dice);
    if (check(Generate(op, profile, dice), profile).broken()) ++broken;
  }
  return broken;
}

template <class Faulty>
Ruling OnFaultyTarget(const Case& input, const Profile& profile) {
  const std::unique_ptr<Implementation> targets[] = {reference::MakeImplementation(),
                                                     std::make_unique<Faulty>()};
  return KernelsEqualReference(input, profile, targets);
}

TEST_P(KernelsEqualReferenceTest, NoticesAWrongElementOrARefusal) {
  const Operator& op = OperatorNamed(GetParam());
  EXPECT_GT(TimesBroken(op, OnFaultyTarget<Spoilt>), 60);
  // A layer without weights may be declined under all but a few profiles.
  const auto binding = [](const Operator& layer, Dice& dice) {
    return IsLayerWithoutWeights(layer) ? *BuiltinProfile("litert")
                                        : BuiltinOrRandomProfile(layer, dice);
  };
  EXPECT_GT(TimesBroken(op, OnFaultyTarget<Declining>, binding), 60);
}

struct LawRow {
  std::string name;
  Law* law;
  std::string op;
  int least_percent;  // Of the cases, about which the law must have something to say.
};

void PrintTo(const LawRow& row, std::ostream* out) { *out << row.name << "_" << row.op; }

class LawTest : public testing::TestWithParam<LawRow> {
 protected:
  static void ExpectObeyedBy(const Implementation& subject, int cases) {
    SCOPED_TRACE(subject.name());
    const auto check = [&](const Case& input, const Profile& profile) {
      return GetParam().law(input, profile, subject);
    };
    ExpectHolds(OperatorNamed(GetParam().op), BuiltinOrRandomProfile, check, cases,
                GetParam().least_percent);
  }
};

TEST_P(LawTest, HoldsOfTheReference) { ExpectObeyedBy(*reference::MakeImplementation(), 600); }

TEST_P(LawTest, HoldsOfTheKernels) {
  if (!Targets().front()->supports()->contains(GetParam().op)) GTEST_SKIP() << "it has no kernel";
  for (const auto& target : Targets()) ExpectObeyedBy(*target, 50);
}

TEST_P(LawTest, IsBrokenByASpoiltElement) {
  const auto check = [](const Case& input, const Profile& profile) {
    return GetParam().law(input, profile, Spoilt());
  };
  EXPECT_GT(TimesBroken(OperatorNamed(GetParam().op), check), 10);
}

INSTANTIATE_TEST_SUITE_P(Laws, LawTest,
                         testing::ValuesIn(std::vector<LawRow>{
                             {"Monotone", IsMonotone, "quantize", 40},
                             {"Monotone", IsMonotone, "dequantize", 40},
                             {"Monotone", IsMonotone, "requantize", 40},
                             {"Monotone", IsMonotone, "fake_quant", 40},
                             {"Monotone", IsMonotone, "fake_quant_min_max", 40},
                             {"RoundTrip", RoundTripsWithinHalfAStep, "quantize", 35},
                             {"Idempotent", IsIdempotent, "fake_quant", 25},
                             {"Idempotent", IsIdempotent, "fake_quant_min_max", 50},
                             {"Linear", IsLinear, "conv2d_transpose", 75},
                             {"Adjoint", IsAdjointOfConvolution, "conv2d_transpose", 75},
                             {"Layout", IgnoresLayout, "conv2d_transpose", 60},
                             {"Groups", EqualsItsGroupsApart, "conv2d_transpose", 15},
                             {"Adjoint", IsAdjointOfTransposed, "conv2d", 75},
                             {"Adjoint", IsAdjointOfTransposed, "depthwise_conv2d", 75},
                             {"Grouped", IsAGroupedConvolution, "depthwise_conv2d", 75},
                             {"Pointwise", IsAPointwiseConvolution, "fully_connected", 75},
                             {"Pointwise", IsAPointwiseConvolution, "matmul", 60},
                         }),
                         testing::PrintToStringParamName());

}  // namespace
}  // namespace qverify::laws
