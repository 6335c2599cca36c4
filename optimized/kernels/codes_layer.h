// What the layers without weights share. They take codes of at most 8 bits, and decline wider ones.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <utility>

#include "core/dtype.h"
#include "core/layer_arithmetic.h"
#include "optimized/kernels/status.h"
#include "optimized/kernels/target.h"
#include "optimized/kernels/threads.h"
#include "optimized/kernels/view.h"

namespace qverify::kernels {

// A code stands for (code - zero_point) * scale. The scale is positive.
struct Quantization {
  DType dtype = DType::kInt8;
  float scale = 1;
  int32_t zero_point = 0;

  bool operator==(const Quantization&) const = default;
};

struct CodesParams {
  IntRange range() const { return output_range.value_or(RangeOf(output.dtype)); }

  Quantization input;
  Quantization output;
  std::optional<IntRange> output_range;  // Clamps to part of the type.
};

// A layer from one tensor of codes to another, with its tables and constants worked out. It is
// immutable: threads may run it at once, each with its own scratch.
class CodesLayer {
 public:
  struct Plan;
  explicit CodesLayer(std::shared_ptr<const Plan> plan) : plan_(std::move(plan)) {}

  // For each thread.
  size_t scratch_bytes() const;

  // Allocates nothing. The three buffers may have any alignment, and must not overlap. With
  // `threads`, the scratch needs scratch_bytes() for each of them.
  Status Run(ConstView x, MutableView y, std::span<std::byte> scratch = {},
             Threads* threads = nullptr) const;

 private:
  std::shared_ptr<const Plan> plan_;
};

}  // namespace qverify::kernels
