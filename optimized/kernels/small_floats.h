// Conversions to and from small floats. Each code takes the low bits of one byte.
#pragma once

#include <memory>
#include <optional>
#include <span>
#include <utility>
#include <variant>

#include "core/dtype.h"
#include "core/small_float_arithmetic.h"
#include "optimized/kernels/layout.h"
#include "optimized/kernels/status.h"
#include "optimized/kernels/target.h"
#include "optimized/kernels/threads.h"
#include "optimized/kernels/view.h"

namespace qverify::kernels {

struct FloatQuantizeSpec {
  Layout layout;
  DType input = DType::kFloat32;
  DType output = DType::kFloat8E4M3Fn;
  bool saturates = true;
  std::span<const float> scales;
  DType scale_type = DType::kFloat32;  // What the scales were widened from.
  std::span<const float> zero_points;  // There may be none.
  // The second is for float8_e8m0fnu.
  std::variant<FloatQuantizeArithmetic, PowerQuantizeArithmetic> arithmetic;
};

// y = x / scale, rounded to a small float.
class FloatQuantizer {
 public:
  // Copies the parameters. An Overflow other than kByType is a defect, and unsupported. A zero
  // point other than 0 that is to be added exactly is unsupported too.
  static Result<FloatQuantizer> Create(const FloatQuantizeSpec& spec,
                                       Target target = Target::Best());

  // Allocates nothing, and may be called from several threads at once.
  Status Run(ConstView x, MutableView y, Threads* threads = nullptr) const;

 private:
  struct Plan;
  explicit FloatQuantizer(std::shared_ptr<const Plan> plan) : plan_(std::move(plan)) {}

  std::shared_ptr<const Plan> plan_;
};

struct FloatDequantizeSpec {
  Layout layout;
  DType input = DType::kFloat8E4M3Fn;
  DType output = DType::kFloat32;
  std::span<const float> scales;       // A NaN is one too.
  DType scale_type = DType::kFloat32;  // What the scales were widened from.
  std::span<const float> zero_points;  // There may be none.
  std::optional<float> tensor_scale;
  FloatDequantizeArithmetic arithmetic;
};

// y = x * scale * tensor_scale.
class FloatDequantizer {
 public:
  // Copies the parameters. A zero point other than 0 that is to be subtracted exactly is
  // unsupported.
  static Result<FloatDequantizer> Create(const FloatDequantizeSpec& spec,
                                         Target target = Target::Best());

  // Allocates nothing, and may be called from several threads at once.
  Status Run(ConstView x, MutableView y, Threads* threads = nullptr) const;

 private:
  struct Plan;
  explicit FloatDequantizer(std::shared_ptr<const Plan> plan) : plan_(std::move(plan)) {}

  std::shared_ptr<const Plan> plan_;
};

}  // namespace qverify::kernels
