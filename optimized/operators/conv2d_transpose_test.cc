// The transposed convolution against the reference, on every target and by every
// strategy, between guard pages. These
// layers are larger than generated cases are, so that they span many tiles, strips and bands.
#include <gtest/gtest.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <string>
#include <vector>

#include "optimized/implementation.h"
#include "properties/generators/dice.h"
#include "properties/judge/judge.h"
#include "reference/fast/accumulators.h"
#include "reference/reference.h"

namespace qverify::optimized {
namespace {

using Ints = std::vector<int64_t>;

// Hands out poisoned buffers, each touching an inaccessible page with its end or its start.
class GuardedMemory {
 public:
  explicit GuardedMemory(bool at_end) : at_end_(at_end) {}
  GuardedMemory(const GuardedMemory&) = delete;
  ~GuardedMemory() {
    for (const std::span<std::byte> mapping : mappings_) munmap(mapping.data(), mapping.size());
  }

  std::span<std::byte> Allocate(size_t bytes) {
    const auto page = static_cast<size_t>(sysconf(_SC_PAGESIZE));
    const size_t usable = (bytes / page + 1) * page;
    auto* const base = static_cast<std::byte*>(
        mmap(nullptr, usable + 2 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
    mappings_.emplace_back(base, usable + 2 * page);
    EXPECT_EQ(mprotect(base + page, usable, PROT_READ | PROT_WRITE), 0);
    std::memset(base + page, at_end_ ? 0xA5 : 0x5A, usable);
    return {base + page + (at_end_ ? usable - bytes : 0), bytes};
  }

 private:
  bool at_end_;
  std::vector<std::span<std::byte>> mappings_;
};

// One of the two runs has three threads.
void ExpectOutputs(const PreparedCall& call, const Expectation& expected) {
  static const std::shared_ptr<kernels::Threads> pool = *kernels::MakeThreadPool(3);
  for (const bool at_end : {true, false}) {
    GuardedMemory memory(at_end);
    const Buffers buffers = call.MakeBuffers([&](size_t size) { return memory.Allocate(size); },
                                             at_end ? nullptr : pool.get());
    ASSERT_TRUE(call.Run(buffers).ok());
    const Judgement judgement = Judge(expected, call.Outputs(buffers));
    ASSERT_EQ(judgement.verdict, CaseVerdict::kPassed)
        << call.strategy() << ": " << judgement.reason;
  }
}

// Every element must be defined, and most unclamped, so that agreement means something.
void ExpectAgreement(const CaseData& data, const Profile& profile) {
  const Case input(data);
  const auto expected = std::get<Expectation>(reference::Expect(input, profile));
  EXPECT_EQ(expected.undefined_because, "");
  EXPECT_LE(expected.clamped, expected.clampable / 4);

  for (const kernels::Target target : kernels::Target::Supported()) {
    const auto prepared = Prepare(input, profile, target);
    const auto* call = std::get_if<PreparedCall>(&prepared);
    ASSERT_NE(call, nullptr) << std::get<Reply>(prepared).message;
    SCOPED_TRACE(target.name());
    ExpectOutputs(*call, expected);
    for (size_t rank = 1; const auto other = call->OtherStrategy(rank); ++rank)
      ExpectOutputs(*other, expected);
  }
}

void ExpectAgreement(const CaseData& data, std::string_view profile) {
  SCOPED_TRACE(profile);
  ExpectAgreement(data, *BuiltinProfile(profile));
}

struct Layer {
  Ints input;   // N, H, W, C.
  Ints kernel;  // H, W, and the output channels of a group.
  Ints strides = {1, 1};
  Ints padding = {0, 0, 0, 0};
  Ints output_padding = {0, 0};
  Ints dilation = {1, 1};
  int64_t groups = 1;
  std::string data_layout = "NHWC";
  std::string out_layout = "NHWC";
  DType x = DType::kInt8;
  DType w = DType::kInt8;
  DType y = DType::kInt8;
};

class ConvAgainstReference : public ::testing::Test {
 protected:
  int64_t Draw(IntRange range) { return choices_.In(range); }

  Tensor Draw(DType dtype, const Shape& shape, IntRange range) {
    Ints values(ElementCount(shape));
    for (int64_t& value : values) value = Draw(range);
    return Tensor::OfInts(dtype, shape, values);
  }

  Tensor DrawZeroPoint(DType dtype, const Shape& shape) {
    const IntRange range = RangeOf(dtype);
    const int64_t margin = SpanOf(range) * 7 / 16;
    return Draw(DType::kInt32, shape, {range.min + margin, range.max - margin});
  }

  // Data and weights span their types, with a zero point and a scale for each channel.
  CaseData MakeCase(const Layer& layer) {
    const Ints& in = layer.input;
    const Shape x = layer.data_layout == "NHWC" ? in : Shape{in[0], in[3], in[1], in[2]};
    const Shape w = {layer.kernel[0], layer.kernel[1], layer.kernel[2], in[3]};
    const Shape channels = {layer.kernel[2] * layer.groups};
    const auto bias = std::min<int64_t>(std::llround(Deviation(layer) / 2), 1 << 30);
    CaseData data = {"conv2d_transpose",
                     {{"strides", layer.strides},
                      {"padding", layer.padding},
                      {"output_padding", layer.output_padding},
                      {"dilation", layer.dilation},
                      {"groups", layer.groups},
                      {"data_layout", layer.data_layout},
                      {"out_layout", layer.out_layout},
                      {"kernel_layout", std::string("HWOI")},
                      {"dtype", std::string(Name(layer.y))}},
                     {{"x", Draw(layer.x, x, RangeOf(layer.x))},
                      {"w", Draw(layer.w, w, RangeOf(layer.w))},
                      {"input_zero_point", DrawZeroPoint(layer.x, {})},
                      {"kernel_zero_point", DrawZeroPoint(layer.w, channels)},
                      {"bias", Draw(DType::kInt32, channels, {-bias, bias})}}};
    if (Bits(layer.y) < 32) AddScales(layer, data);
    return data;
  }

 private:
  static int64_t SpanOf(IntRange range) { return range.max - range.min; }

  // Of the sums that have the most taps. A uniform value has 1 / sqrt(12) of its span.
  static double Deviation(const Layer& layer) {
    int64_t terms = layer.input[3] / layer.groups;
    for (const size_t axis : {0, 1}) {
      terms *= (layer.kernel[axis] + layer.strides[axis] - 1) / layer.strides[axis];
    }
    const int64_t spans = SpanOf(RangeOf(layer.x)) * SpanOf(RangeOf(layer.w));
    return std::sqrt(static_cast<double>(terms)) * static_cast<double>(spans) / 12;
  }

  void AddScales(const Layer& layer, CaseData& data) {
    const double ratio = static_cast<double>(SpanOf(RangeOf(layer.y))) / 8 / Deviation(layer);
    const int64_t channels = layer.kernel[2] * layer.groups;
    std::vector<double> scales(static_cast<size_t>(channels));
    for (double& scale : scales) scale = ratio * static_cast<double>(Draw({1500, 3000})) / 1000;
    data.inputs["input_scale"] = Tensor::Scalar(0.02F);
    data.inputs["kernel_scale"] = Tensor::OfFloats(DType::kFloat32, {channels}, scales);
    data.inputs["output_scale"] = Tensor::Scalar(0.05F);
    data.inputs["output_zero_point"] = DrawZeroPoint(layer.y, {});
  }

  Dice choices_{/*seed=*/1, /*index=*/0};
};

// TFLite's padding, from an explicit output size.
void PadLikeTflite(bool same, const Ints& output, Layer& layer) {
  for (const size_t axis : {0, 1}) {
    const int64_t kernel = layer.kernel[axis];
    const int64_t stride = layer.strides[axis];
    const int64_t inputs = (output[axis] + stride - (same ? 1 : kernel)) / stride;
    ASSERT_EQ(inputs, layer.input[axis + 1]);
    const int64_t excess = (inputs - 1) * stride + kernel - output[axis];
    const int64_t begin = std::max<int64_t>(excess, 0) / 2;
    layer.padding[axis] = begin;
    layer.padding[axis + 2] = std::max<int64_t>(excess - begin, 0);
    layer.output_padding[axis] = std::max<int64_t>(begin - excess, 0);
  }
}

TEST_F(ConvAgainstReference, TheEighteenLayersOfTvmsTfliteTest) {
  struct Row {
    int64_t kernel;
    bool same;
    int64_t size_at_stride_1;
    int64_t size_at_stride_2;
  };
  for (const Row& row : {Row{3, false, 34, 65}, Row{3, true, 32, 64}, Row{2, false, 33, 64},
                         Row{2, true, 32, 64}, Row{1, false, 32, 63}, Row{1, true, 32, 63}}) {
    for (const Ints& strides : {Ints{1, 1}, Ints{2, 2}, Ints{2, 1}}) {
      const int64_t batch = strides[0] == 1 ? 4 : 1;
      const Ints output = {strides[0] == 1 ? row.size_at_stride_1 : row.size_at_stride_2,
                           strides[1] == 1 ? row.size_at_stride_1 : row.size_at_stride_2};
      Layer layer = {{batch, 32, 32, 16}, {row.kernel, row.kernel, 5}, strides};
      PadLikeTflite(row.same, output, layer);
      for (const DType dtype : {DType::kUInt8, DType::kInt8}) {
        SCOPED_TRACE(::testing::Message() << row.kernel << ShapeText(output) << Name(dtype));
        layer.x = layer.w = layer.y = dtype;
        CaseData data = MakeCase(layer);
        if (dtype == DType::kInt8) data.inputs.erase("kernel_zero_point");
        ASSERT_EQ(Case(data).outputs()[0].shape, (Shape{batch, output[0], output[1], 5}));
        ExpectAgreement(data, "tflite");
      }
    }
  }
}

TEST_F(ConvAgainstReference, LayersOfManyBandsInEveryLayout) {
  std::vector<Layer> layers = {
      {{1, 61, 47, 35}, {3, 4, 2}, {2, 3}, {1, 2, 0, 1}, {1, 2}},                    // By rows.
      {{1, 2, 3001, 19}, {2, 5, 1}, {1, 2}, {0, 3, 1, 0}},                           // By columns.
      {{37, 5, 4, 70}, {3, 3, 3}, {2, 2}, {1, 0, 1, 1}},                             // By images.
      {{1, 40, 300, 24}, {3, 3, 1}, {1, 1}, {30, 200, 35, 240}, {0, 0}, {33, 230}},  // With gaps.
      {{2, 13, 21, 37}, {4, 4, 1}, {2, 2}, {1, 1, 1, 1}, {0, 0}, {1, 1}, 37},        // Depthwise.
      {{1, 9, 11, 66}, {3, 2, 22}, {2, 2}, {0, 1, 0, 0}, {0, 0}, {1, 1}, 3},         // Grouped.
      {{1, 7, 9, 130}, {2, 2, 83}, {2, 2}},                                          // Wide.
  };
  for (Layer& layer : layers) {
    for (const bool channels_first : {false, true}) {
      SCOPED_TRACE(::testing::Message() << ShapeText(layer.input) << channels_first);
      layer.data_layout = layer.out_layout = channels_first ? "NCHW" : "NHWC";
      ExpectAgreement(MakeCase(layer), "tflite");
    }
  }
}

TEST_F(ConvAgainstReference, DepthwiseRowsThatAreShorterThanAWord) {
  for (const int64_t width : {1, 2, 3}) {
    ExpectAgreement(MakeCase({.input = {1, 5, width, 19}, .kernel = {3, 1, 1}, .groups = 19}),
                    "tflite");
  }
}

TEST_F(ConvAgainstReference, RandomLayersOfEveryType) {
  const std::vector<DType> types = {DType::kInt8,   DType::kUInt8, DType::kInt16,
                                    DType::kUInt16, DType::kInt4,  DType::kInt64};
  for (int trial = 0; trial < 150; ++trial) {
    SCOPED_TRACE(trial);
    Layer layer = {.groups = Draw({0, 1}) == 0 ? 1 : Draw({2, 20})};
    const int64_t most = layer.groups == 1 ? 40 : 3;
    layer.input = {Draw({1, 2}), Draw({4, 6}), Draw({4, 20}), layer.groups * Draw({1, most})};
    layer.kernel = {Draw({1, 3}), Draw({1, 5}), Draw({1, most})};
    layer.strides = {Draw({1, 3}), Draw({1, 3})};
    layer.dilation = {Draw({1, 2}), Draw({1, 3})};
    layer.padding = {Draw({0, 2}), Draw({0, 2}), Draw({0, 1}), Draw({0, 1})};
    layer.output_padding = {Draw({0, layer.strides[0] - 1}), Draw({0, layer.dilation[1] - 1})};
    layer.data_layout = Draw({0, 1}) == 0 ? "NHWC" : "NCHW";
    layer.out_layout = Draw({0, 1}) == 0 ? "NHWC" : "NCHW";
    layer.x = types[Draw({0, 4})];
    layer.w = types[Draw({0, 4})];
    layer.y = types[Draw({0, 5})];
    const bool fits_int32 = Bits(layer.x) + Bits(layer.w) <= 24;
    if (fits_int32 && Draw({0, 5}) == 0) layer.y = DType::kInt32;
    ExpectAgreement(MakeCase(layer), fits_int32 && trial % 4 != 0 ? "tosa-double" : "exact");
  }
}

TEST_F(ConvAgainstReference, EveryPipelineAndBiasType) {
  const Layer layer = {{1, 6, 9, 12}, {3, 3, 19}, {2, 2}};
  CaseData data = MakeCase(layer);
  data.inputs.erase("kernel_zero_point");
  for (const std::string_view profile : {"exact", "xnnpack", "xnnpack-rndnu", "tflite-single",
                                         "tvm", "tvm-tonearest", "pytorch", "pytorch-qnnpack"}) {
    ExpectAgreement(data, profile);
  }
  std::vector<double> bias(19);
  for (double& value : bias) value = static_cast<double>(Draw({-1000, 1000})) / 999;
  data.inputs["bias"] = Tensor::OfFloats(DType::kFloat32, {19}, bias);
  for (const std::string_view profile : {"exact", "pytorch", "pytorch-fbgemm", "pytorch-qnnpack"}) {
    ExpectAgreement(data, profile);
  }
}

TEST_F(ConvAgainstReference, FloatPipelinesRoundTiesByEachRule) {
  CaseData data = MakeCase({.input = {1, 6, 9, 2}, .kernel = {1, 1, 5}, .y = DType::kInt16});
  data.inputs["input_scale"] = data.inputs["kernel_scale"] = Tensor::Scalar(0.5F);
  data.inputs["output_scale"] = Tensor::Scalar(1.0F);
  for (const auto pipeline :
       {ConvArithmetic::Pipeline::kFusedFloatBias, ConvArithmetic::Pipeline::kDequantizedSum,
        ConvArithmetic::Pipeline::kScaledSum, ConvArithmetic::Pipeline::kFoldedSum}) {
    for (const Rounding rounding :
         {Rounding::kEven, Rounding::kAway, Rounding::kTruncate, Rounding::kUp}) {
      Choice choice = *BuiltinProfile("pytorch-fbgemm")->Choose(Case(data));
      std::get<ConvArithmetic>(choice.arithmetic).pipeline = pipeline;
      std::get<ConvArithmetic>(choice.arithmetic).requantize.rounding = rounding;
      ExpectAgreement(data, Profile{.name = "custom", .rules = {{data.op, {}, choice}}});
    }
  }
}

TEST_F(ConvAgainstReference, SumsBeyondInt32) {
  constexpr int64_t kChannels = 70001;  // 255 * 128 times this is beyond int32.
  for (const DType dtype : {DType::kInt8, DType::kInt16}) {
    CaseData data =
        MakeCase({.input = {1, 1, 2, kChannels}, .kernel = {1, 1, 2}, .y = DType::kInt64});
    const IntRange range = RangeOf(dtype);
    data.inputs["x"] = Draw(dtype, {1, 1, 2, kChannels}, {range.max - 1, range.max});
    data.inputs["w"] = Draw(dtype, {1, 1, 2, kChannels}, {range.min, range.min + 1});
    data.inputs["input_zero_point"] = Tensor::Scalar(static_cast<int32_t>(range.min));
    data.inputs["kernel_zero_point"] = Tensor::OfInts(DType::kInt32, {2}, {0, range.max});
    for (const int64_t sum :
         reference::Accumulators(std::get<TransposedConvOp>(Case(data).operation()))) {
      ASSERT_LT(sum, RangeOf(DType::kInt32).min);
    }
    ExpectAgreement(data, "tflite");

    data.attrs["dtype"] = std::string("int16");
    data.inputs["input_scale"] = data.inputs["kernel_scale"] = Tensor::Scalar(1.0F);
    data.inputs["output_scale"] = Tensor::Scalar(dtype == DType::kInt8 ? 3e5F : 3e10F);
    ExpectAgreement(data, "exact");
    // With this bias, the sum leaves int64 too.
    data.inputs["bias"] = Tensor::OfInts(DType::kInt64, {}, {RangeOf(DType::kInt64).min});
    data.inputs["output_scale"] = Tensor::Scalar(3e14F);
    ExpectAgreement(data, "exact");
  }
}

}  // namespace
}  // namespace qverify::optimized
