#include "bench/bench.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <map>
#include <set>

#include "bench/check.h"
#include "bench/operators/conv2d_transpose/plain_conv.h"
#include "bench/suite.h"
#include "core/input_error.h"
#include "core/operator.h"
#include "core/support/timing.h"
#include "optimized/implementation.h"
#include "reference/reference.h"

namespace qverify::bench::internal {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Key;
using ::testing::ThrowsMessage;
using Status = Benchmark::Status;

Workload Named(std::string_view name) { return *std::ranges::find(Suite(), name, &Workload::name); }

Expectation Expected(const Case& input, std::string_view profile) {
  return std::get<Expectation>(reference::Expect(input, *BuiltinProfile(profile)));
}

Tensor WithBitFlipped(const Tensor& tensor, size_t byte) {
  std::vector<std::byte> bytes(tensor.bytes().begin(), tensor.bytes().end());
  bytes[byte] ^= std::byte{1};
  return {tensor.dtype(), tensor.shape(), bytes};
}

TEST(Suite, CountsOnlyTheProductsThatLandInsideTheOutput) {
  EXPECT_EQ(Named("unet_deep").work, int64_t{56} * 56 * 512 * 1024);
  EXPECT_EQ(Named("dcgan").work, 14 * 14 * 512 * 256);
  EXPECT_EQ(Named("depthwise").work, 254 * 254 * 64);
  EXPECT_EQ(Named("seed_same").work, 95 * 95 * 16 * 5);
  EXPECT_EQ(Case(Named("enet").timed()).outputs()[0].shape, (Shape{1, 256, 256, 16}));
  EXPECT_EQ(Case(Named("fsrcnn").timed()).outputs()[0].shape, (Shape{1, 255, 255, 1}));
  EXPECT_EQ(Named("quantize_16m").work, 1 << 24);
}

TEST(PlainConv, EqualsTheReferenceOnLayersThatAreSeldomClamped) {
  for (const std::string_view name : {"dcgan", "fsrcnn", "depthwise", "seed_valid", "seed_same"}) {
    const Case input = Case(Named(name).timed());
    PlainConv plain(std::get<TransposedConvOp>(input.operation()));
    plain.Run();
    const Expectation expected = Expected(input, "tflite");
    EXPECT_TRUE(
        std::ranges::equal(expected.outputs[0].value.bytes(), std::as_bytes(plain.output())))
        << name;
    EXPECT_LT(expected.clamped, expected.clampable / 20) << name;
    EXPECT_EQ(BuiltinProfile("tflite")->Choose(input)->arithmetic,
              Arithmetic(PlainConv::kArithmetic));
  }
}

TEST(CheckOutputs, CatchesOneWrongBitInAnyPeriodAndInASum) {
  Workload workload = Named("fake_quant_min_max_grad_vars_16m");
  workload.repeats.count = 2;
  workload.timed = [&] {
    CaseData data = workload.checked();
    for (const char* name : {"x", "gradients"})
      data.inputs[name] = WithRows(data.inputs[name], 0, 512);
    return data;
  };
  const Profile& profile = *BuiltinProfile("tensorflow");
  const Tensors right = Expected(Case(workload.timed()), "tensorflow").Values();
  EXPECT_EQ(CheckOutputs(workload, profile, right).verdict, CaseVerdict::kPassed);

  const auto verdict_with = [&](const std::string& name, const Tensor& output) {
    Tensors outputs = right;
    outputs[name] = output;
    return CheckOutputs(workload, profile, outputs).verdict;
  };
  const Tensor& dx = right.at("dx");
  const size_t period = dx.bytes().size() / 2;
  EXPECT_EQ(verdict_with("dx", WithBitFlipped(dx, 2 * period - 4)), CaseVerdict::kFailed);
  EXPECT_EQ(verdict_with("dx", WithBitFlipped(WithBitFlipped(dx, 0), period)),
            CaseVerdict::kFailed);
  EXPECT_EQ(verdict_with("dmax", WithBitFlipped(right.at("dmax"), 0)), CaseVerdict::kFailed);
}

TEST(CheckOutputs, CatchesOneWrongBitInAnyRowOfALayer) {
  const Workload workload = Named("seed_same");
  ASSERT_GT(workload.repeats.count, 2);
  const Profile& profile = *BuiltinProfile("tflite");
  const Tensor right = Expected(Case(workload.timed()), "tflite").Values().at("y");
  EXPECT_EQ(CheckOutputs(workload, profile, {{"y", right}}).verdict, CaseVerdict::kPassed);
  const size_t row = right.size() / 64;
  for (size_t byte = 3; byte < right.size(); byte += row) {
    const Tensors outputs = {{"y", WithBitFlipped(right, byte)}};
    EXPECT_EQ(CheckOutputs(workload, profile, outputs).verdict, CaseVerdict::kFailed) << byte / row;
  }
}

// Takes 5 microseconds for a call, of which its interpreter takes 1. It has one operator, and gives
// codes of 0, or floats that are NaN.
class SlowPeer final : public Peer {
 public:
  explicit SlowPeer(const char* op) : op_(op) {}

