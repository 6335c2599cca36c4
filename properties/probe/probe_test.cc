#include <gmock/gmock.h>

#include "properties/gate/test_support.h"
#include "properties/judge/knob_change.h"

namespace qverify {
namespace {

size_t Checked(const Report& report, std::string_view trait, std::string_view value) {
  const auto row = std::ranges::find_if(report.coverage, [&](const CoverageRow& of) {
    return of.trait == trait && of.value == value;
  });
  return row == report.coverage.end() ? 0 : row->cases.checked();
}

// Takes fewer than one in a million of the ordinary cases, and gives no hint why.
bool NpuTakes(const TransposedConvOp& op) {
  const ConvExtent& h = op.height;
  const ConvExtent& w = op.width;
  return op.data_layout == "NHWC" && op.out_layout == "NHWC" && op.kernel_layout == "OHWI" &&
         op.x.dtype() == op.w.dtype() && op.x.dtype() == op.output.dtype &&
         Bits(op.x.dtype()) == 8 && op.groups == 1 && op.batch == 1 &&
         op.output_channels % 4 == 0 && op.output_channels <= 32 && h.stride == 2 &&
         w.stride == 2 && h.dilation == 1 && w.dilation == 1 && h.kernel == w.kernel &&
         h.kernel >= 3 && h.kernel <= 4;
}

TEST(Probe, FindsANarrowSubsetAndAllOfIt) {
  const Report report = CheckOutside(
      "conv2d_transpose", "tflite", 400, [](const Case& input, const Profile& profile) {
        return NpuTakes(std::get<TransposedConvOp>(input.operation())) ? RightReply(input, profile)
                                                                       : Reply::Unsupported("no");
      });
  EXPECT_EQ(report.verdict(), Verdict::kPass);
  EXPECT_GE(report.Cases().passed, 340);
  const std::vector<std::pair<std::string_view, std::string_view>> parts = {
      {"input", "int8"},
      {"input", "uint8"},
      {"kernel_h", "3"},
      {"kernel_h", "4"},
      {"output_channels", "17 to 64"},
      {"padding_top", "2"},
      {"has_output_padding", "true"},
      {"bias", "none"},
      {"granularity", "axis"}};
  for (const auto& [trait, value] : parts)
    EXPECT_GE(Checked(report, trait, value), 10) << trait << " " << value;
}

TEST(Probe, LearnsNoLimitFromRefusalsAtRandom) {
  const Report report =
      CheckOutside("requantize", "tflite", 100, [](const Case& input, const Profile& profile) {
        return (Digest(input.data()) >> 32) % 3 == 0 ? Reply::Unsupported("busy")
                                                     : RightReply(input, profile);
      });
  EXPECT_THAT(report.limits, testing::IsEmpty());
}

TEST(Probe, AnOutsideImplementationGetsOnlyDefinedCasesInAFixedOrder) {
  const auto asked = [](size_t jobs) {
    std::vector<uint64_t> digests;
    CheckOutside(
        "quantize", "onnx", 200,
        [&](const Case& input, const Profile& profile) {
          EXPECT_TRUE(MayBeAsked(TryExpect(input, profile).value()));
          digests.push_back(Digest(input.data()));
          return input.data().attrs.contains("axis") ? Reply::Unsupported("no axis")
                                                     : RightReply(input, profile);
        },
        jobs);
    return digests;
  };
  EXPECT_EQ(asked(1), asked(4));
}

}  // namespace
}  // namespace qverify
