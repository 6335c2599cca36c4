// What no recorded vector pins down: each profile's undefined regions, from both sides of their
// edges, and the arithmetics that were only defined or read. The answers were worked out from the
// formulas.
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <gtest/gtest.h>

#include "core/formats/case_file.h"
#include "reference/reference.h"

namespace qverify::reference {
namespace {

// The outputs as text: "?" if undefined, "a..b" if enclosed, "a|b" for a defect and its correction.
std::string Answer(std::string_view profile, std::string_view op, std::string_view attrs,
                   std::string_view inputs) {
  const CaseRecord record = ParseCase(
      fmt::format(R"({{"op": "{}", "attrs": {{{}}}, "inputs": {{{}}}}})", op, attrs, inputs));
  const auto result = Expect(*record.input, *BuiltinProfile(profile));
  if (std::holds_alternative<Unsupported>(result)) return "unsupported";
  const auto& expectation = std::get<Expectation>(result);
  std::vector<std::string> words;
  for (const ExpectedTensor& output : expectation.outputs) {
    for (size_t i = 0; i < output.value.size(); ++i) {
      std::string word = output.value.TextAt(i);
      if (!expectation.defect.empty() &&
          !SameElement(output.value, expectation.corrected[0].value, i)) {
        word += "|" + expectation.corrected[0].value.TextAt(i);
      }
      if (output.allowed[i] == Allowed::kEnclosed)
        word = output.low.TextAt(i) + ".." + output.high.TextAt(i);
      words.push_back(output.allowed[i] == Allowed::kUndefined ? "?" : word);
    }
  }
  return fmt::format("{}", fmt::join(words, " "));
}

std::string Data(std::string_view name, std::string_view dtype, const std::vector<int64_t>& values,
                 std::string_view leading_extents = "") {
  return fmt::format(R"("{}": {{"dtype": "{}", "shape": [{}{}], "values": [{}]}})", name, dtype,
                     leading_extents, values.size(), fmt::join(values, ", "));
}

std::string Quantize(std::string_view profile, std::string_view dtype, std::string_view inputs) {
  return Answer(profile, "quantize", fmt::format(R"("dtype": "{}")", dtype), inputs);
}

std::string Requantize(std::string_view profile, const std::vector<int64_t>& x,
                       std::string_view ratio, std::string_view dtype = "int32") {
  return Answer(
      profile, "requantize", fmt::format(R"("dtype": "{}")", dtype),
      fmt::format(R"({}, "input_scale": "{}", "output_scale": 1)", Data("x", "int64", x), ratio));
}

// A row of pixels through a 1 by 1 kernel.
std::string Conv(std::string_view profile, std::string_view data_type,
                 const std::vector<int64_t>& x, std::string_view dtype,
                 std::string_view parameters) {
  return Answer(profile, "conv2d_transpose", fmt::format(R"("dtype": "{}")", dtype),
                fmt::format("{}, {}, {}", Data("x", data_type, x, "1, 1, 1, "),
                            Data("w", "int8", {1}, "1, 1, 1, "), parameters));
}

constexpr int64_t Bit(int position) { return int64_t{1} << position; }

TEST(Domains, QuantizeAtNanAndBeyondInt32) {
  constexpr std::string_view kInputs =
      R"("x": ["nan", "inf", 2147483648, 2147483520, -2147483648], "scale": 1)";
  EXPECT_EQ(Quantize("tflite", "int8", kInputs), "? ? ? 127 -128");
  EXPECT_EQ(Quantize("onnx", "int8", kInputs), "? ? ? 127 -128");
  EXPECT_EQ(Quantize("xnnpack", "int8", kInputs), "? 127 127 127 -128");
  EXPECT_EQ(Quantize("onnxruntime", "int8", kInputs), "-128 127 127 127 -128");
  EXPECT_EQ(Quantize("onnxruntime", "int4", kInputs), "? ? ? 7 -8");
  EXPECT_EQ(Quantize("tvm", "int8", kInputs), "? 127 127 127 -128");
  EXPECT_EQ(Quantize("tvm", "int32", kInputs), "? ? ? 2147483520 -2147483648");
  EXPECT_EQ(Quantize("tflite", "int8", R"("x": -2147483648, "scale": 1, "zero_point": -1)"), "?");
}

TEST(Domains, QuantizeWithOddScales) {
  EXPECT_EQ(Quantize("pytorch", "int8", R"("x": [0, -1], "scale": 0)"), "127 -128");
  EXPECT_EQ(Quantize("onnx", "int8", R"("x": [3], "scale": -1)"), "-3");
  EXPECT_EQ(Quantize("torsh", "int8", R"("x": [3], "scale": -1)"), "?");
  EXPECT_EQ(Quantize("burn", "int8", R"("x": [0, 1], "scale": 0)"), "? 127");
  EXPECT_EQ(Quantize("burn-latest", "int8", R"("x": [0, 1], "scale": 0)"), "0 10");
  EXPECT_EQ(Answer("burn-latest", "dequantize", "", Data("x", "int8", {2}) + R"(, "scale": 0)"),
            "0.2");
}

TEST(Domains, DefectsAllowTwoValues) {
  EXPECT_EQ(Quantize("torsh", "uint8", R"("x": [100, 200], "scale": 1)"), "100 127|200");
  EXPECT_EQ(Quantize("pytorch", "uint8", R"("x": [1, 3e9], "scale": 1, "zero_point": 128)"),
            "129 0|255");
}

TEST(Domains, ExactRoundsOnlyOnce) {
  EXPECT_EQ(Quantize("exact", "int32", R"("x": 3e9, "scale": 7)"), "428571429");
  EXPECT_EQ(Quantize("onnx", "int32", R"("x": 3e9, "scale": 7)"), "428571424");
  EXPECT_EQ(Requantize("exact", {Bit(62) + 3, Bit(62) + 1}, "0.5", "int64"),
            "2305843009213693954 2305843009213693952");
  // (2^24 + 1) * 3 = 50331651, whose neighbours are 4 apart.
  const std::string wide = Data("x", "int32", {Bit(24) + 1}) + R"(, "scale": 3)";
  EXPECT_EQ(Answer("exact", "dequantize", "", wide), "50331652");
  EXPECT_EQ(Answer("onnx", "dequantize", "", wide), "50331648");
}

TEST(Domains, DequantizeAtTheLimitsOfItsTypes) {
  const std::string lowest = Data("x", "int32", {-Bit(31), 1}) + R"(, "scale": 1, "zero_point": 1)";
  EXPECT_EQ(Answer("tflite", "dequantize", "", lowest), "? 0");
  const std::string large = Data("x", "int8", {100}) + R"(, "scale": 1000)";
  EXPECT_EQ(Answer("onnx", "dequantize", R"("dtype": "float16")", large), "inf");
  EXPECT_EQ(Answer("tvm", "dequantize", R"("dtype": "float16")", large), "65504");
}

TEST(Domains, RequantizeInputLimits) {
  // A ratio of 1 is 2^30 * 2^(1 - 31), so double rounding first doubles its input.
  EXPECT_EQ(Requantize("tflite", {Bit(30) - 1, Bit(30)}, "1"), "1073741823 ?");
  EXPECT_EQ(Requantize("tflite-single", {Bit(30), Bit(31)}, "1"), "1073741824 ?");
  EXPECT_EQ(Requantize("tosa", {Bit(29) - 1, Bit(29), -Bit(29), -Bit(29) - 1}, "1"),
            "536870911 ? -536870912 ?");
  EXPECT_EQ(Requantize("tvm", {Bit(31) - 3, Bit(31) - 2}, "0.25"), "536870911 ?");
  EXPECT_EQ(Requantize("tvm-tonearest", {Bit(31) - 2}, "0.25"), "536870912");
  EXPECT_EQ(Requantize("tvm", {Bit(29), Bit(30)}, "3", "int8"), "127 ?");
}

TEST(Domains, RequantizeRatioLimits) {
  EXPECT_EQ(Requantize("xnnpack", {256}, "0x1p-8"), "1");
  EXPECT_EQ(Requantize("xnnpack", {256}, "0x1.fffffep-9"), "?");
  EXPECT_EQ(Requantize("xnnpack", {1}, "128"), "128");
  EXPECT_EQ(Requantize("xnnpack", {1}, "0x1.000002p7"), "?");
  EXPECT_EQ(Requantize("xnnpack-rndnu", {1}, "256"), "?");
  EXPECT_EQ(Requantize("tosa", {0}, "0x1p29"), "?");
  EXPECT_EQ(Requantize("tosa", {1}, "0x1p-33"), "?");
  EXPECT_EQ(Requantize("tvm-tonearest", {1}, "0x1p-33"), "0");
  EXPECT_EQ(Requantize("tvm-tonearest", {1}, "0x1p-34"), "?");
  EXPECT_EQ(Requantize("tflite", {Bit(31) - 1}, "0x1p-40"), "0");
  EXPECT_EQ(Requantize("tflite", {1}, "-1"), "?");
  // The capped multiplier is (2^31 - 1) / 2.
  EXPECT_EQ(Requantize("tflite-single", {1}, "0x1p40"), "1073741824");
}

TEST(Domains, MultiplierAndShiftStandInForScales) {
  const std::string inputs =
      Data("x", "int8", {1, 6}) + R"(, "multiplier": 1073741824, "shift": -1)";
  EXPECT_EQ(Answer("tflite", "requantize", R"("dtype": "int8")", inputs), "1 2");
  EXPECT_EQ(Answer("tosa", "requantize", R"("dtype": "int8")", inputs), "0 2");
  EXPECT_EQ(Conv("xnnpack", "int8", {1}, "int8", R"("multiplier": 5, "shift": 0)"), "unsupported");
}

TEST(Domains, ConvolutionAccumulators) {
  EXPECT_EQ(Conv("exact", "int8", {0, 1}, "int32", R"("bias": 2147483647)"), "2147483647 ?");
  EXPECT_EQ(Conv("exact", "int8", {1}, "int64", R"("bias": 2147483647)"), "2147483648");
  EXPECT_EQ(Conv("tvm", "int16", {32766, 32767}, "int32", R"("input_zero_point": -1)"), "32767 ?");
  EXPECT_EQ(Conv("tensorflow", "int8", {1}, "int32", R"("bias": 0)"), "unsupported");
}

TEST(Domains, ConvolutionWithARealBias) {
  const std::string scales = R"("input_scale": 1, "kernel_scale": 1, "output_scale": 0.5)";
  const std::string inputs =
      scales + R"(, "bias": {"dtype": "float32", "shape": [], "values": [0.75]})";
  EXPECT_EQ(Conv("exact", "int8", {2}, "int8", inputs), "6");            // even(5.5)
  EXPECT_EQ(Conv("pytorch-fbgemm", "int8", {0}, "int8", inputs), "2");   // even(1.5)
  EXPECT_EQ(Conv("pytorch-qnnpack", "int8", {1}, "int8", inputs), "4");  // (1 + even(0.75)) * 2
  EXPECT_EQ(Conv("tflite", "int8", {1}, "int8", inputs), "unsupported");
  EXPECT_EQ(Conv("exact", "int8", {1}, "int32", inputs), "unsupported");
}

// The products are 2^24 and two 1s, which are lost unless they fall in a run of their own. The
// second pixel is all zeros, and leaves only the bias.
std::string FloatConv(std::string_view profile, size_t first_one) {
  std::vector<int64_t> channels(130);
  channels[0] = 4096;
  channels[first_one] = channels[first_one + 1] = 1;
  const std::string weights = Data("w", "int16", channels, "1, 1, 1, ");
  channels.resize(260);
  return Answer(
      profile, "conv2d_transpose",
      R"("dtype": "int8", "data_layout": "NHWC", "kernel_layout": "OHWI")",
      fmt::format(R"("x": {{"dtype": "int16", "shape": [1, 1, 2, 130], "values": [{}]}}, {},
                    "input_scale": 1, "kernel_scale": 1, "output_scale": 1, "bias": -16777216)",
                  fmt::join(channels, ", "), weights));
}

TEST(Domains, FloatConvolutionHasAnOrderOrAnEnclosure) {
  EXPECT_EQ(FloatConv("onnxruntime", 127), "0 -128");
  EXPECT_EQ(FloatConv("onnxruntime", 128), "2 -128");
  EXPECT_EQ(FloatConv("onnx", 128), "-1..4 -128");
}

TEST(Domains, FakeQuantization) {
  EXPECT_EQ(Answer("tensorflow", "fake_quant_min_max", R"("form": "vars", "axis": 0)",
                   R"("x": [5, 5, 5, 5], "min": [0, 1, "nan", 0], "max": [0, 1, 1, 255])"),
            "0 ? ? 5");
  EXPECT_EQ(Answer("pytorch", "fake_quant", R"("qmin": 0, "qmax": 255, "axis": 0)",
                   R"("x": ["inf", "nan", 1e18], "scale": [1, 1, 1], "zero_point": 0)"),
            "? ? 255");
  EXPECT_EQ(Answer("tensorflow", "fake_quant_min_max_grad", R"("form": "vars")",
                   R"("x": [-9, -9, -9], "gradients": [16777216, 1, 1], "min": 0, "max": 1)"),
            "0 0 0 16777216..16777220 0");
}

TEST(Domains, ChooseQParams) {
  const auto choose = [](std::string_view profile, std::string_view scheme,
                         std::string_view bounds) {
    return Answer(profile, "choose_qparams",
                  fmt::format(R"("dtype": "int8", "scheme": "{}")", scheme), bounds);
  };
  EXPECT_EQ(choose("burn", "affine", R"("min": 0, "max": 0)"), "? ?");
  EXPECT_EQ(choose("burn", "symmetric", R"("min": 0, "max": 0)"), "0 0");
  EXPECT_EQ(choose("pytorch", "affine", R"("min": 1, "max": 0)"), "? ?");
  EXPECT_EQ(choose("pytorch", "affine", R"("min": -3e38, "max": 3e38)"), "? ?");
  EXPECT_EQ(choose("burn-latest", "affine", R"("min": 0, "max": 1)"), "unsupported");
}

}  // namespace
}  // namespace qverify::reference
