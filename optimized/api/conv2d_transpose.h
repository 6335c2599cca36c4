// The quantized transposed convolution, with TVM's arguments or TensorFlow Lite's.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "optimized/api/basics.h"
#include "optimized/api/quantized_tensor.h"

namespace qverify::api {

using HeightWidth = std::array<int64_t, 2>;

struct ConvOptions {
  HeightWidth strides = {1, 1};
  // One number for all sides; two for top and bottom, left and right; or top, left, bottom, right.
  std::vector<int64_t> padding = {0};
  HeightWidth dilation = {1, 1};
  int64_t groups = 1;
  // If given, these two are checked against the kernel. `channels` counts the outputs of all
  // groups.
  std::optional<int64_t> channels;
  std::optional<HeightWidth> kernel_size;
  std::string data_layout = "NCHW";  // Or "NHWC".
  // Any order. I is all input channels, and O the output channels of one group.
  std::string kernel_layout = "IOHW";
  std::string out_layout;  // As data_layout when empty.
  HeightWidth output_padding = {0, 0};
};

enum class Padding : uint8_t { kSame, kValid };

// The options of TensorFlow Lite's TRANSPOSE_CONV. Data and output are NHWC, and the kernel OHWI.
Result<ConvOptions> TfLiteConvOptions(const Shape& data, const Shape& kernel, const Shape& output,
                                      Padding padding, HeightWidth strides);

struct ConvOutput {
  // int32 and int64 give the sums themselves, whose scale is that of x times that of w. A narrower
  // type requantizes them, by the two parameters below.
  DType dtype = DType::kInt32;
  std::optional<float> scale;
  int32_t zero_point = 0;
  std::optional<IntRange> range;  // A fused activation.
  // One for each output channel: int32 or int64 in units of the sums, or float32 in real units.
  std::optional<Tensor> bias;
};

// Runs on x's device. x is per-tensor. w is per-tensor, or has channels along O; along I too, if
// each input channel is a group.
Result<QuantizedTensor> Conv2dTranspose(const QuantizedTensor& x, const QuantizedTensor& w,
                                        const ConvOptions& options = {},
                                        const ConvOutput& output = {});

}  // namespace qverify::api
