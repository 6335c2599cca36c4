#include "core/formats/model/moves.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <numeric>
#include <set>
#include <utility>

#include "core/input_error.h"
#include "core/operators/parts.h"

namespace qverify {
namespace {

// For each position along an axis of a result, how many elements into x it leads. Negative for a
// position that is filled instead.
using Offsets = std::vector<int64_t>;

size_t AxisOf(int64_t axis, size_t rank) {
  const auto count = static_cast<int64_t>(rank);
  if (axis < -count || axis >= count)
    throw InputError(fmt::format("{} is not one of its {} axes", axis, rank));
  return (axis + count) % count;
}

void RequireOneForEachAxis(const Shape& values, const Tensor& x) {
  if (values.size() != x.rank())
    throw InputError(fmt::format("has {} numbers for {} axes", values.size(), x.rank()));
}

int64_t StepAlong(const Shape& shape, size_t axis) {
  return static_cast<int64_t>(
      ElementCount({shape.begin() + static_cast<ptrdiff_t>(axis) + 1, shape.end()}));
}

// `place` gives the position in x for each of the result's `extent`, or -1.
template <class Place>
Offsets OffsetsAlong(const Tensor& x, size_t axis, int64_t extent, const Place& place) {
  Offsets offsets(ElementCount({extent}));
  const int64_t step = std::max<int64_t>(StepAlong(x.shape(), axis), 1);
  for (int64_t i = 0; i < extent; ++i) offsets[i] = place(i) * step;
  return offsets;
}

Offsets WholeAxis(const Tensor& x, size_t axis) {
  return OffsetsAlong(x, axis, x.shape()[axis], [](int64_t i) { return i; });
}

std::vector<Offsets> WholeAxes(const Tensor& x) {
  std::vector<Offsets> axes(x.rank());
  for (size_t axis = 0; axis < x.rank(); ++axis) axes[axis] = WholeAxis(x, axis);
  return axes;
}

// Each element of the result lies at the sum of its offsets along all axes.
Tensor Picked(const Tensor& x, const std::vector<Offsets>& axes, const Tensor& fill = Tensor()) {
  Shape shape(axes.size());
  std::ranges::transform(axes, shape.begin(), [](const Offsets& axis) { return std::ssize(axis); });
  const size_t width = Bytes(x.dtype());
  std::vector<std::byte> bytes(ElementCount(shape) * width);
  std::byte* into = bytes.data();
  const auto visit = [&](const auto& self, size_t axis, int64_t offset) -> void {
    if (axis == axes.size()) {
      into =
          std::copy_n(offset < 0 ? fill.bytes().data() : &x.bytes()[offset * width], width, into);
      return;
    }
    for (const int64_t own : axes[axis])
      self(self, axis + 1, own < 0 || offset < 0 ? -1 : offset + own);
  };
  if (!bytes.empty()) visit(visit, 0, 0);
  return {x.dtype(), shape, std::move(bytes)};
}

// Where position i of an axis of n lies, when it may be outside. -1 for the constant.
int64_t PlaceWithin(int64_t i, int64_t n, Border border) {
  const auto modulo = [i](int64_t period) { return (i % period + period) % period; };
  if (0 <= i && i < n) return i;
  if (border == Border::kConstant) return -1;
  if (n == 0) throw InputError("cannot take its border from an empty axis");
  if (border == Border::kEdge || n == 1) return std::clamp<int64_t>(i, 0, n - 1);
  if (border == Border::kWrap) return modulo(n);
  if (border == Border::kSymmetric) return std::min(modulo(2 * n), 2 * n - 1 - modulo(2 * n));
  return std::min(modulo(2 * n - 2), 2 * n - 2 - modulo(2 * n - 2));
}

int64_t Bounded(int64_t amount) {
  if (!RangeOf(DType::kInt32).Contains(amount))
    throw InputError(fmt::format("{} is too large", amount));
  return amount;
}

}  // namespace

Shape IntegersIn(const Tensor& list) {
  if (IsFloat(list.dtype())) throw InputError("has floats where it needs integers");
  return list.Ints();
}

Tensor Reshaped(const Tensor& x, Shape shape) {
  if (const auto open = std::ranges::find(shape, -1); open != shape.end()) {
    *open = 1;
    *open = static_cast<int64_t>(x.size() / std::max<size_t>(ElementCount(shape), 1));
  }
  if (ElementCount(shape) != x.size())
    throw InputError(fmt::format("cannot make {} of {}", ShapeText(shape), ShapeText(x.shape())));
  return x.Reshaped(std::move(shape));
}

Tensor Squeezed(const Tensor& x, const Shape& axes) {
  std::set<size_t> dropped;
  for (const int64_t axis : axes) dropped.insert(AxisOf(axis, x.rank()));
  Shape shape;
  for (size_t axis = 0; axis < x.rank(); ++axis) {
    if (axes.empty() ? x.shape()[axis] != 1 : !dropped.contains(axis))
      shape.push_back(x.shape()[axis]);
  }
  return Reshaped(x, shape);
}

Tensor Unsqueezed(const Tensor& x, const Shape& axes) {
  std::set<size_t> added;
  for (const int64_t axis : axes) added.insert(AxisOf(axis, x.rank() + axes.size()));
  if (added.size() != axes.size()) throw InputError("has an axis twice");
  Shape shape = x.shape();
  for (const size_t axis : added) shape.insert(shape.begin() + static_cast<ptrdiff_t>(axis), 1);
  return Reshaped(x, shape);
}

Tensor Permuted(const Tensor& x, const Shape& order) {
  RequireOneForEachAxis(order, x);
  std::set<size_t> seen;
  std::vector<Offsets> axes;
  for (const int64_t axis : order) {
    if (!seen.insert(AxisOf(axis, x.rank())).second) throw InputError("has an axis twice");
    axes.push_back(WholeAxis(x, AxisOf(axis, x.rank())));
  }
  return Picked(x, axes);
}

Tensor Sliced(const Tensor& x, std::vector<Stride> strides) {
  if (strides.size() > x.rank())
    throw InputError(fmt::format("slices more than its {} axes", x.rank()));
  strides.resize(x.rank());
  std::vector<Offsets> axes(x.rank());
  for (size_t axis = 0; axis < x.rank(); ++axis) {
    const int64_t n = x.shape()[axis];
    const int64_t step = std::clamp(strides[axis].step, -n - 1, n + 1);
    if (step == 0) throw InputError("has a step of 0");
    const int64_t back = step < 0 ? 1 : 0;
    const auto limited = [&](int64_t i) { return std::clamp(i < 0 ? i + n : i, -back, n - back); };
    const int64_t begin = limited(strides[axis].begin);
    const int64_t length = (limited(strides[axis].end) - begin) * (1 - 2 * back);
    const int64_t count = (std::max<int64_t>(length, 0) + std::abs(step) - 1) / std::abs(step);
    axes[axis] = OffsetsAlong(x, axis, count, [&](int64_t i) { return begin + i * step; });
  }
  return Picked(x, axes);
}

Tensor Padded(const Tensor& x, const Shape& before, const Shape& after, Border border,
              const Tensor& fill) {
  RequireOneForEachAxis(before, x);
  RequireOneForEachAxis(after, x);
  if (fill.dtype() != x.dtype() || fill.size() != 1)
    throw InputError("must pad with one value of its type");
  Shape shape = x.shape();
  for (size_t axis = 0; axis < x.rank(); ++axis)
    shape[axis] += Bounded(before[axis]) + Bounded(after[axis]);
  ElementCount(shape);
  std::vector<Offsets> axes(x.rank());
  for (size_t axis = 0; axis < x.rank(); ++axis) {
    axes[axis] = OffsetsAlong(x, axis, shape[axis], [&](int64_t i) {
      return PlaceWithin(i - before[axis], x.shape()[axis], border);
    });
  }
  return Picked(x, axes, fill);
}

Tensor Tiled(const Tensor& x, const Shape& repeats) {
  RequireOneForEachAxis(repeats, x);
  Shape after = x.shape();
  for (size_t axis = 0; axis < x.rank(); ++axis) after[axis] *= Bounded(repeats[axis]) - 1;
  return Padded(x, Shape(x.rank()), after, Border::kWrap, Tensor::OfBits(x.dtype(), {}, {0}));
}

Tensor Expanded(const Tensor& x, const Shape& shape) {
  std::optional<Shape> repeats = Broadcast(x.shape(), shape);
  if (!repeats)
    throw InputError(
        fmt::format("cannot stretch {} to {}", ShapeText(x.shape()), ShapeText(shape)));
  Shape own = x.shape();
  own.insert(own.begin(), repeats->size() - own.size(), 1);
  for (size_t axis = 0; axis < own.size(); ++axis) {
    if (own[axis] != 1) (*repeats)[axis] = 1;
  }
  return Tiled(x.Reshaped(own), *repeats);
}

Tensor Joined(const TensorList& parts, int64_t axis) {
  if (parts.empty()) throw InputError("has no input");
  const Tensor& first = parts.front();
  const size_t along = AxisOf(axis, first.rank());
  Shape shape = first.shape();
  shape[along] = 0;
  for (const Tensor& part : parts) {
    Shape fitting = first.shape();
    if (part.rank() == first.rank()) fitting[along] = part.shape()[along];
    if (part.dtype() != first.dtype() || part.shape() != fitting) {
      throw InputError(fmt::format("cannot join {} {} to {} {}", Name(part.dtype()),
                                   ShapeText(part.shape()), Name(first.dtype()),
                                   ShapeText(first.shape())));
    }
    shape[along] += fitting[along];
  }
  std::vector<std::byte> bytes;
  bytes.reserve(ElementCount(shape) * Bytes(first.dtype()));
  const size_t rows = ElementCount({shape.begin(), shape.begin() + static_cast<ptrdiff_t>(along)});
  for (size_t row = 0; row < rows; ++row) {
    for (const Tensor& part : parts) {
      const size_t length = part.bytes().size() / rows;
      std::ranges::copy(part.bytes().subspan(row * length, length), std::back_inserter(bytes));
    }
  }
  return {first.dtype(), shape, std::move(bytes)};
}

TensorList SplitInto(const Tensor& x, int64_t axis, Shape sizes) {
  const size_t along = AxisOf(axis, x.rank());
  int64_t rest = x.shape()[along];
  for (const int64_t size : sizes) rest -= Bounded(size);
  if (const auto open = std::ranges::find(sizes, -1); open != sizes.end())
    *open += std::exchange(rest, 0);
  if (rest != 0 || std::ranges::any_of(sizes, [](int64_t size) { return size < 0; }))
    throw InputError(fmt::format("cannot split {} into {}", x.shape()[along], ShapeText(sizes)));
  std::vector<Stride> strides(along + 1);
  strides[along].end = 0;
  TensorList parts;
  for (const int64_t size : sizes) {
    strides[along] = {strides[along].end, strides[along].end + size};
    parts.push_back(Sliced(x, strides));
  }
  return parts;
}

TensorList SplitEvenly(const Tensor& x, int64_t axis, int64_t parts) {
  if (parts < 1) throw InputError("has no output");
  Shape sizes(parts, (x.shape()[AxisOf(axis, x.rank())] + parts - 1) / parts);
  sizes.back() = -1;
  return SplitInto(x, axis, sizes);
}

Tensor Gathered(const Tensor& x, const Tensor& indexes, int64_t axis) {
  const size_t along = AxisOf(axis, x.rank());
  const int64_t n = x.shape()[along];
  const Shape wanted = IntegersIn(indexes);
  std::vector<Offsets> axes = WholeAxes(x);
  axes[along] = OffsetsAlong(x, along, static_cast<int64_t>(indexes.size()), [&](int64_t i) {
    const int64_t index = wanted[i];
    if (index < -n || index >= n)
      throw InputError(fmt::format("the index {} is outside an axis of {}", index, n));
    return (index + n) % n;
  });
  Shape shape = x.shape();
  shape.insert(shape.erase(shape.begin() + static_cast<ptrdiff_t>(along)), indexes.shape().begin(),
               indexes.shape().end());
  return Picked(x, axes).Reshaped(shape);
}

Tensor PlaceOfExtreme(const Tensor& x, int64_t axis, const Extreme& extreme) {
  const size_t along = AxisOf(axis, x.rank());
  Shape shape = x.shape();
  const auto n = static_cast<size_t>(std::exchange(shape[along], 1));
  if (n == 0) throw InputError("has an empty axis");
  const auto step = static_cast<size_t>(StepAlong(shape, along));
  const double sign = extreme.is_least ? -1 : 1;
  std::vector<int64_t> places(ElementCount(shape));
  for (size_t i = 0; i < places.size(); ++i) {
    const size_t first = i / step * step * n + i % step;
    double best = sign * x.FloatAt(first);
    for (size_t k = 1; k < n; ++k) {
      const double value = sign * x.FloatAt(first + k * step);
      if (!(value > best) && !(value == best && extreme.takes_last)) continue;
      best = value;
      places[i] = static_cast<int64_t>(k);
    }
  }
  return Tensor::OfInts(extreme.dtype, shape, places);
}

Tensor Converted(const Tensor& integers, DType dtype) {
  if (integers.dtype() == dtype) return integers;
  return IsFloat(dtype) ? Tensor::OfFloats(dtype, integers.shape(), integers.Floats())
                        : Tensor::OfInts(dtype, integers.shape(), integers.Ints());
}

Tensor Combined(char symbol, const Tensor& a, const Tensor& b) {
  const Tensor left = Expanded(a, b.shape());
  const Tensor right = Expanded(b, a.shape());
  std::vector<int64_t> values = left.Ints();
  for (size_t i = 0; i < values.size(); ++i) {
    const int64_t one = Bounded(values[i]);
    const int64_t other = Bounded(right.IntAt(i));
    if (symbol == '/' && other == 0) throw InputError("divides by 0");
    if (symbol == '+') values[i] = one + other;
    if (symbol == '-') values[i] = one - other;
    if (symbol == '*') values[i] = one * other;
    if (symbol == '/') values[i] = one / other;
  }
  return Tensor::OfInts(a.dtype(), left.shape(), values);
}

Tensor EveryByte(DType dtype) {
  std::vector<uint64_t> patterns(256);
  std::iota(patterns.begin(), patterns.end(), 0);
  return Tensor::OfBits(dtype, {256}, patterns);
}

Tensor LookedUp(const Tensor& codes, const Tensor& table) {
  if (Bits(codes.dtype()) != 8) throw InputError("needs codes of 8 bits");
  std::vector<std::byte> bytes(codes.bytes().begin(), codes.bytes().end());
  for (std::byte& byte : bytes) byte = table.bytes()[std::to_integer<uint8_t>(byte)];
  return {table.dtype(), codes.shape(), std::move(bytes)};
}

Tensor VectorOf(DType dtype, const Shape& values) {
  return Tensor::OfInts(dtype, {std::ssize(values)}, values);
}

}  // namespace qverify
