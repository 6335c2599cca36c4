// The transposed convolution that one would write first, left to the compiler to vectorize.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "core/operations.h"

namespace qverify::bench::internal {

class PlainConv {
 public:
  // The one arithmetic that it has: a Q31 multiplier, rounded twice.
  static constexpr ConvArithmetic kArithmetic = {
      .requantize = {.steps = RequantizeArithmetic::Steps::kDouble,
                     .rounding = Rounding::kAway,
                     .input_limit = RequantizeArithmetic::InputLimit::kInt32AfterLeftShift}};

  // Of the suite's layers, it takes those with int8 NHWC data and no dilation.
  static bool Takes(const TransposedConvOp& op) {
    return op.x.dtype() == DType::kInt8 && op.data_layout == "NHWC" && op.height.dilation == 1 &&
           op.width.dilation == 1;
  }

  explicit PlainConv(const TransposedConvOp& op);

  void Run();
  std::span<const int8_t> output() const { return output_; }

 private:
  struct Channel {
    int32_t bias;
    int32_t multiplier;
    int right_shift;
  };

  void AddTap(const int8_t* pixel, int64_t tap);
  void ComputePixel(int64_t image, int64_t row, int64_t column, int8_t* out);

  TransposedConvOp op_;
  int16_t input_zero_point_;
  int32_t output_zero_point_;
  std::vector<Channel> channels_;
  std::vector<int32_t> sums_;
  std::vector<int8_t> output_;
};

}  // namespace qverify::bench::internal
