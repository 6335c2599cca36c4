// The elementwise kernels, on 16 K elements (in the cache) and on 16 M (in memory).
#include <array>
#include <utility>

#include "bench/suite.h"
#include "properties/generators/noise.h"

namespace qverify::bench::internal {
namespace {

constexpr int64_t kRows = 256;
constexpr int64_t kChannels = 64;
constexpr int64_t kLargeRepeats = 1024;

const Shape kData = {kRows, kChannels};
const Attrs kToInt8 = {{"dtype", std::string("int8")}};
const Attrs kInt8Levels = {{"qmin", int64_t{-128}}, {"qmax", int64_t{127}}};

CaseData Quantize(Noise& noise) {
  return {"quantize",
          kToInt8,
          {{"x", noise.Floats(kData, -4.2, 4.2)},
           {"scale", Tensor::Scalar(0.031F)},
           {"zero_point", Tensor::Scalar(-3)}}};
}

CaseData QuantizeChannels(Noise& noise) {
  CaseData data = Quantize(noise);
  data.attrs["axis"] = int64_t{1};
  data.inputs["scale"] = noise.Floats({kChannels}, 0.03, 0.06);
  data.inputs["zero_point"] = noise.Ints(DType::kInt32, {kChannels}, {-8, 8});
  return data;
}

CaseData Dequantize(Noise& noise) {
  return {"dequantize",
          {},
          {{"x", noise.Ints(DType::kInt8, kData, {-128, 127})},
           {"scale", Tensor::Scalar(0.031F)},
           {"zero_point", Tensor::Scalar(-3)}}};
}

CaseData QuantizeInt16(Noise& noise) {
  CaseData data = Quantize(noise);
  data.attrs["dtype"] = std::string("int16");
  data.inputs["scale"] = Tensor::Scalar(0.000121F);
  return data;
}

// Blocks of 32 along each row, as in the weights of a language model.
CaseData InInt4Blocks(CaseData data, Noise& noise) {
  constexpr int64_t kBlock = 32;
  const Shape blocks = {kRows, kChannels / kBlock};
  data.attrs["axis"] = int64_t{1};
  data.attrs["block_size"] = kBlock;
  data.inputs["scale"] = noise.Floats(blocks, 0.5, 0.7);
  data.inputs["zero_point"] = noise.Ints(DType::kInt32, blocks, {-1, 1});
  return data;
}

CaseData QuantizeInt4Blocks(Noise& noise) {
  CaseData data = Quantize(noise);
  data.attrs["dtype"] = std::string("int4");
  return InInt4Blocks(std::move(data), noise);
}

CaseData DequantizeInt4Blocks(Noise& noise) {
  return InInt4Blocks({"dequantize", {}, {{"x", noise.Ints(DType::kInt4, kData, {-8, 7})}}}, noise);
}

CaseData RequantizeInt32(Noise& noise) {
  return {"requantize",
          kToInt8,
          {{"x", noise.Ints(DType::kInt32, kData, {-100000, 100000})},
           {"input_scale", Tensor::Scalar(0.000062F)},
           {"output_scale", Tensor::Scalar(0.05F)},
           {"output_zero_point", Tensor::Scalar(-3)}}};
}

CaseData RequantizeInt8(Noise& noise) {
  return {"requantize",
          kToInt8,
          {{"x", noise.Ints(DType::kInt8, kData, {-128, 127})},
           {"input_scale", Tensor::Scalar(0.031F)},
           {"input_zero_point", Tensor::Scalar(7)},
           {"output_scale", Tensor::Scalar(0.05F)},
           {"output_zero_point", Tensor::Scalar(-3)}}};
}

CaseData MinMax(Noise& noise) {
  return {"fake_quant_min_max",
          {},
          {{"x", noise.Floats(kData, -6.5, 6.5)},
           {"min", Tensor::Scalar(-6.0F)},
           {"max", Tensor::Scalar(6.0F)}}};
}

CaseData FakeQuant(Noise& noise) {
  CaseData data = Quantize(noise);
  return {"fake_quant", kInt8Levels, std::move(data.inputs)};
}

CaseData WithGradients(CaseData forward, Tensor gradients) {
  forward.op += "_grad";
  forward.inputs["gradients"] = std::move(gradients);
  return forward;
}

CaseData MinMaxGrad(Noise& noise) {
  CaseData forward = MinMax(noise);
  return WithGradients(std::move(forward), noise.Floats(kData, -1, 1));
}

CaseData FakeQuantGrad(Noise& noise) {
  CaseData forward = FakeQuant(noise);
  return WithGradients(std::move(forward), noise.Floats(kData, -1, 1));
}

// The two that follow have sums. Their terms are few, small and multiples of one power of two, so
// that even 16 M of them have a single float32 sum, in any order.

CaseData MinMaxGradVars(Noise& noise) {
  CaseData forward = MinMax(noise);
  forward.attrs["form"] = std::string("vars");
  const auto gradient = [&] { return static_cast<double>(noise.Int({-4, 4})); };
  return WithGradients(std::move(forward), Noise::Floats(kData, gradient));
}

CaseData FakeQuantGradLearnable(Noise& noise) {
  const auto quarter_step = [&] { return static_cast<double>(noise.Int({-508, 528})) / 128; };
  const auto gradient = [&] {
    return noise.Int({0, 7}) == 0 ? static_cast<double>(noise.Int({-1, 1})) : 0.0;
  };
  CaseData forward = {"fake_quant",
                      kInt8Levels,
                      {{"x", Noise::Floats(kData, quarter_step)},
                       {"scale", Tensor::Scalar(1.0F / 32)},
                       {"zero_point", Tensor::Scalar(-3.0F)}}};
  forward.attrs["learnable"] = true;
  return WithGradients(std::move(forward), Noise::Floats(kData, gradient));
}

CaseData WithDataRows(CaseData data, int64_t rows) {
  for (auto& [name, input] : data.inputs) {
    if (input.rank() == 2) input = WithRows(input, 0, rows);
  }
  return data;
}

struct Kernel {
  std::string_view op;
  std::string_view variant;
  std::string_view profile;
  CaseData (*make)(Noise&);
};

constexpr std::array<Kernel, 14> kKernels = {{
    {"quantize", "", "tflite", Quantize},
    {"quantize", "_channels", "tflite", QuantizeChannels},
    {"quantize", "_int16", "onnxruntime", QuantizeInt16},
    {"quantize", "_int4_blocks", "onnxruntime", QuantizeInt4Blocks},
    {"dequantize", "", "tflite", Dequantize},
    {"dequantize", "_int4_blocks", "onnxruntime", DequantizeInt4Blocks},
    {"requantize", "_int32", "tflite", RequantizeInt32},
    {"requantize", "_int8", "tflite", RequantizeInt8},
    {"fake_quant_min_max", "", "tensorflow", MinMax},
    {"fake_quant_min_max_grad", "", "tensorflow", MinMaxGrad},
    {"fake_quant_min_max_grad", "_vars", "tensorflow", MinMaxGradVars},
    {"fake_quant", "", "pytorch-fbgemm", FakeQuant},
    {"fake_quant_grad", "", "pytorch-fbgemm", FakeQuantGrad},
    {"fake_quant_grad", "_learnable", "pytorch-fbgemm", FakeQuantGradLearnable},
}};

}  // namespace

std::vector<Workload> ElementwiseWorkloads() {
  std::vector<Workload> workloads;
  for (const Kernel& kernel : kKernels) {
    const std::string name = std::string(kernel.op) + std::string(kernel.variant);
    const bool first_of_its_operator = workloads.empty() || workloads.back().op != kernel.op;
    const auto period = [&kernel] {
      Noise noise;
      return kernel.make(noise);
    };
    for (const int64_t repeats : {int64_t{1}, kLargeRepeats}) {
      workloads.push_back({.name = name + (repeats == 1 ? "_16k" : "_16m"),
                           .op = kernel.op,
                           .profile = kernel.profile,
                           .unit = "elements/s",
                           .work = kRows * kChannels * repeats,
                           .quick = first_of_its_operator && repeats == 1,
                           .timed = [=] { return WithDataRows(period(), kRows * repeats); },
                           .checked = period,
                           .repeats = {.count = repeats, .rows = kRows},
                           .token = [=] { return WithDataRows(period(), 1); }});
    }
  }
  return workloads;
}

}  // namespace qverify::bench::internal
