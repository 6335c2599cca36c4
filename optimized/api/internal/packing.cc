#include "optimized/api/internal/packing.h"

#include <cstdint>
#include <span>
#include <utility>
#include <vector>

namespace qverify::api::internal {
namespace {

template <size_t kBits>
std::byte FieldOf(std::byte code) {
  if constexpr (kBits == 1) return ~code >> 7;
  return code & std::byte{(1 << kBits) - 1};
}

// `sign_bit` is that of a signed field, and 0 for an unsigned one.
template <size_t kBits>
std::byte CodeOf(std::byte bits, int sign_bit) {
  const int field = std::to_integer<int>(bits) & ((1 << kBits) - 1);
  return static_cast<std::byte>(kBits == 1 ? 2 * field - 1 : (field ^ sign_bit) - sign_bit);
}

// Whole bytes come first, in a loop of fixed shape that compilers vectorize.
template <size_t kBits>
void PackFields(std::span<const std::byte> codes, std::span<std::byte> packed) {
  constexpr size_t kFields = 8 / kBits;
  const size_t whole_bytes = codes.size() / kFields;
  for (size_t i = 0; i < whole_bytes; ++i) {
    std::byte byte{};
    for (size_t j = 0; j < kFields; ++j)
      byte |= FieldOf<kBits>(codes[i * kFields + j]) << j * kBits;
    packed[i] = byte;
  }
  for (size_t j = 0; j < codes.size() % kFields; ++j) {
    packed[whole_bytes] |= FieldOf<kBits>(codes[whole_bytes * kFields + j]) << j * kBits;
  }
}

template <size_t kBits>
void UnpackFields(std::span<const std::byte> packed, int sign_bit, std::span<std::byte> codes) {
  constexpr size_t kFields = 8 / kBits;
  const size_t whole_bytes = codes.size() / kFields;
  for (size_t i = 0; i < whole_bytes; ++i) {
    const std::byte byte = packed[i];
    for (size_t j = 0; j < kFields; ++j) {
      codes[i * kFields + j] = CodeOf<kBits>(byte >> j * kBits, sign_bit);
    }
  }
  for (size_t j = 0; j < codes.size() % kFields; ++j) {
    codes[whole_bytes * kFields + j] = CodeOf<kBits>(packed[whole_bytes] >> j * kBits, sign_bit);
  }
}

}  // namespace

size_t StoredBits(const Scheme& scheme) {
  return scheme.mode == Mode::kBinary ? 1 : static_cast<size_t>(Bits(scheme.dtype));
}

size_t StoredBytes(const Scheme& scheme, size_t codes) {
  return (codes * StoredBits(scheme) + 7) / 8;
}

Tensor Pack(const Tensor& codes, const Scheme& scheme) {
  const size_t size = StoredBytes(scheme, codes.size());
  std::vector<std::byte> packed(size);
  if (StoredBits(scheme) == 1) PackFields<1>(codes.bytes(), packed);
  if (StoredBits(scheme) == 2) PackFields<2>(codes.bytes(), packed);
  if (StoredBits(scheme) == 4) PackFields<4>(codes.bytes(), packed);
  return {DType::kUInt8, {static_cast<int64_t>(size)}, std::move(packed)};
}

Tensor Unpack(const Tensor& packed, const Scheme& scheme, const Shape& shape) {
  const int sign_bit = IsSigned(scheme.dtype) ? 1 << (Bits(scheme.dtype) - 1) : 0;
  std::vector<std::byte> codes(ElementCount(shape));
  if (StoredBits(scheme) == 1) UnpackFields<1>(packed.bytes(), sign_bit, codes);
  if (StoredBits(scheme) == 2) UnpackFields<2>(packed.bytes(), sign_bit, codes);
  if (StoredBits(scheme) == 4) UnpackFields<4>(packed.bytes(), sign_bit, codes);
  return {scheme.dtype, shape, std::move(codes)};
}

}  // namespace qverify::api::internal
