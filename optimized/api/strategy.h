// Burn's per-tensor strategies, with its arithmetic, as small values.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <ostream>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "optimized/api/basics.h"
#include "optimized/api/internal/any_strategy.h"
#include "optimized/api/scheme.h"

namespace qverify::api {

// Use it by the two names below. Real is float or double. Code is int8_t, int16_t or int32_t, or
// for an affine strategy also uint8_t or uint16_t.
template <Mode kMode, std::floating_point Real, std::integral Code>
class Quantization {
  static_assert(sizeof(Real) <= sizeof(double) && sizeof(Code) <= sizeof(int32_t));
  static_assert(kMode == Mode::kAffine || (kMode == Mode::kSymmetric && std::is_signed_v<Code>));

 public:
  // As in Burn, any scale is taken. Quantize() and Dequantize() refuse one that they cannot use.
  constexpr explicit Quantization(Real scale)
    requires(kMode == Mode::kSymmetric)
      : scale_(scale) {}
  constexpr Quantization(Real scale, Code offset)
    requires(kMode == Mode::kAffine)
      : scale_(scale), offset_(offset) {}

  // The range is widened to hold 0. If it holds nothing else, the scale is 1.
  static Result<Quantization> FromRange(Real min, Real max) {
    return Typed(internal::AnyStrategy::FromRange(kType, min, max));
  }

  constexpr Real scale() const { return scale_; }
  constexpr Code offset() const { return offset_; }
  static Scheme scheme() { return kType.scheme(); }

  // clamp(round(x / scale + offset)), ties away from zero. A NaN gives the lowest code.
  Result<std::vector<Code>> Quantize(std::span<const Real> x,
                                     Target target = Target::Best()) const {
    std::vector<Code> codes(x.size());
    const Status status = Untyped().Quantize(x, kernels::MutableViewOf(codes), target);
    if (!status.ok()) return status;
    return codes;
  }

  // scale * (code - offset).
  Result<std::vector<Real>> Dequantize(std::span<const Code> codes,
                                       Target target = Target::Best()) const {
    std::vector<Real> x(codes.size());
    const Status status = Untyped().Dequantize(kernels::ViewOf(codes), std::span(x), target);
    if (!status.ok()) return status;
    return x;
  }

  // The form of Burn 0.14's serde.
  std::string ToJson() const { return Untyped().Json(); }
  static Result<Quantization> FromJson(std::string_view text) {
    return Typed(internal::AnyStrategy::FromJson(kType, text));
  }

  // Scales compare as floats do: +0 equals -0, and a NaN equals nothing.
  bool operator==(const Quantization&) const = default;

  friend std::ostream& operator<<(std::ostream& out, const Quantization& strategy) {
    return out << strategy.Untyped().Text();
  }

 private:
  static constexpr internal::StrategyType kType = {kMode, kernels::DTypeOf<Code>(),
                                                   sizeof(Real) == sizeof(double)};

  internal::AnyStrategy Untyped() const { return {kType, scale_, offset_}; }

  static Result<Quantization> Typed(const Result<internal::AnyStrategy>& any) {
    if (!any.ok()) return any.status();
    if constexpr (kMode == Mode::kSymmetric) {
      return Quantization(static_cast<Real>(any->scale));
    } else {
      return Quantization(static_cast<Real>(any->scale), static_cast<Code>(any->offset));
    }
  }

  Real scale_;
  Code offset_ = 0;
};

template <class Real, class Code>
using SymmetricQuantization = Quantization<Mode::kSymmetric, Real, Code>;

template <class Real, class Code>
using AffineQuantization = Quantization<Mode::kAffine, Real, Code>;

}  // namespace qverify::api

template <qverify::api::Mode kMode, class Real, class Code>
// NOLINTNEXTLINE(bugprone-std-namespace-modification): it depends on a type of ours.
struct std::hash<qverify::api::Quantization<kMode, Real, Code>> {
  size_t operator()(const qverify::api::Quantization<kMode, Real, Code>& strategy) const noexcept {
    return std::hash<Real>()(strategy.scale()) * 31 + std::hash<Code>()(strategy.offset());
  }
};
