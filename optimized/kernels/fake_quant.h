#pragma once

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

struct FakeQuantSpec {
  Layout layout;
  DType dtype = DType::kFloat32;  // Of x, y and their gradients.
  IntRange levels = {-128, 127};  // Within int32.
  std::span<const float> scales;
  std::span<const float> zero_points;  // None stands for 0.
  FakeQuantArithmetic arithmetic;
};

// Where the gradients of learnable parameters go: one float32 for each of the layout's parameters.
struct LearnableGradients {
  MutableView dscale;
  MutableView dzero_point;
  float grad_factor = 1;  // Multiplies every term.
};

// Quantizes and dequantizes in one step, by a scale and a zero point. The runs allocate nothing,
// and may be called from several threads at once.
class FakeQuantizer {
 public:
  // Copies the parameters.
  static Result<FakeQuantizer> Create(const FakeQuantSpec& spec, Target target = Target::Best());

  Status Run(ConstView x, MutableView y, Threads* threads = nullptr) const;

  // The straight-through gradient: dx is the gradient times 1 where the level is not clamped, and
  // times 0 elsewhere.
  Status RunBackward(ConstView gradients, ConstView x, MutableView dx,
                     Threads* threads = nullptr) const;
  // Also sums the gradients of the parameters, in doubles and in the same order on every target and
  // for any number of threads.
  Status RunBackward(ConstView gradients, ConstView x, MutableView dx,
                     const LearnableGradients& learnable, Threads* threads = nullptr) const;

 private:
  struct Plan;
  explicit FakeQuantizer(std::shared_ptr<const Plan> plan) : plan_(std::move(plan)) {}

  std::shared_ptr<const Plan> plan_;
};

}  // namespace qverify::kernels
