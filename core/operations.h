// The typed form of each operator's inputs and attributes, after validation.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <variant>

#include "core/arithmetic.h"
#include "core/dtype.h"
#include "core/tensor.h"

namespace qverify {

enum class Granularity : uint8_t { kTensor, kAxis, kBlock };

// How parameters spread over the data. A scalar parameter applies everywhere, whatever this says.
struct Placement {
  Granularity granularity = Granularity::kTensor;
  size_t axis = 0;
  int64_t block_size = 1;
};

// An integer type, and the part of it to which results are clamped.
struct Codes {
  DType dtype = DType::kInt8;
  IntRange range;
};

// The ratio input * kernel / output, by which integers are requantized.
struct ScaleRatio {
  Tensor input;
  Tensor kernel;  // 1, except in a convolution.
  Tensor output;
};

// The ratio multiplier * 2^(shift - 31).
struct FixedPointRatio {
  Tensor multiplier;
  Tensor shift;
};

struct Rescaling {
  std::variant<ScaleRatio, FixedPointRatio> ratio;
  Tensor output_zero_point;
};

struct QuantizeOp {
  using Arithmetic = QuantizeArithmetic;
  Tensor x;
  Tensor scale;
  Tensor zero_point;
  Placement placement;
  Codes output;
};

struct DequantizeOp {
  using Arithmetic = DequantizeArithmetic;
  Tensor x;
  Tensor scale;
  Tensor zero_point;
  Placement placement;
  DType output = DType::kFloat32;
};

struct RequantizeOp {
  using Arithmetic = RequantizeArithmetic;
  Tensor x;
  Tensor input_zero_point;
  Rescaling rescaling;
  Placement placement;
  Codes output;
};

struct ChooseQParamsOp {
  using Arithmetic = QParamsArithmetic;
  Tensor min;
  Tensor max;
  Codes codes;
};

struct MinMaxOp {
  using Arithmetic = MinMaxArithmetic;
  Tensor x;
  Tensor min;
  Tensor max;
  Placement placement;
  IntRange levels;
  bool vars = false;  // The bounds are variables, which have gradients.
};

struct MinMaxGradOp {
  using Arithmetic = MinMaxGradArithmetic;
  MinMaxOp forward;
  Tensor gradients;
};

struct FakeQuantOp {
  using Arithmetic = FakeQuantArithmetic;
  Tensor x;
  Tensor scale;
  Tensor zero_point;
  Placement placement;
  IntRange levels;
  bool learnable = false;
};

struct FakeQuantGradOp {
  using Arithmetic = FakeQuantArithmetic;
  FakeQuantOp forward;
  Tensor gradients;
  Tensor grad_factor;
};

// The height or the width of a transposed convolution.
struct ConvExtent {
  int64_t input = 1;
  int64_t kernel = 1;
  int64_t output = 1;
  int64_t stride = 1;
  int64_t dilation = 1;
  int64_t pad_begin = 0;
  int64_t pad_end = 0;
  int64_t output_padding = 0;
};

// What the operators with weights share. Each output is a sum of (x - zx) * (w - zw) and a bias,
// which is then rescaled and clamped. They differ only in which terms an output has.
struct WeightedOp {
  using Arithmetic = ConvArithmetic;
  Tensor x;
  Tensor w;
  Tensor input_zero_point;
  Tensor kernel_zero_point;
  std::optional<Tensor> bias;
  std::optional<Rescaling> rescaling;  // Absent for raw accumulators.
  Codes output;
  int64_t output_channels = 1;  // Of all groups.
  int64_t terms = 1;            // The most that one output has.
};

struct TransposedConvOp : WeightedOp {
  int64_t batch = 1;
  int64_t input_channels = 1;  // Of all groups.
  int64_t groups = 1;
  ConvExtent height;
  ConvExtent width;
  std::string data_layout;    // "NCHW" or "NHWC".
  std::string out_layout;     // "NCHW" or "NHWC".
  std::string kernel_layout;  // An order of the letters "IOHW".
};

using Operation = std::variant<QuantizeOp, DequantizeOp, RequantizeOp, ChooseQParamsOp, MinMaxOp,
                               MinMaxGradOp, FakeQuantOp, FakeQuantGradOp, TransposedConvOp>;

using Arithmetic =
    std::variant<QuantizeArithmetic, DequantizeArithmetic, RequantizeArithmetic, QParamsArithmetic,
                 MinMaxArithmetic, MinMaxGradArithmetic, FakeQuantArithmetic, ConvArithmetic>;

// Calls `action` with the typed operation and the typed arithmetic, which must belong together.
template <class Action>
auto Visit(const Operation& operation, const Arithmetic& arithmetic, const Action& action) {
  return std::visit(
      [&]<class Op>(const Op& op) {
        return action(op, std::get<typename Op::Arithmetic>(arithmetic));
      },
      operation);
}

}  // namespace qverify
