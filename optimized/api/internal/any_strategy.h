// What the templates of strategy.h do, with their types as values.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "optimized/api/basics.h"
#include "optimized/api/scheme.h"

namespace qverify::api::internal {

struct StrategyType {
  Mode mode;
  DType codes;
  bool is_float64;

  Scheme scheme() const {
    return mode == Mode::kSymmetric ? Scheme::Symmetric(codes) : Scheme::Affine(codes);
  }
};

struct AnyStrategy {
  static Result<AnyStrategy> FromRange(StrategyType type, double min, double max);
  static Result<AnyStrategy> FromJson(StrategyType type, std::string_view text);

  // The output has as many elements as the input.
  Status Quantize(std::span<const float> x, kernels::MutableView codes, Target target) const;
  Status Quantize(std::span<const double> x, kernels::MutableView codes, Target target) const;
  Status Dequantize(kernels::ConstView codes, std::span<float> x, Target target) const;
  Status Dequantize(kernels::ConstView codes, std::span<double> x, Target target) const;

  std::string Json() const;
  std::string Text() const;

  StrategyType type;
  double scale = 1;
  int32_t offset = 0;
};

}  // namespace qverify::api::internal
