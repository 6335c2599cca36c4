// The kernel through its own interface. optimized/operators/conv2d_transpose_test.cc compares it
// with the reference.
#include "optimized/kernels/conv2d_transpose.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <array>
#include <cstdlib>
#include <functional>
#include <limits>
#include <new>
#include <string>
#include <vector>

namespace {

size_t allocations = 0;
}  // namespace

void* operator new(size_t bytes) {
  ++allocations;
  if (void* memory = std::malloc(bytes)) return memory;
  throw std::bad_alloc();
}

void* operator new(size_t bytes, const std::nothrow_t&) noexcept { return operator new(bytes); }
void operator delete(void* memory) noexcept { std::free(memory); }
void operator delete(void* memory, size_t) noexcept { std::free(memory); }

namespace qverify::kernels {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using Code = Status::Code;

constexpr int64_t kLargest = std::numeric_limits<int32_t>::max();
constexpr std::array<int8_t, 3> kTaps = {1, 10, 100};
constexpr std::array<int8_t, 2> kRow = {2, 3};
constexpr std::array<float, 1> kOneHalf = {0.5F};
constexpr std::array<float, 2> kTwoFloats = {1, 1};
constexpr std::array<int32_t, 1> kMinusOne = {-1};
constexpr std::array<int32_t, 2> kTwoInts = {1, 1};

// One row of two pixels, three taps and a stride of 2.
ConvParams RowParams() {
  return {.geometry = {.width = {.input = 2, .kernel = 3, .stride = 2}}, .weights = ViewOf(kTaps)};
}

ConvParams RescaledRowParams() {
  ConvParams params = RowParams();
  params.output_dtype = DType::kInt8;
  params.rescaling = ConvScales{.kernel = kOneHalf};
  return params;
}

template <class Output>
std::vector<Output> RunOnRow(const ConvParams& params, Target target) {
  const Result<Conv2dTranspose> layer = Conv2dTranspose::Prepare(params, target);
  EXPECT_TRUE(layer.ok()) << layer.status().message();
  if (!layer.ok()) return {};
  EXPECT_LT(layer->scratch_bytes(), 64 << 10);
  std::vector<Output> y(static_cast<size_t>(params.geometry.width.output()));
  std::vector<std::byte> scratch(layer->scratch_bytes());
  EXPECT_TRUE(layer->Run(ViewOf(kRow), MutableViewOf(y), scratch).ok());
  return y;
}

TEST(Conv2dTranspose, ScattersEachInputOverItsTaps) {
  for (const Target target : Target::Supported()) {
    EXPECT_THAT(RunOnRow<int32_t>(RowParams(), target), ElementsAre(2, 20, 203, 30, 300));
    EXPECT_THAT(RunOnRow<int8_t>(RescaledRowParams(), target), ElementsAre(1, 10, 102, 15, 127));
  }
}

TEST(Conv2dTranspose, KnowsWhichX86TargetsHaveADotProduct) {
  for (const char* name : {"avx3_dl", "avx3", "avx2", "sse2"}) {
    const std::optional<Target> target = Target::Named(name);
    if (!target) continue;
    EXPECT_EQ(Conv2dTranspose::HasDotProduct(*target), target->name() == "avx3_dl") << name;
  }
}

TEST(Conv2dTranspose, HugeStridesAndDilationsCostNothingIfTheOutputIsSmall) {
  ConvParams strided = RowParams();
  strided.geometry.width = {2, 3, kLargest, 1, kLargest - 1, 1};
  ConvParams dilated = RowParams();
  dilated.geometry.width = {2, 3, 1, kLargest, kLargest - 1, kLargest};
  for (const Target target : Target::Supported()) {
    EXPECT_THAT(RunOnRow<int32_t>(strided, target), ElementsAre(0, 3, 30));
    EXPECT_THAT(RunOnRow<int32_t>(dilated, target), ElementsAre(0, 20, 30));
  }
}

TEST(Conv2dTranspose, ScratchDoesNotGrowWithTheImage) {
  const std::vector<int8_t> weights(64 * 3 * 3 * 64, 1);
  for (const ImageLayout layout : {ImageLayout::kNhwc, ImageLayout::kNchw}) {
    for (const int64_t dilation : {1, 1001}) {
      const ConvAxis axis = {.input = 10000, .kernel = 3, .stride = 2, .dilation = dilation};
      const Result<Conv2dTranspose> layer =
          Conv2dTranspose::Prepare({.geometry = {8, 64, 64, 1, axis, axis},
                                    .weights = ViewOf(weights),
                                    .output_layout = layout});
      ASSERT_TRUE(layer.ok()) << layer.status().message();
      EXPECT_LT(layer->scratch_bytes(), 320 << 10);
    }
  }
}

TEST(Conv2dTranspose, RunAllocatesNothing) {
  const std::vector<int8_t> weights(20 * 3 * 3 * 20, 1);
  const ConvAxis axis = {.input = 40, .kernel = 3, .stride = 2};
  ConvParams fast = RescaledRowParams();
  fast.geometry = {2, 20, 20, 1, axis, axis};
  fast.weights = ViewOf(weights);
  ConvParams general = fast;
  general.input_dtype = DType::kInt16;
  general.input_layout = general.output_layout = ImageLayout::kNchw;
  general.arithmetic.requantize.rounding = Rounding::kEven;

  for (const ConvParams& params : {fast, general}) {
    const size_t before_prepare = allocations;
    const Result<Conv2dTranspose> layer = Conv2dTranspose::Prepare(params);
    ASSERT_GT(allocations, before_prepare) << "allocations are not being counted";
    const std::vector<std::byte> x(2 * 40 * 40 * 20 * Bytes(params.input_dtype));
    std::vector<int8_t> y(2 * 81 * 81 * 20);
    std::vector<std::byte> scratch(layer->scratch_bytes());

    const size_t before_run = allocations;
    const Status status = layer->Run({params.input_dtype, x}, MutableViewOf(y), scratch);
    EXPECT_EQ(allocations, before_run);
    EXPECT_TRUE(status.ok());
  }
}

TEST(Conv2dTranspose, RunRefusesBuffersThatDoNotFit) {
  const Result<Conv2dTranspose> layer = Conv2dTranspose::Prepare(RowParams());
  std::vector<std::byte> scratch(layer->scratch_bytes());
  std::array<int32_t, 5> y{};
  std::array<int32_t, 4> short_y{};
  const std::array<uint8_t, 2> unsigned_x{};
  const auto message = [&](ConstView x, MutableView out, std::span<std::byte> memory) {
    return std::string(layer->Run(x, out, memory).message());
  };
  EXPECT_THAT(message(ViewOf(kTaps), MutableViewOf(y), scratch), HasSubstr("x does not"));
  EXPECT_THAT(message(ViewOf(unsigned_x), MutableViewOf(y), scratch), HasSubstr("x does not"));
  EXPECT_THAT(message(ViewOf(kRow), MutableViewOf(short_y), scratch), HasSubstr("y does not"));
  EXPECT_THAT(message(ViewOf(kRow), MutableViewOf(y), std::span(scratch).subspan(1)),
              HasSubstr("scratch"));
}

struct Refusal {
  std::string message;
  std::function<void(ConvParams&)> spoil;
};

void ExpectRefusals(Code code, const std::vector<Refusal>& refusals) {
  for (const Refusal& refusal : refusals) {
    ConvParams params = RescaledRowParams();
    refusal.spoil(params);
    const Status status = Conv2dTranspose::Prepare(params).status();
    EXPECT_EQ(status.code(), code) << refusal.message;
    EXPECT_THAT(std::string(status.message()), HasSubstr(refusal.message));
  }
}

TEST(Conv2dTranspose, PrepareRefusesABadGeometry) {
  ExpectRefusals(Code::kInvalid,
                 {{"batch", [](ConvParams& p) { p.geometry.batch = 0; }},
                  {"divide", [](ConvParams& p) { p.geometry.groups = 2; }},
                  {"strides", [](ConvParams& p) { p.geometry.height.stride = 0; }},
                  {"dilations", [](ConvParams& p) { p.geometry.width.dilation = kLargest + 1; }},
                  {"padding must", [](ConvParams& p) { p.geometry.width.pad_end = -1; }},
                  {"output_padding", [](ConvParams& p) { p.geometry.width.output_padding = 2; }},
                  {"no output", [](ConvParams& p) { p.geometry.width.pad_begin = 5; }},
                  {"2^40", [](ConvParams& p) { p.geometry.height = {kLargest, 1, kLargest}; }},
                  {"2^30", [](ConvParams& p) { p.geometry.height.kernel = kLargest; }}});
}

TEST(Conv2dTranspose, PrepareRefusesBadOperands) {
  static constexpr std::array<int32_t, 1> kBeyondInt8 = {128};
  static constexpr std::array<float, 1> kInfinity = {std::numeric_limits<float>::infinity()};
  ExpectRefusals(
      Code::kInvalid,
      {{"16 bits", [](ConvParams& p) { p.input_dtype = DType::kInt32; }},
       {"16 bits", [](ConvParams& p) { p.weights.dtype = DType::kFloat16; }},
       {"number of weights", [](ConvParams& p) { p.weights = ViewOf(kRow); }},
       {"IOHW", [](ConvParams& p) { p.kernel_layout = "OHW"; }},
       {"within its type", [](ConvParams& p) { p.input_zero_point = 128; }},
       {"within its type", [](ConvParams& p) { p.kernel_zero_point = kBeyondInt8; }},
       {"within its type", [](ConvParams& p) { p.output_zero_point = -129; }},
       {"one zero point", [](ConvParams& p) { p.kernel_zero_point = kTwoInts; }},
       {"bias must be int32", [](ConvParams& p) { p.bias = ViewOf(kRow); }},
       {"bias needs", [](ConvParams& p) { p.bias = ViewOf(kTwoInts); }},
       {"bias must be finite", [](ConvParams& p) { p.bias = ViewOf(kInfinity); }},
       {"integer type", [](ConvParams& p) { p.output_dtype = DType::kFloat32; }},
       {"output range", [](ConvParams& p) { p.output_range = IntRange{1, 0}; }},
       {"output range", [](ConvParams& p) { p.output_range = IntRange{0, 128}; }},
       {"needs a rescaling", [](ConvParams& p) { p.rescaling = {}; }},
       {"no rescaling", [](ConvParams& p) { p.output_dtype = DType::kInt32; }},
       {"one scale", [](ConvParams& p) { p.rescaling = ConvScales{.kernel = kTwoFloats}; }},
       {"scale must be", [](ConvParams& p) { p.rescaling = ConvScales{.kernel = kInfinity}; }},
       {"one entry", [](ConvParams& p) { p.rescaling = ConvMultipliers{kBeyondInt8, {}}; }},
       {"negative", [](ConvParams& p) { p.rescaling = ConvMultipliers{kMinusOne, kMinusOne}; }},
       {"needs product",
        [](ConvParams& p) { p.arithmetic.pipeline = ConvArithmetic::Pipeline::kFusedFloatBias; }}});
}

TEST(Conv2dTranspose, PrepareDeclinesWhatItDoesNotOffer) {
  using Pipeline = ConvArithmetic::Pipeline;
  const auto raw_with_float_bias = [](ConvParams& p) {
    p = RowParams();
    p.bias = ViewOf(kOneHalf);
  };
  const auto float_pipeline_without_scales = [](ConvParams& p) {
    p.arithmetic.pipeline = Pipeline::kDequantizedSum;
    p.rescaling = ConvMultipliers{kMinusOne, kMinusOne};
  };
  ExpectRefusals(
      Code::kUnsupported,
      {{"float-emulated", [](ConvParams& p) { p.arithmetic.pipeline = Pipeline::kFloat; }},
       {"integer pipeline", [](ConvParams& p) { p.bias = ViewOf(kOneHalf); }},
       {"not finite", [](ConvParams& p) { p.rescaling = ConvScales{1, kOneHalf, 0}; }},
       {"raw sums", raw_with_float_bias},
       {"takes scales", float_pipeline_without_scales}});
}

}  // namespace
}  // namespace qverify::kernels
