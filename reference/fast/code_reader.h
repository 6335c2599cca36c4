#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>

#include "core/tensor.h"

namespace qverify::reference {

// Tensor::IntAt() for codes of up to 16 bits, quick enough for an inner loop. It refers to the
// tensor.
class CodeReader {
 public:
  explicit CodeReader(const Tensor& codes)
      : bytes_(codes.bytes().data()),
        is_wide_(Bytes(codes.dtype()) > 1),
        sign_bit_(IsSigned(codes.dtype()) ? 1 << (8 * Bytes(codes.dtype()) - 1) : 0) {}

  int32_t operator[](size_t index) const {
    uint16_t bits = 0;
    if (is_wide_) {
      std::memcpy(&bits, bytes_ + 2 * index, 2);
    } else {
      bits = std::to_integer<uint8_t>(bytes_[index]);
    }
    return (bits ^ sign_bit_) - sign_bit_;
  }

 private:
  const std::byte* bytes_;
  bool is_wide_;
  int32_t sign_bit_;
};

// A channel's zero point, for codes of up to 16 bits. A scalar serves every channel.
inline int32_t ZeroPointAt(const Tensor& zero_points, size_t channel) {
  return static_cast<int32_t>(zero_points.IntAt(zero_points.rank() == 0 ? 0 : channel));
}

}  // namespace qverify::reference
