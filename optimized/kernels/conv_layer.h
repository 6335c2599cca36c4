// What the operators with weights share: their parameters, and a layer that is ready to run.
// docs/convolution.md tells how they are computed.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <utility>
#include <variant>

#include "core/dtype.h"
#include "core/layer_arithmetic.h"
#include "optimized/kernels/status.h"
#include "optimized/kernels/target.h"
#include "optimized/kernels/threads.h"
#include "optimized/kernels/view.h"

namespace qverify::kernels {

namespace internal::conv {

class Plan;
}  // namespace internal::conv

// The height or the width. Every member is below 2^31.
struct ConvAxis {
  int64_t input = 1;
  int64_t kernel = 1;
  int64_t stride = 1;
  int64_t dilation = 1;
  int64_t pad_begin = 0;  // A transposed convolution crops its padding from the output.
  int64_t pad_end = 0;
  int64_t output_padding = 0;  // Less than the larger of stride and dilation.

  // Of a transposed convolution.
  constexpr int64_t output() const {
    return (input - 1) * stride + (kernel - 1) * dilation + 1 + output_padding - pad_begin -
           pad_end;
  }
  // Of an ordinary one, or of a pool. 0 if the kernel does not fit.
  constexpr int64_t forward_output() const {
    const int64_t room = pad_begin + input + pad_end - (kernel - 1) * dilation - 1;
    return room < 0 ? 0 : room / stride + 1;
  }
};

struct ConvGeometry {
  int64_t batch = 1;
  int64_t input_channels = 1;   // Of all groups.
  int64_t output_channels = 1;  // Of all groups.
  int64_t groups = 1;
  ConvAxis height;
  ConvAxis width;
};

enum class ImageLayout : uint8_t { kNhwc, kNchw };

// Sums are scaled by input * kernel / output.
struct ConvScales {
  float input = 1;
  std::span<const float> kernel;
  float output = 1;
};

// Sums are scaled by multiplier * 2^(shift - 31).
struct ConvMultipliers {
  std::span<const int32_t> multiplier;
  std::span<const int32_t> shift;
};

// Each array but the weights has one entry, or one for each output channel. None need outlive
// Prepare.
struct ConvParams {
  ConvGeometry geometry;

  DType input_dtype = DType::kInt8;  // An integer type of at most 16 bits, as for the weights.
  ImageLayout input_layout = ImageLayout::kNhwc;
  int32_t input_zero_point = 0;

  ConstView weights;
  // An order of these letters. O counts all output channels, and I the input channels of a group.
  // In a transposed convolution, I counts them all and O those of a group.
  std::string_view kernel_layout = "OHWI";
  std::span<const int32_t> kernel_zero_point;  // Empty for 0.
  // int32 or int64 in units of the sums, or float32 in real units.
  std::optional<ConstView> bias;

  // int32 and int64 take the raw sums, and no rescaling. Narrower types need one.
  DType output_dtype = DType::kInt32;
  ImageLayout output_layout = ImageLayout::kNhwc;
  std::optional<IntRange> output_range;  // Clamps to part of the type.
  std::variant<std::monostate, ConvScales, ConvMultipliers> rescaling;
  int32_t output_zero_point = 0;

  // Any but Pipeline::kFloat. Raw sums are the same under all.
  ConvArithmetic arithmetic;
  WeightedArithmetic::Precision precision{};
  WeightedArithmetic::Bias bias_step{};
};

// A layer with its weights packed. It is immutable: copies share the weights, and threads may run
// it at once, each with its own scratch.
class ConvLayer {
 public:
  explicit ConvLayer(std::shared_ptr<const internal::conv::Plan> plan) : plan_(std::move(plan)) {}

  // Whether the target multiplies and sums four bytes in one instruction.
  static bool HasDotProduct(Target target);

  // The name of the way in which it fills the lanes of a vector, for people to read.
  std::string_view strategy() const;

  // For each thread. A few hundred KiB at most, whatever the size of the image, unless the weights
  // or a single stride of the output are larger still.
  size_t scratch_bytes() const;

  // Allocates nothing. The three buffers may have any alignment, and must not overlap. With
  // `threads`, the scratch needs scratch_bytes() for each of them.
  Status Run(ConstView x, MutableView y, std::span<std::byte> scratch,
             Threads* threads = nullptr) const;

 private:
  std::shared_ptr<const internal::conv::Plan> plan_;
};

}  // namespace qverify::kernels
