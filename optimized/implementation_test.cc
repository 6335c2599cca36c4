#include "optimized/implementation.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <set>

#include "core/input_error.h"
#include "optimized/internal/checked_run.h"
#include "optimized/internal/fenced_memory.h"

namespace qverify::optimized {
namespace {

using kernels::Status;
using kernels::Target;
using testing::HasSubstr;

Case QuantizeCase(double x) {
  return Case({"quantize",
               {{"dtype", "uint8"}},
               {{"x", Tensor::OfFloats(DType::kFloat32, {1}, {x})},
                {"scale", Tensor::Scalar(1.0F)},
                {"zero_point", Tensor::Scalar(128)}}});
}

Reply Answer(const Case& input, std::string_view profile) {
  return MakeImplementations("").front()->Run(input, *BuiltinProfile(profile));
}

TEST(MakeImplementations, NamesThemAsTheCommandLineDoes) {
  const std::string best = Target::Best().name();
  EXPECT_EQ(MakeImplementations("").at(0)->name(), "highway");
  EXPECT_EQ(MakeImplementations(best).at(0)->name(), "highway:" + best);
  EXPECT_EQ(MakeImplementations("all").size(), Target::Supported().size());
  EXPECT_THAT([] { MakeImplementations("avx9"); },
              testing::ThrowsMessage<InputError>(HasSubstr(best)));
}

TEST(Implementation, FollowsTheProfile) {
  EXPECT_EQ(Answer(QuantizeCase(2.5), "onnx").outputs.at("y").IntAt(0), 130);
  EXPECT_EQ(Answer(QuantizeCase(2.5), "tflite").outputs.at("y").IntAt(0), 131);
}

TEST(Implementation, CorrectsADefect) {
  // PyTorch itself wraps around to 0.
  EXPECT_EQ(Answer(QuantizeCase(3e9), "pytorch").outputs.at("y").IntAt(0), 255);
}

TEST(Implementation, FollowsAVectorBodyAndItsTail) {
  CaseData data = QuantizeCase(0).data();
  data.inputs["x"] = Tensor::OfFloats(DType::kFloat32, {9}, std::vector<double>(9, 2.5));
  EXPECT_THAT(Answer(Case(data), "tflite-optimized").outputs.at("y").Ints(),
              testing::ElementsAre(130, 130, 130, 130, 130, 130, 130, 130, 131));
}

TEST(Implementation, DeclinesWhereTheProfileHasNoRule) {
  EXPECT_THAT(Answer(QuantizeCase(1), "tensorflow").message, HasSubstr("no rule"));
}

TEST(PreparedCall, RunsRepeatedlyOnItsOwnBuffers) {
  auto prepared = Prepare(QuantizeCase(7), *BuiltinProfile("exact"), Target::Best());
  PreparedCall call = std::get<PreparedCall>(std::move(prepared));
  for (int run = 0; run < 2; ++run) {
    ASSERT_TRUE(call.Run().ok());
    EXPECT_EQ(call.Outputs().at("y").IntAt(0), 135);
  }
  EXPECT_EQ(call.Run(Buffers{}).code(), Status::Code::kInvalid);
}

// The reply for a kernel that does `action` to its input and to its three outputs.
Reply RunFaulty(DType output, const std::function<void(std::byte* x, std::byte* y)>& action) {
  const auto run = [&](const Buffers& buffers) {
    action(const_cast<std::byte*>(buffers.inputs[0].bytes.data()), buffers.outputs[0].bytes.data());
    return Status();
  };
  return internal::CheckedRun(PreparedCall({{Tensor::Scalar(1)}, run}, {{"y", output, {3}}}));
}

TEST(CheckedRun, CatchesStrayWrites) {
  constexpr std::byte kZero{};
  const auto writing = [](int index) {
    return RunFaulty(DType::kInt8, [=](std::byte*, std::byte* y) { y[index] = kZero; });
  };
  EXPECT_EQ(writing(2).kind, Reply::Kind::kOutputs);
  EXPECT_THAT(writing(3).message, HasSubstr("outside its buffers"));
  EXPECT_THAT(writing(-1).message, HasSubstr("outside its buffers"));
  EXPECT_THAT(RunFaulty(DType::kInt8, [](std::byte* x, std::byte*) { *x = kZero; }).message,
              HasSubstr("changed an input"));
}

TEST(CheckedRun, PoisonsWhatIsNotWritten) {
  const auto nothing = [](std::byte*, std::byte*) {};
  EXPECT_THAT(RunFaulty(DType::kInt8, nothing).outputs.at("y").Ints(),
              testing::Each(testing::Ge(64)));
  EXPECT_EQ(RunFaulty(DType::kInt4, nothing).kind, Reply::Kind::kError);
}

TEST(FencedMemory, ReachesEveryAlignmentRepeatably) {
  const auto alignment = [](uint64_t seed) {
    internal::FencedMemory memory(seed);
    return reinterpret_cast<uintptr_t>(memory.Allocate(seed).data()) % 64;
  };
  std::set<uintptr_t> seen;
  for (uint64_t seed = 0; seed < 256; ++seed) {
    seen.insert(alignment(seed));
    EXPECT_EQ(alignment(seed), alignment(seed));
  }
  EXPECT_EQ(seen.size(), 64);
}

}  // namespace
}  // namespace qverify::optimized
