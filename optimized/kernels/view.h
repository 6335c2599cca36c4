// Arrays whose element type is known only at run time. They may lie at any byte alignment.
#pragma once

#include <cstddef>
#include <cstdint>
#include <iterator>
#include <span>
#include <type_traits>

#include "core/dtype.h"

namespace qverify::kernels {

template <class T>
constexpr DType DTypeOf() {
  if constexpr (std::is_same_v<T, float>) {
    return DType::kFloat32;
  } else if constexpr (std::is_same_v<T, int8_t>) {
    return DType::kInt8;
  } else if constexpr (std::is_same_v<T, uint8_t>) {
    return DType::kUInt8;
  } else if constexpr (std::is_same_v<T, int16_t>) {
    return DType::kInt16;
  } else if constexpr (std::is_same_v<T, uint16_t>) {
    return DType::kUInt16;
  } else if constexpr (std::is_same_v<T, int32_t>) {
    return DType::kInt32;
  } else {
    static_assert(std::is_same_v<T, int64_t>, "give the DType and the bytes instead");
    return DType::kInt64;
  }
}

template <class Byte>
struct BasicView {
  DType dtype = DType::kFloat32;
  std::span<Byte> bytes;

  // In elements.
  size_t size() const { return bytes.size() / Bytes(dtype); }
  bool Holds(DType type, size_t elements) const {
    return dtype == type && size() == elements && bytes.size() % Bytes(dtype) == 0;
  }
};

using ConstView = BasicView<const std::byte>;
using MutableView = BasicView<std::byte>;

// These view a vector, an array or a span.
template <class Range>
ConstView ViewOf(const Range& values) {
  const std::span span(std::data(values), std::size(values));
  return {DTypeOf<typename decltype(span)::value_type>(), std::as_bytes(span)};
}

template <class Range>
MutableView MutableViewOf(Range&& values) {
  const std::span span(std::data(values), std::size(values));
  return {DTypeOf<typename decltype(span)::value_type>(), std::as_writable_bytes(span)};
}

}  // namespace qverify::kernels
