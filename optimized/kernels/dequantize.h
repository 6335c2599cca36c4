#pragma once

#include <cstdint>
#include <memory>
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

struct DequantizeSpec {
  Layout layout;
  DType input = DType::kInt8;
  DType output = DType::kFloat32;
  std::span<const float> scales;
  std::span<const int32_t> zero_points;  // None stands for 0.
  DequantizeArithmetic arithmetic;
};

// y = (x - zero_point) * scale, as the arithmetic spells it out.
class Dequantizer {
 public:
  // Copies the parameters.
  static Result<Dequantizer> Create(const DequantizeSpec& spec, Target target = Target::Best());

  // Allocates nothing, and may be called from several threads at once.
  Status Run(ConstView x, MutableView y, Threads* threads = nullptr) const;

 private:
  struct Plan;
  explicit Dequantizer(std::shared_ptr<const Plan> plan) : plan_(std::move(plan)) {}

  std::shared_ptr<const Plan> plan_;
};

}  // namespace qverify::kernels
