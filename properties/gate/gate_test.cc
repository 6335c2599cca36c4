// The gate must fail what is wrong, and must not pass what it did not check.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <functional>
#include <stdexcept>

#include "core/formats/case_file.h"
#include "properties/gate/check.h"
#include "properties/gate/test_support.h"
#include "properties/judge/trial.h"
#include "reference/reference.h"
#include "reports/json.h"

namespace qverify {
namespace {

using testing::HasSubstr;
Answerer ReferenceUnder(const ProfilePtr& own) {
  return [own](const Case& input, const Profile&) {
    return reference::MakeImplementation()->Run(input, *own);
  };
}

Report CheckOne(const std::string& op, std::string_view profile, const Answerer& answer,
                size_t jobs = 2) {
  Subject subject;
  subject.implementations.push_back(reference::MakeImplementation());
  subject.implementations.push_back(std::make_unique<Scripted>(answer));
  return Check({.ops = {op}, .profile = BuiltinProfile(profile), .cases = 150, .jobs = jobs},
               subject);
}

TEST(Gate, ShrinksAndNamesAWrongTieRule) {
  const ProfilePtr away = OnnxWithTiesAway();
  const Report report = CheckOne("quantize", "onnx", ReferenceUnder(away));
  EXPECT_EQ(report.verdict(), Verdict::kFail);
  EXPECT_EQ(report.implementations[0].cases.failed, 0);
  ASSERT_EQ(report.counterexamples.size(), 1);
  const Counterexample& found = report.counterexamples.front();
  EXPECT_EQ(found.failure.implementations, std::vector<std::string>{"scripted"});
  EXPECT_EQ(found.input.inputs.at("x").size(), 1);
  EXPECT_THAT(found.diagnosis.at(1), HasSubstr("With rounding = away"));
}

TEST(Gate, ReportDoesNotDependOnTheNumberOfJobs) {
  const Answerer single = ReferenceUnder(BuiltinProfile("tflite-single"));
  const Report report = CheckOne("conv2d_transpose", "tflite", single, 1);
  EXPECT_EQ(report.verdict(), Verdict::kFail);
  EXPECT_EQ(reports::Json(report),
            reports::Json(CheckOne("conv2d_transpose", "tflite", single, 3)));
}

TEST(Gate, ErrorsAndExceptionsFail) {
  const Report report = CheckOne("dequantize", "onnx", [](const Case&, const Profile&) -> Reply {
    throw std::runtime_error("out of tiles");
  });
  EXPECT_EQ(report.verdict(), Verdict::kFail);
  EXPECT_EQ(report.failures.front().reason, "error: out of tiles");
}

TEST(Gate, DecliningEverythingIsNoPass) {
  Subject subject;
  subject.implementations.push_back(std::make_unique<Scripted>(
      [](const Case&, const Profile&) { return Reply::Unsupported("never"); }));
  const Report report = Check({.profile = BuiltinProfile("xnnpack-rndnu"), .cases = 5}, subject);
  EXPECT_EQ(report.verdict(), Verdict::kInconclusive);
  EXPECT_EQ(report.skips.at("declined: never"), 10);
}

TEST(Gate, AWaiverForOneRunDoesNotCoverAnother) {
  const CaseRecord record = ParseCase(
      R"({"op": "quantize", "attrs": {"dtype": "int8"}, "inputs": {"x": 5, "scale": 1}})");
  const Subject subject = {.waivers = {{.op = "quantize", .allowed = Waiver::Steps{1}}}};
  const auto outputs = [](int64_t y) {
    return Tensors{{"y", Tensor::OfInts(DType::kInt8, {}, {y})}};
  };
  const auto verdict = [&](int64_t first, int64_t second, int64_t third) {
    Reply reply = Reply::Outputs(outputs(first));
    reply.other_outputs = {outputs(second), outputs(third)};
    return JudgeTrial({*record.input, BuiltinProfile("onnx")}, {reply}, subject)
        .judgement()
        .verdict;
  };
  EXPECT_EQ(verdict(6, 4, 5), CaseVerdict::kPassed);
  EXPECT_EQ(verdict(6, 9, 4), CaseVerdict::kFailed);
  EXPECT_EQ(verdict(6, 4, 9), CaseVerdict::kFailed);
}

TEST(Gate, AStepBelowTheLargestFloatIsFinite) {
  const CaseRecord record = ParseCase(R"({"op": "fake_quant_min_max_grad",
      "inputs": {"min": -1, "max": 1, "x": 0, "gradients": 3.4028234663852886e38}})");
  const Subject subject = {
      .waivers = {{.op = "fake_quant_min_max_grad", .allowed = Waiver::Steps{1}}}};
  const auto verdict = [&](float got) {
    const ProfilePtr profile = BuiltinProfile("tensorflow");
    Tensors outputs = std::get<Expectation>(reference::Expect(*record.input, *profile)).Values();
    outputs.at(std::string(record.input->outputs().front().name)) = Tensor::Scalar(got);
    return JudgeTrial({*record.input, profile}, {Reply::Outputs(outputs)}, subject)
        .judgement()
        .verdict;
  };
  EXPECT_EQ(verdict(0x1.fffffcp127F), CaseVerdict::kPassed);
  EXPECT_EQ(verdict(0x1.fffffap127F), CaseVerdict::kFailed);
  EXPECT_EQ(verdict(0), CaseVerdict::kFailed);
}

Judgement JudgeRecorded(std::string_view json) {
  const CaseRecord record = ParseCase(json);
  const auto expected = reference::Expect(*record.input, *BuiltinProfile(record.profile));
  return Judge(std::get<Expectation>(expected), *record.outputs);
}

TEST(Judge, DefectMustHoldThroughoutOrNotAtAll) {
  const auto judge = [](const std::string& y) {
    return JudgeRecorded(R"({"op": "quantize", "profile": "torsh", "attrs": {"dtype": "uint8"},
        "inputs": {"x": [1, 200, 201], "scale": 1}, "outputs": {"y": )" +
                         y + "}}");
  };
  EXPECT_TRUE(judge("[1, 127, 127]").defect_seen);
  EXPECT_EQ(judge("[1, 127, 127]").verdict, CaseVerdict::kPassed);
  EXPECT_FALSE(judge("[1, 200, 201]").defect_seen);
  EXPECT_EQ(judge("[1, 200, 201]").elements.either, 2);
  EXPECT_EQ(judge("[1, 200, 201]").verdict, CaseVerdict::kPassed);
  EXPECT_EQ(judge("[1, 127, 201]").verdict, CaseVerdict::kFailed);
}

TEST(Judge, EnclosuresSignsOfZeroAndForms) {
  const auto judge = [](const std::string& outputs) {
    return JudgeRecorded(R"({"op": "fake_quant_min_max_grad", "profile": "tensorflow",
        "attrs": {"form": "vars"}, "inputs": {"x": [-9, -9, -9], "gradients": [16777216, 1, 1],
        "min": 0, "max": 1}, "outputs": {)" +
                         outputs + "}}")
        .verdict;
  };
  EXPECT_EQ(judge(R"("dx": [0, 0, 0], "dmin": 16777216, "dmax": 0)"), CaseVerdict::kPassed);
  EXPECT_EQ(judge(R"("dx": [0, 0, 0], "dmin": 16777220, "dmax": 0)"), CaseVerdict::kPassed);
  EXPECT_EQ(judge(R"("dx": [0, 0, 0], "dmin": 16777222, "dmax": 0)"), CaseVerdict::kFailed);
  EXPECT_EQ(judge(R"("dx": [0, 0, 0], "dmin": "nan", "dmax": 0)"), CaseVerdict::kFailed);
  EXPECT_EQ(judge(R"("dx": [0, "-0.0", 0], "dmin": 16777216, "dmax": 0)"), CaseVerdict::kFailed);
  EXPECT_EQ(judge(R"("dx": [0, 0, 0], "dmin": 16777216)"), CaseVerdict::kFailed);
}

TEST(Judge, WhollyUndefinedIsASkip) {
  const Judgement judgement = JudgeRecorded(R"({"op": "quantize", "profile": "tflite",
      "attrs": {"dtype": "int8"}, "inputs": {"x": ["nan"], "scale": 1}, "outputs": {"y": [5]}})");
  EXPECT_EQ(judgement.verdict, CaseVerdict::kSkipped);
  EXPECT_THAT(judgement.reason, HasSubstr("not NaN"));
}

}  // namespace
}  // namespace qverify
