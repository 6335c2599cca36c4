// Checks and conversions that the elementwise operators apply to their arguments.
#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <span>
#include <string_view>

#include "core/arithmetic.h"
#include "core/dtype.h"
#include "optimized/kernels/internal/walk.h"
#include "optimized/kernels/layout.h"
#include "optimized/kernels/status.h"

namespace qverify::kernels::internal {

// The first status that is not ok, if there is one.
Status FirstFailure(std::initializer_list<Status> statuses);

inline Status Require(bool condition, std::string_view message) {
  return condition ? Status() : Status::Invalid(message);
}

template <class Arithmetic>
Status CheckArithmetic(const Arithmetic& arithmetic) {
  return Require(Conflict(arithmetic).empty(), Conflict(arithmetic));
}

// Whether there is one value, or one for each of the layout's parameters.
inline bool FitsLayout(size_t values, const Layout& layout) {
  return values == 1 || values == layout.parameters();
}

Status CheckScales(std::span<const float> scales, const Layout& layout);
// There may be none. They must be values of `dtype`.
Status CheckZeroPoints(std::span<const int32_t> zero_points, DType dtype, const Layout& layout);
// An integer type, and a part of its range.
Status CheckCodes(DType dtype, std::optional<IntRange> range);

bool AreApart(std::span<const std::byte> a, std::span<const std::byte> b);

// The types, the sizes, and that y either is an input or lies apart from it.
Status CheckOperands(const Operands& operands, DType input, DType output, const Layout& layout);

// Parameter `index`, from values that FitsLayout. With no values it is 0.
template <class T>
T ParameterAt(std::span<const T> values, size_t index) {
  if (values.empty()) return T{};
  return values[values.size() == 1 ? 0 : index];
}

inline float EffectiveScale(float scale, ZeroScale rule) {
  return scale == 0 && rule == ZeroScale::kOneTenth ? 0.1F : scale;
}

// What x is divided or multiplied by to give the quotient, for an effective scale.
double QuotientFactor(float scale, const QuantizeArithmetic& arithmetic);

}  // namespace qverify::kernels::internal
