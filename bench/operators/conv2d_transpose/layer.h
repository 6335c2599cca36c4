// A transposed convolution of the suite, by its shape.
#pragma once

#include <cstdint>
#include <string>

#include "bench/suite.h"
#include "core/dtype.h"

namespace qverify::bench::internal {

// Output index = input index * stride + tap * dilation - crop.
struct LayerExtent {
  int64_t input;
  int64_t kernel;
  int64_t stride;
  int64_t crop;
  int64_t output;
  int64_t dilation = 1;

  int64_t Uncropped() const { return (input - 1) * stride + (kernel - 1) * dilation + 1; }
};

struct Layer {
  std::string name;
  int64_t batch;
  int64_t input_channels;
  int64_t output_channels;
  int64_t groups;
  LayerExtent height;
  LayerExtent width;
  // int8 and int16 data have int8 weights with a scale for each channel. uint8 data has uint8
  // weights with one scale and a zero point.
  DType data = DType::kInt8;
  bool channels_first = false;
};

Workload WorkloadOf(const Layer& layer);

}  // namespace qverify::bench::internal
