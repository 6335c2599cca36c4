#include "optimized/kernels/internal/arguments.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>

namespace qverify::kernels::internal {
namespace {

bool IsSameOrApart(std::span<const std::byte> a, std::span<const std::byte> b) {
  return (a.data() == b.data() && a.size() == b.size()) || AreApart(a, b);
}

}  // namespace

bool AreApart(std::span<const std::byte> a, std::span<const std::byte> b) {
  const std::less_equal<> at_or_before;
  return at_or_before(a.data() + a.size(), b.data()) || at_or_before(b.data() + b.size(), a.data());
}

Status FirstFailure(std::initializer_list<Status> statuses) {
  for (const Status& status : statuses) {
    if (!status.ok()) return status;
  }
  return {};
}

Status CheckScales(std::span<const float> scales, const Layout& layout) {
  const auto is_finite = [](float scale) { return std::isfinite(scale); };
  return FirstFailure(
      {Require(FitsLayout(scales.size(), layout), "the number of scales does not fit the layout"),
       Require(std::all_of(scales.begin(), scales.end(), is_finite), "scales must be finite")});
}

Status CheckZeroPoints(std::span<const int32_t> zero_points, DType dtype, const Layout& layout) {
  const auto in_type = [range = RangeOf(dtype)](int32_t z) { return range.Contains(z); };
  return FirstFailure({Require(zero_points.empty() || FitsLayout(zero_points.size(), layout),
                               "the number of zero points does not fit the layout"),
                       Require(std::all_of(zero_points.begin(), zero_points.end(), in_type),
                               "a zero point is outside its type")});
}

Status CheckCodes(DType dtype, std::optional<IntRange> range) {
  if (IsFloat(dtype)) return Status::Invalid("the output must have an integer type");
  if (!range) return {};
  const IntRange type = RangeOf(dtype);
  return Require(type.min <= range->min && range->min <= range->max && range->max <= type.max,
                 "the range must be in order, and within the output type");
}

Status CheckOperands(const Operands& operands, DType input, DType output, const Layout& layout) {
  const size_t elements = layout.elements();
  if (!operands.x.Holds(input, elements)) return Status::Invalid("x has the wrong type or size");
  const ConstView gradients = operands.gradients.value_or(operands.x);
  if (!gradients.Holds(input, elements)) {
    return Status::Invalid("the gradients have the wrong type or size");
  }
  if (!operands.y.Holds(output, elements)) {
    return Status::Invalid("the output has the wrong type or size");
  }
  return Require(IsSameOrApart(operands.x.bytes, operands.y.bytes) &&
                     IsSameOrApart(gradients.bytes, operands.y.bytes),
                 "the output partly overlaps an input");
}

double QuotientFactor(float scale, const QuantizeArithmetic& arithmetic) {
  using A = QuantizeArithmetic;
  double factor = scale;
  if (arithmetic.scaling == A::Scaling::kReciprocal &&
      arithmetic.precision != A::Precision::kExact) {
    factor = arithmetic.precision == A::Precision::kFloat64 ? 1.0 / scale : 1.0F / scale;
  }
  const bool subnormal = std::abs(factor) < std::numeric_limits<float>::min();
  return subnormal && arithmetic.subnormals == A::Subnormals::kFlush ? factor * 0 : factor;
}

}  // namespace qverify::kernels::internal
