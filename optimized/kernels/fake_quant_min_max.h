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

struct MinMaxSpec {
  Layout layout;
  IntRange levels = {0, 255};  // Within uint16.
  // Where both are 0, y is 0 and the gradient passes through. Otherwise a channel's results mean
  // nothing unless min < max.
  std::span<const float> min;
  std::span<const float> max;
  MinMaxArithmetic arithmetic;
};

// TensorFlow's fake quantization of float32 data, to a range that is nudged so that 0 is a level.
// Subnormal values count as 0. The runs allocate nothing, and may be called from several threads
// at once.
class MinMaxFakeQuantizer {
 public:
  // Copies the parameters.
  static Result<MinMaxFakeQuantizer> Create(const MinMaxSpec& spec, Target target = Target::Best());

  Status Run(ConstView x, MutableView y, Threads* threads = nullptr) const;

  // dx is the gradient times 1 where x is within the nudged range, and times 0 elsewhere.
  Status RunBackward(ConstView gradients, ConstView x, MutableView dx,
                     Threads* threads = nullptr) const;
  // Also sums the gradients below and above that range, into one float32 for each of the layout's
  // parameters. The sums are in doubles, and in the same order on every target and for any number
  // of threads.
  Status RunBackward(ConstView gradients, ConstView x, MutableView dx, MutableView dmin,
                     MutableView dmax, Threads* threads = nullptr) const;

 private:
  struct Plan;
  explicit MinMaxFakeQuantizer(std::shared_ptr<const Plan> plan) : plan_(std::move(plan)) {}

  std::shared_ptr<const Plan> plan_;
};

}  // namespace qverify::kernels
