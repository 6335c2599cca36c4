#include "properties/model/any_numbers.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <limits>

#include "core/input_error.h"
#include "core/numbers/float_bits.h"
#include "core/support/text.h"
#include "properties/model/reinterpretation.h"

namespace qverify::model {
namespace {

static_assert(std::numeric_limits<long double>::digits >= 64, "it must hold every 64-bit integer");

bool IsReal(const StoredArray& array) { return array.kind == 'f' || array.kind == 'c'; }

// Part 0 is the real one, and part 1 the imaginary.
long double NumberAt(const StoredArray& array, size_t index, size_t part) {
  if (part == 1 && array.kind != 'c') return 0;
  const size_t width = array.width / (array.kind == 'c' ? 2 : 1);
  const std::byte* bytes = &array.bytes[index * array.width + part * width];
  if (width > sizeof(uint64_t)) {
    long double wide = 0;
    std::memcpy(&wide, bytes, std::min(width, sizeof(wide)));
    return wide;
  }
  uint64_t bits = 0;
  std::memcpy(&bits, bytes, width);
  if (IsReal(array) && width == sizeof(double)) return std::bit_cast<double>(bits);
  if (IsReal(array)) return DecodeFloat(width == 2 ? DType::kFloat16 : DType::kFloat32, bits);
  if (array.kind == 'b') return bits == 0 ? 0 : 1;
  if (array.kind != 'i') return bits;
  const size_t unused_bits = 64 - 8 * width;
  return static_cast<int64_t>(bits << unused_bits) >> unused_bits;
}

// 0 if they are the same. Floats differ by units in the last place of a float64.
int64_t StepsBetween(long double from, long double to, bool are_real) {
  constexpr long double kMostSteps = 1 << 30;
  if (std::isnan(from) || std::isnan(to))
    return std::isnan(from) && std::isnan(to) ? 0 : Histogram::kNan;
  if (from == to) return std::signbit(from) == std::signbit(to) ? 0 : (std::signbit(to) ? -1 : 1);
  const double smaller = static_cast<double>(std::min(std::abs(from), std::abs(to)));
  const long double step = are_real ? std::nextafter(smaller, HUGE_VAL) - smaller : 1;
  const long double steps = std::fmax(std::fmin(std::abs(to - from) / step, kMostSteps), 1);
  return static_cast<int64_t>(to < from ? -steps : steps);
}

int64_t DifferenceAt(const StoredArray& first, const StoredArray& second, size_t index) {
  if (first.kind == 'V' || second.kind == 'V') {
    const size_t start = index * first.width;
    const int order = std::memcmp(&second.bytes[start], &first.bytes[start], first.width);
    return std::clamp(order, -1, 1);
  }
  for (const size_t part : {0, 1}) {
    const int64_t steps = StepsBetween(NumberAt(first, index, part), NumberAt(second, index, part),
                                       IsReal(first) || IsReal(second));
    if (steps != 0) return steps;
  }
  return 0;
}

// Gives bare bytes the type of `like`, or else the width that the tensor's shape implies.
void Interpret(StoredArray& bare, const StoredArray* like, std::optional<size_t> elements) {
  if (like != nullptr) {
    bare.kind = like->kind;
    bare.width = like->width;
  } else if (elements && *elements != 0) {
    bare.width = std::max<size_t>(bare.bytes.size() / *elements, 1);
  }
  if (bare.bytes.size() % bare.width != 0)
    throw InputError(
        fmt::format("has {} bytes, which is not a whole number of elements", bare.bytes.size()));
  bare.shape = {static_cast<int64_t>(bare.bytes.size() / bare.width)};
}

}  // namespace

Histogram CompareAnyNumbers(const ArrayFile& first, const ArrayFile& second,
                            const ModelTensor& tensor) {
  const std::optional<size_t> elements = ElementsOf(tensor);
  StoredArray one = first.ReadAsStored(elements);
  StoredArray other = second.ReadAsStored(elements);
  const auto settle = [&](const ArrayFile& file, StoredArray& array, const StoredArray* like) {
    Within(file.where(), [&] {
      if (file.is_bare()) Interpret(array, like, elements);
      const bool is_free = !tensor.shape || (array.shape.size() == 1 && !elements);
      if (is_free || FittedShape(array.shape, *tensor.shape)) return;
      throw InputError(fmt::format("holds shape {}, but the tensor {} has shape {}",
                                   ShapeText(array.shape), Quoted(tensor.name),
                                   PatternText(*tensor.shape)));
    });
  };
  settle(first, one, second.is_bare() ? nullptr : &other);
  settle(second, other, first.is_bare() ? nullptr : &one);
  if (!FittedShape(one.shape, other.shape) && !FittedShape(other.shape, one.shape)) {
    throw InputError(fmt::format("the tensor {} has shape {} in {}, but {} in {}",
                                 Quoted(tensor.name), ShapeText(one.shape), first.where(),
                                 ShapeText(other.shape), second.where()));
  }
  // Bytes of an unknown meaning can be set only against bits, or against their like.
  const bool is_opaque = one.kind == 'V' || other.kind == 'V';
  if (is_opaque && (one.width != other.width || IsReal(one) || IsReal(other))) {
    throw InputError(fmt::format("{} and {} hold {} in types that cannot be compared",
                                 first.where(), second.where(), Quoted(tensor.name)));
  }

  Histogram differences = {.elements = ElementCount(one.shape)};
  for (size_t index = 0; index < differences.elements; ++index) {
    const int64_t difference = DifferenceAt(one, other, index);
    if (difference != 0) differences.AddDifference(difference);
  }
  return differences;
}

}  // namespace qverify::model
