#include "core/tensor.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <utility>

#include "core/input_error.h"
#include "core/numbers/float_bits.h"

namespace qverify {
namespace {

static_assert(std::endian::native == std::endian::little, "tensors are stored in host order");

void CheckFits(DType dtype, int64_t value, size_t index) {
  const IntRange range = RangeOf(dtype);
  if (range.Contains(value)) return;
  throw InputError(fmt::format("element {} is {}, outside {}'s range {} to {}", index, value,
                               Name(dtype), range.min, range.max));
}

void CheckCount(const Shape& shape, size_t count) {
  const size_t wanted = ElementCount(shape);
  if (count == wanted) return;
  throw InputError(
      fmt::format("shape {} needs {} values, but there are {}", ShapeText(shape), wanted, count));
}

// Calls `action` with a zero of the unsigned type that has `bytes` bytes.
template <class Action>
auto WithWord(size_t bytes, const Action& action) {
  if (bytes == 1) return action(uint8_t{});
  if (bytes == 2) return action(uint16_t{});
  if (bytes == 4) return action(uint32_t{});
  return action(uint64_t{});
}

template <class T>
std::vector<std::byte> LowBytes(DType dtype, const std::vector<T>& values) {
  std::vector<std::byte> bytes(values.size() * Bytes(dtype));
  WithWord(Bytes(dtype), [values = std::span(values), to = bytes.data()](auto word) {
    for (size_t i = 0; i < values.size(); ++i)
      std::memcpy(to + i * sizeof(word), &values[i], sizeof(word));
  });
  return bytes;
}

}  // namespace

size_t ElementCount(const Shape& shape) {
  if (shape.size() > kMaxRank) {
    throw InputError(fmt::format("a rank of {} is over the limit of {}", shape.size(), kMaxRank));
  }
  // An empty tensor is limited by its other extents, so that no partial product overflows.
  size_t nonzero_product = 1;
  for (const int64_t extent : shape) {
    if (extent < 0) throw InputError(fmt::format("shape {} is negative", ShapeText(shape)));
    const size_t factor = std::max<size_t>(static_cast<size_t>(extent), 1);
    if (factor > kMaxElements / nonzero_product) {
      throw InputError(fmt::format("shape {} is over the limit of 2^{} elements", ShapeText(shape),
                                   std::countr_zero(kMaxElements)));
    }
    nonzero_product *= factor;
  }
  return std::ranges::count(shape, 0) > 0 ? 0 : nonzero_product;
}

std::string ShapeText(const Shape& shape) { return fmt::format("[{}]", fmt::join(shape, ", ")); }

std::vector<int64_t> Coordinates(const Shape& shape, size_t index) {
  std::vector<int64_t> coordinates(shape.size());
  auto rest = static_cast<int64_t>(index);
  for (size_t axis = shape.size(); axis-- > 0;) {
    coordinates[axis] = rest % shape[axis];
    rest /= shape[axis];
  }
  return coordinates;
}

Tensor::Tensor() : Tensor(DType::kInt32, {}, std::vector<std::byte>(sizeof(int32_t))) {}

Tensor::Tensor(DType dtype, Shape shape, std::vector<std::byte> little_endian_bytes)
    : dtype_(dtype),
      shape_(std::move(shape)),
      size_(ElementCount(shape_)),
      bytes_(std::make_shared<const std::vector<std::byte>>(std::move(little_endian_bytes))) {
  if (bytes_->size() != size_ * Bytes(dtype)) {
    throw InputError(fmt::format("{} of shape {} needs {} bytes, but there are {}", Name(dtype),
                                 ShapeText(shape_), size_ * Bytes(dtype), bytes_->size()));
  }
  if (Bits(dtype) >= 8) return;
  const IntRange range = IsFloat(dtype) ? IntRange{0, (1 << Bits(dtype)) - 1} : RangeOf(dtype);
  for (size_t i = 0; i < size_; ++i) {
    if (range.Contains(IntAt(i))) continue;
    if (!IsFloat(dtype)) CheckFits(dtype, IntAt(i), i);
    throw InputError(fmt::format("element {} is the byte {:#04x}, but {} has only the low {} bits",
                                 i, BitsAt(i), Name(dtype), Bits(dtype)));
  }
}

Tensor Tensor::OfBits(DType dtype, Shape shape, const std::vector<uint64_t>& patterns) {
  CheckCount(shape, patterns.size());
  return {dtype, std::move(shape), LowBytes(dtype, patterns)};
}

Tensor Tensor::OfInts(DType dtype, Shape shape, const std::vector<int64_t>& values) {
  const IntRange range = RangeOf(dtype);
  for (size_t i = 0; i < values.size(); ++i) {
    if (!range.Contains(values[i])) CheckFits(dtype, values[i], i);
  }
  CheckCount(shape, values.size());
  return {dtype, std::move(shape), LowBytes(dtype, values)};
}

Tensor Tensor::OfFloats(DType dtype, Shape shape, const std::vector<double>& values) {
  std::vector<uint64_t> patterns(values.size());
  const FloatFormat& format = FormatOf(dtype);
  for (size_t i = 0; i < values.size(); ++i) {
    if (!format.has_nan && std::isnan(values[i]))
      throw InputError(fmt::format("element {} is nan, which {} lacks", i, Name(dtype)));
    patterns[i] = EncodeFloat(format, values[i]);
  }
  return OfBits(dtype, std::move(shape), patterns);
}

uint64_t Tensor::BitsAt(size_t index) const {
  return WithWord(Bytes(dtype_), [&](auto word) -> uint64_t {
    std::memcpy(&word, &(*bytes_)[index * sizeof(word)], sizeof(word));
    return word;
  });
}

int64_t Tensor::IntAt(size_t index) const {
  const uint64_t bits = BitsAt(index);
  if (!IsSigned(dtype_)) return static_cast<int64_t>(bits);
  const size_t unused_bits = 64 - 8 * Bytes(dtype_);
  return static_cast<int64_t>(bits << unused_bits) >> unused_bits;
}

double Tensor::FloatAt(size_t index) const {
  return IsFloat(dtype_) ? DecodeFloat(dtype_, BitsAt(index)) : static_cast<double>(IntAt(index));
}

std::string Tensor::TextAt(size_t index) const {
  return IsFloat(dtype_) ? FloatText(FloatAt(index)) : std::to_string(IntAt(index));
}

std::vector<int64_t> Tensor::Ints() const {
  std::vector<int64_t> values(size_);
  for (size_t i = 0; i < size_; ++i) values[i] = IntAt(i);
  return values;
}

std::vector<double> Tensor::Floats() const {
  std::vector<double> values(size_);
  for (size_t i = 0; i < size_; ++i) values[i] = FloatAt(i);
  return values;
}

Tensor Tensor::Reshaped(Shape shape) const {
  CheckCount(shape, size_);
  Tensor result = *this;
  result.shape_ = std::move(shape);
  return result;
}

bool operator==(const Tensor& a, const Tensor& b) {
  return a.dtype_ == b.dtype_ && a.shape_ == b.shape_ && *a.bytes_ == *b.bytes_;
}

bool SameElement(const Tensor& a, const Tensor& b, size_t index) {
  if (a.BitsAt(index) == b.BitsAt(index)) return true;
  return IsFloat(a.dtype()) && std::isnan(a.FloatAt(index)) && std::isnan(b.FloatAt(index));
}

}  // namespace qverify
