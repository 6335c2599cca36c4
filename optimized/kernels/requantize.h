#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <utility>

#include "core/arithmetic.h"
#include "core/dtype.h"
#include "optimized/kernels/layout.h"
#include "optimized/kernels/status.h"
#include "optimized/kernels/target.h"
#include "optimized/kernels/threads.h"
#include "optimized/kernels/view.h"

namespace qverify::kernels {

struct RequantizeSpec {
  Layout layout;
  DType input = DType::kInt32;
  DType output = DType::kInt8;
  std::optional<IntRange> range;  // To which results are clamped; by default the whole type.
  // The ratio is input_scale / output_scale, or else multiplier * 2^(shift - 31). Give one pair.
  std::span<const float> input_scales;
  std::span<const float> output_scales;
  std::span<const int32_t> multipliers;
  std::span<const int32_t> shifts;
  // None stands for 0.
  std::span<const int32_t> input_zero_points;
  std::span<const int32_t> output_zero_points;
  RequantizeArithmetic arithmetic;
};

// y = clamp(round((x - input_zero_point) * ratio) + output_zero_point), as the arithmetic spells it
// out.
class Requantizer {
 public:
  // Copies the parameters. A ratio that is not finite is unsupported, and so is a negative one
  // under a fixed-point multiplier.
  static Result<Requantizer> Create(const RequantizeSpec& spec, Target target = Target::Best());

  // Allocates nothing, and may be called from several threads at once.
  Status Run(ConstView x, MutableView y, Threads* threads = nullptr) const;

 private:
  struct Plan;
  explicit Requantizer(std::shared_ptr<const Plan> plan) : plan_(std::move(plan)) {}

  std::shared_ptr<const Plan> plan_;
};

}  // namespace qverify::kernels
