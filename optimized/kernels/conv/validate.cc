#include "optimized/kernels/conv/validate.h"

#include <algorithm>
#include <cmath>
#include <initializer_list>

#include "optimized/kernels/conv/operands.h"

namespace qverify::kernels::internal::conv {
namespace {

constexpr int64_t kLargestExtent = RangeOf(DType::kInt32).max;
// A product of two 16-bit differences is below 2^32, so a sum of this many is below 2^62.
constexpr int64_t kMostWeights = int64_t{1} << 30;
constexpr int64_t kMostElements = int64_t{1} << 40;

bool AllWithin(std::initializer_list<int64_t> values, IntRange range) {
  return std::ranges::all_of(values, [&](int64_t value) { return range.Contains(value); });
}

// The product of positive extents, unless it exceeds `limit`.
std::optional<int64_t> ProductUpTo(int64_t limit, std::initializer_list<int64_t> extents) {
  int64_t product = 1;
  for (const int64_t extent : extents) {
    if (extent > limit / product) return std::nullopt;
    product *= extent;
  }
  return product;
}

bool IsPerChannel(size_t entries, const ConvParams& params) {
  return entries == 1 || entries == static_cast<size_t>(params.geometry.output_channels);
}

bool IsOperandType(DType dtype) { return !IsFloat(dtype) && Bits(dtype) <= 16; }

Status CheckAxis(const ConvAxis& axis, Direction direction) {
  if (!AllWithin({axis.input, axis.kernel, axis.stride, axis.dilation}, {1, kLargestExtent})) {
    return Status::Invalid("sizes, strides and dilations must be from 1 to 2^31 - 1");
  }
  if (!AllWithin({axis.pad_begin, axis.pad_end, axis.output_padding}, {0, kLargestExtent})) {
    return Status::Invalid("padding must be from 0 to 2^31 - 1");
  }
  if (direction == Direction::kForward) {
    if (axis.output_padding != 0)
      return Status::Invalid("only a transposed layer has output_padding");
    return axis.forward_output() < 1 ? Status::Invalid("the kernel is larger than the padded input")
                                     : Status();
  }
  if (axis.output_padding >= std::max(axis.stride, axis.dilation)) {
    return Status::Invalid("output_padding must be less than the larger of stride and dilation");
  }
  if (axis.output() < 1) return Status::Invalid("the padding leaves no output");
  return {};
}

Status CheckGeometry(const ConvParams& params, Direction direction) {
  const ConvGeometry& g = params.geometry;
  if (!AllWithin({g.batch, g.input_channels, g.output_channels, g.groups}, {1, kLargestExtent})) {
    return Status::Invalid("the batch, the channels and the groups must be from 1 to 2^31 - 1");
  }
  if (g.input_channels % g.groups != 0 || g.output_channels % g.groups != 0) {
    return Status::Invalid("the groups must divide the input channels and the output channels");
  }
  for (const ConvAxis& axis : {g.height, g.width}) {
    if (const Status status = CheckAxis(axis, direction); !status.ok()) return status;
  }
  if (!ProductUpTo(kMostElements, {g.batch, g.input_channels, g.height.input, g.width.input}) ||
      !ProductUpTo(kMostElements, {g.batch, g.output_channels, OutputOf(g.height, direction),
                                   OutputOf(g.width, direction)})) {
    return Status::Invalid("the input and the output may have at most 2^40 elements");
  }
  return {};
}

Status CheckOperands(const ConvParams& params) {
  if (!IsOperandType(params.input_dtype) || !IsOperandType(params.weights.dtype)) {
    return Status::Invalid("the input and the weights must be integers of at most 16 bits");
  }
  const ConvGeometry& g = params.geometry;
  const std::optional<int64_t> weights = ProductUpTo(
      kMostWeights,
      {g.input_channels, g.output_channels / g.groups, g.height.kernel, g.width.kernel});
  if (!weights) return Status::Invalid("there may be at most 2^30 weights");
  if (!params.weights.Holds(params.weights.dtype, static_cast<size_t>(*weights))) {
    return Status::Invalid("the number of weights does not fit the geometry");
  }
  if (!std::ranges::is_permutation(params.kernel_layout, std::string_view("IOHW"))) {
    return Status::Invalid("the kernel layout must be an order of the letters IOHW");
  }
  return {};
}

Status CheckZeroPoints(const ConvParams& params) {
  const std::span<const int32_t> kernel = params.kernel_zero_point;
  if (!kernel.empty() && !IsPerChannel(kernel.size(), params)) {
    return Status::Invalid("the kernel needs one zero point, or one for each output channel");
  }
  const auto fits_weights = [&](int32_t z) { return RangeOf(params.weights.dtype).Contains(z); };
  if (!RangeOf(params.input_dtype).Contains(params.input_zero_point) ||
      !std::ranges::all_of(kernel, fits_weights)) {
    return Status::Invalid("a zero point must lie within its type");
  }
  return {};
}

Status CheckBias(const ConvParams& params) {
  if (!params.bias) return {};
  const ConstView& bias = *params.bias;
  if (bias.dtype != DType::kInt32 && bias.dtype != DType::kInt64 && bias.dtype != DType::kFloat32) {
    return Status::Invalid("the bias must be int32, int64 or float32");
  }
  if (!IsPerChannel(bias.size(), params) || !bias.Holds(bias.dtype, bias.size())) {
    return Status::Invalid("the bias needs one entry, or one for each output channel");
  }
  for (size_t i = 0; IsFloat(bias.dtype) && i < bias.size(); ++i) {
    if (!std::isfinite(ElementOf<float>(bias, i))) return Status::Invalid("a bias must be finite");
  }
  return {};
}

Status CheckOutput(const ConvParams& params) {
  if (IsFloat(params.output_dtype)) return Status::Invalid("the output must be an integer type");
  const IntRange type = RangeOf(params.output_dtype);
  const IntRange range = params.output_range.value_or(type);
  if (!AllWithin({range.min, range.max}, type) || range.min > range.max) {
    return Status::Invalid("the output range must be a part of the output type");
  }
  if (!type.Contains(params.output_zero_point)) {
    return Status::Invalid("a zero point must lie within its type");
  }
  const bool rescales = !std::holds_alternative<std::monostate>(params.rescaling);
  if (Bits(params.output_dtype) < 32) {
    return rescales ? Status() : Status::Invalid("an output under 32 bits needs a rescaling");
  }
  if (rescales || params.output_zero_point != 0) {
    return Status::Invalid("raw sums take no rescaling and no output zero point");
  }
  return {};
}

Status CheckRescaling(const ConvParams& params) {
  if (const auto* scales = std::get_if<ConvScales>(&params.rescaling)) {
    if (!IsPerChannel(scales->kernel.size(), params)) {
      return Status::Invalid("the kernel needs one scale, or one for each output channel");
    }
    const auto is_finite = [](float scale) { return std::isfinite(scale); };
    if (!is_finite(scales->input) || !is_finite(scales->output) ||
        !std::ranges::all_of(scales->kernel, is_finite)) {
      return Status::Invalid("a scale must be finite");
    }
  }
  if (const auto* given = std::get_if<ConvMultipliers>(&params.rescaling)) {
    if (!IsPerChannel(given->multiplier.size(), params) ||
        !IsPerChannel(given->shift.size(), params)) {
      return Status::Invalid("multiplier and shift need one entry, or one for each output channel");
    }
  }
  const std::string_view conflict = Conflict(params.arithmetic);
  return conflict.empty() ? Status() : Status::Invalid(conflict);
}

}  // namespace

Status Validate(const ConvParams& params, Direction direction) {
  if (const Status status = CheckGeometry(params, direction); !status.ok()) return status;
  for (const auto check :
       {CheckOperands, CheckZeroPoints, CheckBias, CheckOutput, CheckRescaling}) {
    if (const Status status = check(params); !status.ok()) return status;
  }
  return {};
}

}  // namespace qverify::kernels::internal::conv
