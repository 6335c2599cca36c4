// What a default check has by plan, whatever its seed.

#include "properties/gate/stream.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cmath>
#include <map>
#include <set>

#include <numeric>
#include "core/support/text.h"
#include "properties/gate/sequence.h"
#include "properties/gate/test_support.h"
#include "properties/generators/siblings.h"
#include "properties/generators/size_plan.h"
#include "properties/generators/traits.h"
#include "properties/judge/knob_change.h"
#include "reference/inspect.h"

namespace qverify {
namespace {

using testing::HasSubstr;

Stream StreamOf(std::string_view op, std::string_view profile) {
  return {.op = &OperatorNamed(op), .profiles = {BuiltinProfile(profile)}};
}

// The cases of a default check that are in places of that kind, by index.
std::map<size_t, Case> CasesOfKind(const Stream& stream, Slot::Kind kind) {
  std::map<size_t, Case> cases;
  for (size_t index = 0; index < kDefaultCases; ++index) {
    if (SlotAt(index).kind == kind) cases.emplace(index, stream.TrialAt(1, index).value().input);
  }
  return cases;
}

class PlanTest : public testing::TestWithParam<std::string_view> {};

TEST_P(PlanTest, EachDimensionPassesEachThresholdAndHasItsRealSizes) {
  const Operator& op = OperatorNamed(GetParam());
  ASSERT_LE(SizePlanOf(op).size(), 3 * (kDefaultCases / kSequenceLength));
  std::vector<Facts> cases;
  for (const auto& entry :
       CasesOfKind(StreamOf(op.name, op.usual_profile), Slot::Kind::kPlannedSize))
    cases.push_back(Describe(entry.second));
  for (const Trait& trait : TraitsOf(op)) {
    if (!trait.dimension) continue;
    const auto count = [&](int64_t least, int64_t most) {
      return std::ranges::count_if(cases, [&](const Facts& traits) {
        return IntRange{least, most}.Contains(std::get<int64_t>(traits.at(trait.name)));
      });
    };
    for (const int64_t threshold : {128, 256, 1024, 4096}) {
      if (threshold > trait.dimension->last_threshold) continue;
      EXPECT_GE(count(threshold + 1, 2 * threshold), 5) << trait.name << " " << threshold;
    }
    if (trait.dimension->last_threshold < 65536) continue;
    EXPECT_GE(count(32769, INT32_MAX), 3) << trait.name;
    EXPECT_GE(count(65537, INT32_MAX), 2) << trait.name;
    for (const int64_t size : trait.dimension->real_sizes)
      EXPECT_GE(count(size, trait.name == "elements" ? 2 * size : size), 2)
          << trait.name << " " << size;
  }
}

INSTANTIATE_TEST_SUITE_P(Operators, PlanTest, testing::ValuesIn(NamesOf(AllOperators())),
                         [](const auto& info) { return std::string(info.param); });

TEST(SiblingsTest, DifferInOneThingAndEveryThingHasItsTurnAtOnceAndLater) {
  const Stream stream = StreamOf("conv2d_transpose", "tflite");
  std::map<std::string, int> at_once;
  std::map<std::string, int> later;
  for (const auto& [index, sibling] : CasesOfKind(stream, Slot::Kind::kSibling)) {
    const size_t base = SlotAt(index).base;
    ASSERT_EQ(base / kSequenceLength, index / kSequenceLength);
    ++(base + 1 == index
           ? at_once
           : later)[OnlyChange(stream.TrialAt(1, base)->input, sibling).value().Text()];
  }
  for (const Change& change : AllChangesOf(*stream.op)) {
    // Few cases have these, or stay valid when they change.
    if (std::set<std::string_view>{"multiplier", "shift", "groups", "kernel_layout", "data_layout",
                                   "dtype"}
            .contains(change.name)) {
      EXPECT_GE(at_once[change.Text()], 1) << change.Text();
      continue;
    }
    EXPECT_GE(at_once[change.Text()], 10) << change.Text();
    EXPECT_GE(later[change.Text()], 3) << change.Text();
  }
}

struct Edges {
  std::string op;
  std::string profile;
  std::string step;
  std::vector<double> edges;
};

TEST(IntermediatesTest, StepsReachTheEndsOfTypesWithZeroPointsOfBothSigns) {
  for (const auto& [op, profile, step, edges] :
       std::vector<Edges>{{"quantize", "onnx", "q", {0x1p7, 0x1p15, 0x1p24, 0x1p31}},
                          {"requantize", "tflite", "q", {0x1p7, 0x1p15, 0x1p24, 0x1p31}},
                          {"conv2d_transpose", "tflite", "v", {0x1p15, 0x1p24, 0x1p31}},
                          {"conv2d_transpose", "tflite", "q", {0x1p15, 0x1p24}}}) {
    const Stream stream = StreamOf(op, profile);
    std::set<std::pair<double, bool>>
        reached;  // Each edge, and whether the zero point was negative.
    for (const auto& [index, input] : CasesOfKind(stream, Slot::Kind::kStepsAtEdges)) {
      std::vector<size_t> elements(std::min<size_t>(ElementCount(input.outputs()[0].shape), 300));
      std::iota(elements.begin(), elements.end(), 0);
      if (!TakesCase(*stream.profiles[0], input)) continue;
      for (reference::StepValues& steps :
           reference::WorkingsOf(input, *stream.profiles[0], elements)) {
        for (const double edge : edges) {
          if (std::fabs(std::fabs(steps[step]) - edge) <= 128 && steps["z"] != 0)
            reached.emplace(edge, steps["z"] < 0);
        }
      }
    }
    EXPECT_EQ(reached.size(), 2 * edges.size())
        << op << " " << step << " " << testing::PrintToString(reached);
  }
}

// An implementation whose state a restart clears. It is wrong where `is_stale` says so of the calls
// since then, the present one last.
class Stateful : public Implementation {
 public:
  using Test = std::function<bool(const std::vector<Case>&)>;
  explicit Stateful(Test is_stale) : is_stale_(std::move(is_stale)) {}
  std::string name() const override { return "stateful"; }
  bool is_outside() const override { return true; }
  void Restart() const override { calls_.clear(); }
  Reply Run(const Case& input, const Profile& profile) const override {
    calls_.push_back(input);
    return is_stale_(calls_) ? Reply::Error("stale") : RightReply(input, profile);
  }

