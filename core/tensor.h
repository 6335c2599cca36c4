#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "core/dtype.h"

namespace qverify {

using Shape = std::vector<int64_t>;

// Limits that turn a mistaken shape into a message, before anything is allocated.
inline constexpr size_t kMaxElements = size_t{1} << 28;
inline constexpr size_t kMaxRank = 32;

// Throws InputError for a negative extent, or beyond the limits above.
size_t ElementCount(const Shape& shape);

// For example "[2, 3]".
std::string ShapeText(const Shape& shape);

// The coordinates of a row-major index.
std::vector<int64_t> Coordinates(const Shape& shape, size_t index);

// An immutable row-major array. Copies share their storage.
class Tensor {
 public:
  // An int32 scalar 0.
  Tensor();

  // Each of these throws InputError if the data does not fill the shape or fit the type.
  Tensor(DType dtype, Shape shape, std::vector<std::byte> little_endian_bytes);
  static Tensor OfInts(DType dtype, Shape shape, const std::vector<int64_t>& values);
  // Rounds each value to `dtype`.
  static Tensor OfFloats(DType dtype, Shape shape, const std::vector<double>& values);
  // Takes the low bits of each pattern.
  static Tensor OfBits(DType dtype, Shape shape, const std::vector<uint64_t>& patterns);

  static Tensor Scalar(float value) { return OfFloats(DType::kFloat32, {}, {value}); }
  static Tensor Scalar(int32_t value) { return OfInts(DType::kInt32, {}, {value}); }

  DType dtype() const { return dtype_; }
  const Shape& shape() const { return shape_; }
  size_t rank() const { return shape_.size(); }
  size_t size() const { return size_; }
  std::span<const std::byte> bytes() const { return *bytes_; }

  uint64_t BitsAt(size_t index) const;
  int64_t IntAt(size_t index) const;   // Needs an integer type.
  double FloatAt(size_t index) const;  // Of any type. Exact, except for an int64 beyond 2^53.
  std::string TextAt(size_t index) const;
  std::vector<int64_t> Ints() const;
  std::vector<double> Floats() const;

  // The same elements in another shape.
  Tensor Reshaped(Shape shape) const;

  // Equal types, shapes and bytes.
  friend bool operator==(const Tensor& a, const Tensor& b);

 private:
  DType dtype_;
  Shape shape_;
  size_t size_;
  std::shared_ptr<const std::vector<std::byte>> bytes_;
};

using Tensors = std::map<std::string, Tensor, std::less<>>;

// Elements are equal if their bits are, so the sign of zero counts; any NaN equals any NaN.
// Needs tensors of one type.
bool SameElement(const Tensor& a, const Tensor& b, size_t index);

}  // namespace qverify