  std::string name() const override { return "slow"; }
  bool is_interpreted() const override { return true; }
  Prepared Prepare(const Case& input, std::string_view slot) override {
    if (input.op().name != op_) throw InputError("only " + op_);
    const double seconds = slot == "token" ? 1e-6 : 5e-6;
    const OutputSpec& y = input.outputs().front();
    return {
        [=](int64_t calls) { return seconds * static_cast<double>(calls); }, "",
        IsFloat(y.dtype)
            ? Tensor::OfFloats(y.dtype, y.shape, std::vector<double>(ElementCount(y.shape), NAN))
            : Tensor::OfInts(y.dtype, y.shape, std::vector<int64_t>(ElementCount(y.shape)))};
  }
  Prepared PrepareModel(const std::string& /*path*/, const Tensors& /*inputs*/,
                        const OutputSpec& /*output*/, size_t /*threads*/) override {
    throw InputError("only " + op_);
  }

 private:
  std::string op_;
};

TEST(RunBenchmarks, TakesAPeersOverheadOffAndShowsHowItsOutputsDiffer) {
  SlowPeer slow("quantize");
  const std::vector<Benchmark> results =
      RunBenchmarks({.filter = "quantize_16k", .seconds = 0, .peers = {&slow}});
  ASSERT_EQ(results.size(), 2);
  const Benchmark::Peer& peer = results[0].peers.at("slow");
  EXPECT_DOUBLE_EQ(peer.rate, 16384 / 4e-6);
  EXPECT_GT(peer.difference->share, 0.9);
  EXPECT_EQ(peer.difference->largest, 128);
  EXPECT_TRUE(peer.is_wrong);
  EXPECT_TRUE(results[0].ratio());
  EXPECT_FALSE(results[0].right_ratio());
  EXPECT_EQ(results[0].limit->name, "memory");
  EXPECT_EQ(results[1].declined.at("slow"), "only quantize");
  EXPECT_FALSE(results[1].ratio());
}

TEST(RunBenchmarks, APeerThatGivesNanIsWrong) {
  SlowPeer peer("dequantize");
  const std::vector<Benchmark> results =
      RunBenchmarks({.filter = "dequantize_16k", .seconds = 0, .peers = {&peer}});
  EXPECT_TRUE(results.at(0).peers.at("slow").is_wrong);
}

TEST(RunBenchmarks, RandomLayersPassTheirChecksOnTwoThreads) {
  const std::vector<Benchmark> results =
      RunBenchmarks({.seconds = 0, .threads = 2, .random_layers = 4, .seed = 1});
  ASSERT_EQ(results.size(), 4);
  for (const Benchmark& result : results) {
    ASSERT_EQ(result.status, Status::kTimed) << result.shape << ": " << result.message;
    EXPECT_EQ(result.threaded->threads, 2);
  }
}

TEST(TimeInterleaved, AlternatesAndReportsTheSecondsOfOneCall) {
  int slow_calls = 0;
  std::string turns;
  const auto fast = [&](int64_t calls) {
    if (!turns.ends_with('f')) turns += 'f';
    return static_cast<double>(calls) * 0x1p-16;
  };
  const auto slow = [&](int64_t /*calls*/) {
    turns += 's';
    return ++slow_calls == 2 ? 0.125 : 0.25;
  };
  const std::vector<Timing> timings = TimeInterleaved({fast, slow}, 0.5);
  EXPECT_EQ(turns, "fsfsfsf");
  EXPECT_EQ(timings[0].fastest, 0x1p-16);
  EXPECT_EQ(timings[1].fastest, 0.125);
  EXPECT_EQ(timings[1].median, 0.25);
}

TEST(RunBenchmarks, QuickRunTimesEachVectorizedOperatorOnce) {
  std::multiset<std::string> ops = {"choose_qparams"};
  for (const Benchmark& result : RunBenchmarks({.seconds = 0, .quick = true})) {
    EXPECT_EQ(result.status, Status::kTimed) << result.name << ": " << result.message;
    EXPECT_GT(result.rate, 0);
    EXPECT_TRUE(result.peers.empty());
    EXPECT_EQ(result.dot_product.has_value(), OperatorNamed(result.op).Has(Role::kWeights));
    ops.insert(result.op);
  }
  const Supports offered = *optimized::MakeImplementations("").front()->supports();
  for (const Operator& op : AllOperators())
    EXPECT_EQ(ops.count(std::string(op.name)), offered.count(op.name)) << op.name;
}

TEST(RunBenchmarks, EveryCachedKernelPassesItsCheck) {
  const std::vector<Benchmark> results = RunBenchmarks({.filter = "_16k", .seconds = 0});
  EXPECT_EQ(results.size(), 23);
  for (const Benchmark& result : results) {
    EXPECT_EQ(result.status, Status::kTimed) << result.name << ": " << result.message;
  }
}

TEST(RunBenchmarks, ComparesALayerWithThePlainLoopUnderAnyProfile) {
  std::vector<std::string> announced;
  const std::vector<Benchmark> results =
      RunBenchmarks({.profile = BuiltinProfile("xnnpack"), .filter = "seed_", .seconds = 0},
                    [&](size_t, size_t, std::string_view name) { announced.emplace_back(name); });
  EXPECT_THAT(announced, ElementsAre("seed_valid", "seed_same"));
  for (const Benchmark& result : results) {
    EXPECT_EQ(result.profile, "xnnpack");
    ASSERT_THAT(result.peers, ElementsAre(Key("plain loop"))) << result.message;
    EXPECT_NEAR(*result.ratio() * result.peers.at("plain loop").rate / result.rate, 1, 1e-9);
  }
}

TEST(RunBenchmarks, SkipsWhatTheProfileLacks) {
  const std::vector<Benchmark> results =
      RunBenchmarks({.ops = {"quantize"}, .profile = BuiltinProfile("tensorflow"), .quick = true});
  ASSERT_EQ(results.size(), 1);
  EXPECT_EQ(results[0].status, Status::kSkipped);
  EXPECT_FALSE(results[0].message.empty());
}

TEST(RunBenchmarks, RefusesUnknownNames) {
  EXPECT_THAT([] { RunBenchmarks({.ops = {"conv"}}); },
              ThrowsMessage<InputError>(HasSubstr("conv2d_transpose")));
  EXPECT_THAT([] { RunBenchmarks({.target = "z80"}); },
              ThrowsMessage<InputError>(HasSubstr("unknown target 'z80'")));
  EXPECT_THAT([] { RunBenchmarks({.filter = "alexnet"}); },
              ThrowsMessage<InputError>(HasSubstr("unet_deep")));
}

}  // namespace
}  // namespace qverify::bench::internal
