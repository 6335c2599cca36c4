// Faults that are not among the known ones, so that no hypothesis was written for them.
#include <fmt/ranges.h>
#include <gmock/gmock.h>

#include "properties/gate/test_support.h"
#include "properties/generators/internal/tensor_edits.h"

namespace qverify {
namespace {

using testing::AllOf;
using testing::Contains;
using testing::HasSubstr;
using testing::Not;
using testing::UnorderedElementsAre;

// Whether a kernel spoils the output at those coordinates, in the order NCHW.
using Spoils = std::function<bool(const TransposedConvOp&, const std::vector<int64_t>&)>;

Reply Spoilt(Reply reply, const std::function<bool(size_t)>& spoils) {
  if (reply.kind != Reply::Kind::kOutputs) return reply;
  Tensor& y = reply.outputs.at("y");
  std::vector<int64_t> values = y.Ints();
  for (size_t i = 0; i < values.size(); ++i) values[i] ^= spoils(i) ? 1 : 0;
  y = Tensor::OfInts(y.dtype(), y.shape(), values);
  return reply;
}

Counterexample OnlyCause(const Spoils& spoils) {
  const Report report = CheckOutside(
      "conv2d_transpose", "tflite", 400, [&](const Case& input, const Profile& profile) {
        const auto& op = std::get<TransposedConvOp>(input.operation());
        return Spoilt(RightReply(input, profile), [&](size_t index) {
          const std::vector<int64_t> at = Coordinates(input.outputs()[0].shape, index);
          return spoils(op, op.out_layout == "NCHW" ? at : std::vector{at[0], at[3], at[1], at[2]});
        });
      });
  EXPECT_EQ(report.counterexamples.size(), 1);
  return report.counterexamples.at(0);
}

std::string Said(const Counterexample& found) {
  return fmt::format("{}", fmt::join(found.diagnosis, " "));
}

TEST(Diagnosis, FindsATriggerOfTwoAttributesAndAdmitsThatNothingFits) {
  const Counterexample found = OnlyCause([](const TransposedConvOp& op, const auto&) {
    return op.height.stride >= 2 && op.height.pad_begin % 2 == 1;
  });
  std::vector<std::string> guards;
  guards.reserve(found.trigger.common.size());
  for (const Guard& guard : found.trigger.common) guards.push_back(ConditionText({guard}));
  EXPECT_THAT(guards, UnorderedElementsAre("stride_h is 2 or more", "padding_top is odd"));
  EXPECT_THAT(Said(found), HasSubstr("the failures bear out none of them"));
}

TEST(Diagnosis, GivesEachOfTwoUnrelatedConditionsItsOwnCase) {
  const Report report = CheckOutside(
      "conv2d_transpose", "tflite", 600, [](const Case& input, const Profile& profile) {
        const auto& op = std::get<TransposedConvOp>(input.operation());
        return op.height.stride == 3 || op.batch >= 3 ? Reply::Error("no path")
                                                      : RightReply(input, profile);
      });
  ASSERT_EQ(report.counterexamples.size(), 2);
  for (const Counterexample& found : report.counterexamples) {
    EXPECT_THAT(found.trigger.common, testing::IsEmpty());
    EXPECT_THAT(found.trigger.Text(),
                AllOf(HasSubstr("(stride_h is 3)"), HasSubstr("(batch is 3 or more)")));
  }
  EXPECT_NE(report.counterexamples[0].input, report.counterexamples[1].input);
}

TEST(Diagnosis, SaysWhenTheBudgetRanOutAndStatesNoUnchallengedCondition) {
  Subject subject;
  subject.implementations.push_back(std::make_unique<Scripted>(
      [](const Case& input, const Profile& profile) {
        return Spoilt(RightReply(input, profile), [](size_t index) { return index == 40; });
      },
      true));
  const Report report = Check({.ops = {"quantize"},
                               .profile = BuiltinProfile("onnx"),
                               .cases = 100,
                               .investigation = {.calls = 5}},
                              subject);
  EXPECT_THAT(Said(report.counterexamples.at(0)), HasSubstr("the budget of 5 calls ran out"));
  EXPECT_TRUE(report.counterexamples[0].trigger.empty());
}

TEST(Diagnosis, ShrinksAKernelAndItsPaddingTogetherUnderSamePadding) {
  Subject subject;
  subject.supports = {
      {"conv2d_transpose",
       {Guard::Equal("same_padding", "true"), Guard::Equal("square_kernel", "true")}}};
  subject.implementations.push_back(std::make_unique<Scripted>(
      [](const Case& input, const Profile& profile) {
        const ConvExtent& rows = std::get<TransposedConvOp>(input.operation()).height;
        return rows.dilation == 1 && rows.pad_begin > rows.input * rows.stride
                   ? Reply::Error("lost")
                   : RightReply(input, profile);
      },
      true));
  const Report report = Check(
      {.ops = {"conv2d_transpose"}, .profile = BuiltinProfile("tflite"), .cases = 500, .jobs = 2},
      subject);
  EXPECT_EQ(report.counterexamples.at(0).input.inputs.at("w").size(), 25);
  EXPECT_EQ(report.counterexamples[0].input.inputs.at("x").size(), 1);
}

TEST(Diagnosis, NamesAConstantOffset) {
  const Report report =
      CheckOutside("requantize", "tflite", 100, [](const Case& input, const Profile& profile) {
        Operation operation = input.operation();
        Tensor& zero_point = std::get<RequantizeOp>(operation).rescaling.output_zero_point;
        std::vector<int64_t> values = zero_point.Ints();
        for (int64_t& value : values) ++value;
        zero_point = Tensor::OfInts(DType::kInt64, zero_point.shape(), values);
        return RightReply(input.MisreadAs(operation), profile);
      });
  EXPECT_THAT(Said(report.counterexamples.at(0)), HasSubstr("+1 added to every result"));
}

TEST(Diagnosis, FindsAndDrawsABorder) {
  const Counterexample found = OnlyCause(
      [](const TransposedConvOp& op, const auto& at) { return at[3] == op.width.output - 1; });
  EXPECT_THAT(Said(found),
              AllOf(HasSubstr("the last of the columns"), Not(HasSubstr("this condition"))));
  EXPECT_THAT(found.picture, Contains(testing::ContainsRegex(R"(pixels +\.+#$)")));
}

TEST(Diagnosis, FindsAPhase) {
  const Counterexample found = OnlyCause([](const TransposedConvOp& op, const auto& at) {
    return (at[2] + op.height.pad_begin) % op.height.stride == 1;
  });
  EXPECT_THAT(Said(found),
              AllOf(HasSubstr("rows for which (index + leading padding) mod stride is 1"),
                    HasSubstr("stride_h is 2 or more")));
}

TEST(Diagnosis, FindsChannelsPastATileAndKeepsThemInTheShrunkCase) {
  const Counterexample found =
      OnlyCause([](const TransposedConvOp&, const auto& at) { return at[1] >= 32; });
  EXPECT_THAT(Said(found), AllOf(HasSubstr("channels after the first 32"),
                                 HasSubstr("output_channels is 33 or more")));
  EXPECT_EQ(found.expected.at("y").size(), 33);
}

TEST(Diagnosis, NamesAFlippedKernel) {
  const Report report = CheckOutside(
      "conv2d_transpose", "tflite", 100, [](const Case& input, const Profile& profile) {
        CaseData data = input.data();
        const size_t axis = std::get<TransposedConvOp>(input.operation()).kernel_layout.find('W');
        std::vector<int64_t> positions = generators::Sequence(0, data.inputs["w"].shape()[axis]);
        std::ranges::reverse(positions);
        data.inputs["w"] = generators::Gathered(data.inputs["w"], axis, positions);
        return RightReply(Case(data), profile);
      });
  ASSERT_EQ(report.counterexamples.size(), 1);
  EXPECT_THAT(Said(report.counterexamples[0]),
              AllOf(HasSubstr("kernel flipped"), HasSubstr("kernel_w is 2 or more")));
}

TEST(Diagnosis, NamesWrappingWhereItShouldSaturate) {
  const Report report =
      CheckOutside("requantize", "tflite", 100, [](const Case& input, const Profile& profile) {
        Operation operation = input.operation();
        const DType dtype = std::get<RequantizeOp>(operation).output.dtype;
        if (dtype != DType::kInt8) return RightReply(input, profile);
        CaseData data = input.data();
        data.attrs = {{"dtype", std::string("int32")}};
        if (input.data().attrs.contains("axis")) data.attrs["axis"] = input.data().attrs.at("axis");
        const Tensor wide = RightReply(Case(data), profile).outputs.at("y");
        const std::vector<int64_t> levels = wide.Ints();
        return Reply::Outputs(
            {{"y", Tensor::OfBits(dtype, wide.shape(), {levels.begin(), levels.end()})}});
      });
  ASSERT_EQ(report.counterexamples.size(), 1);
  EXPECT_THAT(Said(report.counterexamples[0]), HasSubstr("wrap around where they should saturate"));
}

TEST(Diagnosis, ThreeBugsGiveThreeReports) {
  const ProfilePtr away = OnnxWithTiesAway();
  const Report report =
      CheckOutside("quantize", "onnx", 400, [&](const Case& input, const Profile&) {
        const auto& op = std::get<QuantizeOp>(input.operation());
        if (op.x.rank() == 4)
          return Reply::Error(fmt::format("no tile for {} elements", op.x.size()));
        return Spoilt(RightReply(input, *away),
                      [&](size_t index) { return op.output.dtype == DType::kInt16 && index == 0; });
      });
  std::vector<std::string> said;
  said.reserve(report.counterexamples.size());
  for (const Counterexample& found : report.counterexamples) said.push_back(Said(found));
  EXPECT_THAT(said, UnorderedElementsAre(HasSubstr("rounding = away"), HasSubstr("rank is 4"),
                                         HasSubstr("output is int16")));
}

}  // namespace
}  // namespace qverify
