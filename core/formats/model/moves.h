// What the nodes that only move or select data do, in either format. An axis may be negative. Each
// function throws InputError if its arguments do not fit together.

#pragma once

#include <cstdint>
#include <vector>

#include "core/model.h"

namespace qverify {

// The elements of an operand such as a shape or a list of axes.
Shape IntegersIn(const Tensor& list);

// One extent may be -1, for whatever is left.
Tensor Reshaped(const Tensor& x, Shape shape);
// Without any axes, those of one element.
Tensor Squeezed(const Tensor& x, const Shape& axes);
// The axes count in the result.
Tensor Unsqueezed(const Tensor& x, const Shape& axes);
Tensor Permuted(const Tensor& x, const Shape& order);

// As a slice of Python: ends may be negative, or lie far outside.
struct Stride {
  int64_t begin = 0;
  int64_t end = INT64_MAX;
  int64_t step = 1;
};

// `strides` may leave out the last axes.
Tensor Sliced(const Tensor& x, std::vector<Stride> strides);

enum class Border : uint8_t { kConstant, kEdge, kReflect, kSymmetric, kWrap };

// `fill` has one element, of the type of x. A negative amount crops.
Tensor Padded(const Tensor& x, const Shape& before, const Shape& after, Border border,
              const Tensor& fill);
Tensor Tiled(const Tensor& x, const Shape& repeats);
// As in NumPy, with `shape` stretching too.
Tensor Expanded(const Tensor& x, const Shape& shape);

Tensor Joined(const TensorList& parts, int64_t axis);
// One size may be -1, for whatever is left.
TensorList SplitInto(const Tensor& x, int64_t axis, Shape sizes);
// All of one size, but for a shorter last one.
TensorList SplitEvenly(const Tensor& x, int64_t axis, int64_t parts);
Tensor Gathered(const Tensor& x, const Tensor& indexes, int64_t axis);

struct Extreme {
  bool is_least = false;
  bool takes_last = false;  // Of equals.
  DType dtype = DType::kInt64;
};

// The place of the extreme along an axis, which keeps an extent of 1.
Tensor PlaceOfExtreme(const Tensor& x, int64_t axis, const Extreme& extreme);

// Integers that the other type holds; or as floats, rounded to the nearest.
Tensor Converted(const Tensor& integers, DType dtype);

// `symbol` is one of "+-*/". A quotient is truncated. For the arithmetic of shapes and indexes.
Tensor Combined(char symbol, const Tensor& a, const Tensor& b);

// All 256 codes of an 8-bit type, in the order of their bits.
Tensor EveryByte(DType dtype);
// `table` has an entry for each of those.
Tensor LookedUp(const Tensor& codes, const Tensor& table);

Tensor VectorOf(DType dtype, const Shape& values);

}  // namespace qverify
