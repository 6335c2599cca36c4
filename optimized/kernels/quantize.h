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

struct QuantizeSpec {
  Layout layout;
  DType input = DType::kFloat32;
  DType output = DType::kInt8;
  std::optional<IntRange> range;  // To which results are clamped; by default the whole type.
  std::span<const float> scales;
  std::span<const int32_t> zero_points;  // None stands for 0.
  QuantizeArithmetic arithmetic;
};

// y = clamp(round(x / scale) + zero_point), as the arithmetic spells it out.
class Quantizer {
 public:
  // Copies the parameters. Overflow::kX86Wrap and Range::kInt8 are defects, and unsupported.
  static Result<Quantizer> Create(const QuantizeSpec& spec, Target target = Target::Best());

  // Allocates nothing, and may be called from several threads at once.
  Status Run(ConstView x, MutableView y, Threads* threads = nullptr) const;

 private:
  struct Plan;
  explicit Quantizer(std::shared_ptr<const Plan> plan) : plan_(std::move(plan)) {}

  std::shared_ptr<const Plan> plan_;
};

}  // namespace qverify::kernels
