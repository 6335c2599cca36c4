// The grid of each elementwise operator.
#include "reference/bounds/grid.h"

#include "reference/operators/rescaler.h"

namespace qverify::reference {
namespace {

Interval IntervalOf(IntRange range) { return {range.min, range.max}; }

// The scale before any flushing, which is the arithmetic's error and not the grid's.
Real ScaleOf(const Tensor& given, const Pointwise& reference) {
  const Real scale = ValueAt(given, 0);
  return scale.is_zero() ? *reference.Derived("s") : scale;
}

std::optional<Grid> GridOf(const QuantizeOp& op, const Pointwise& reference) {
  const Real s = ScaleOf(op.scale, reference);
  return Grid{{1 / s, ValueAt(op.zero_point, 0)}, {}, IntervalOf(op.output.range), Abs(s)};
}

std::optional<Grid> GridOf(const DequantizeOp& op, const Pointwise& reference) {
  const Real s = ScaleOf(op.scale, reference);
  return Grid{{1, -ValueAt(op.zero_point, 0)}, {1 / s}, std::nullopt, Abs(s)};
}

std::optional<Grid> GridOf(const RequantizeOp& op, const Pointwise& /*reference*/) {
  const Real ratio = ExactRatio(op.rescaling, 0);
  const Real z = ValueAt(op.rescaling.output_zero_point, 0);
  Grid grid = {
      {ratio, z - ValueAt(op.input_zero_point, 0) * ratio}, {}, IntervalOf(op.output.range)};
  if (const auto* scales = std::get_if<ScaleRatio>(&op.rescaling.ratio)) {
    grid.step = Abs(ValueAt(scales->output, 0));
  }
  return grid;
}

std::optional<Grid> GridOf(const FakeQuantOp& op, const Pointwise& reference) {
  const Real s = ScaleOf(op.scale, reference);
  const Line line = {1 / s, F32(*reference.Derived("z"))};
  return Grid{line, line, IntervalOf(op.levels), Abs(s)};
}

std::optional<Grid> GridOf(const MinMaxOp& /*op*/, const Pointwise& reference) {
  const std::optional<Real> s = reference.Derived("s");
  if (!s || !(*s > 0) || !s->is_finite()) return std::nullopt;
  const Line line = {1 / *s};
  const Interval range = {line.At(*reference.Derived("lo")), line.At(*reference.Derived("hi"))};
  return Grid{line, line, range, s};
}

template <class Op>
std::optional<Grid> GridOf(const Op& /*op*/, const Pointwise& /*reference*/) {
  return std::nullopt;
}

}  // namespace

std::optional<Grid> Grid::Of(const Pointwise& reference) {
  std::optional<Grid> grid =
      std::visit([&](const auto& op) { return GridOf(op, reference); }, reference.operation());
  if (!grid || !grid->input.slope.is_finite() || !grid->output.slope.is_finite())
    return std::nullopt;
  return grid;
}

}  // namespace qverify::reference