 private:
  Test is_stale_;
  mutable std::vector<Case> calls_;
};

Counterexample OnlySequence(const Stateful::Test& is_stale) {
  Subject subject;
  subject.implementations.push_back(std::make_unique<Stateful>(is_stale));
  const Report report = Check(
      {.ops = {"conv2d_transpose"}, .profile = BuiltinProfile("tflite"), .cases = 700, .jobs = 2},
      subject);
  EXPECT_EQ(report.counterexamples.size(), 1);
  return report.counterexamples.at(0);
}

TEST(SequenceTest, NamesAStaleAttribute) {
  const Counterexample found = OnlySequence([](const std::vector<Case>& calls) {
    const auto change = calls.size() < 2 ? std::nullopt : OnlyChange(calls.end()[-2], calls.back());
    return change && change->name == "strides";
  });
  ASSERT_EQ(found.earlier_calls.size(), 1);
  EXPECT_THAT(found.diagnosis, testing::Contains(HasSubstr("only in the attribute strides")));
  EXPECT_EQ(found.earlier_calls[0].input.inputs.at("w").size(), 1);
}

TEST(SequenceTest, KeepsACallBetweenTwoSiblingsIfTheFaultNeedsIt) {
  const Counterexample found = OnlySequence([](const std::vector<Case>& calls) {
    return calls.size() >= 3 && OnlyChange(calls.end()[-3], calls.back()) &&
           !OnlyChange(calls.end()[-2], calls.back());
  });
  ASSERT_EQ(found.earlier_calls.size(), 2);
  EXPECT_FALSE(found.intermittent);
  for (const EarlierCall& call : found.earlier_calls)
    EXPECT_LE(call.input.inputs.at("w").size(), 2);
}

TEST(LimitsTest, AKernelOfSameAndValidPaddingGetsItsLongPaddings) {
  std::vector<Facts> taken;
  const Report report = CheckOutside("conv2d_transpose", "tflite", 600,
                                     [&](const Case& input, const Profile& profile) {
                                       const Facts traits = Describe(input);
                                       if (traits.at("padding_scheme") == Fact("other"))
                                         return Reply::Unsupported("padding");
                                       taken.push_back(traits);
                                       return RightReply(input, profile);
                                     });
  ASSERT_EQ(report.limits.size(), 1);
  EXPECT_EQ(ConditionText(report.limits[0].refused), "padding_scheme is other");
  EXPECT_GE(std::ranges::count_if(
                taken, [](const Facts& traits) { return traits.at("padding_top") >= Fact(3); }),
            30);
}

TEST(LimitsTest, ALimitThatACaseRefutesNoLongerNarrowsTheCheck) {
  // The probe is over long before this changes its mind.
  size_t per_axis = 0;
  const Report report =
      CheckOutside("requantize", "tflite", 1500,
                   [&, answers = size_t{0}](const Case& input, const Profile& profile) mutable {
                     const bool is_per_axis = input.placement().granularity == Granularity::kAxis;
                     if (is_per_axis && answers < 600) return Reply::Unsupported("no axis");
                     ++answers;
                     per_axis += is_per_axis ? 1 : 0;
                     return RightReply(input, profile);
                   });
  EXPECT_THAT(report.limits, testing::IsEmpty());
  EXPECT_GE(per_axis, 200);  // The doubts alone are one case in 16.
}

}  // namespace
}  // namespace qverify
