#include "core/formats/model/packing.h"

#include <fmt/format.h>

#include <utility>
#include <vector>

#include "core/input_error.h"

namespace qverify {
namespace {

// The code in the lowest bits of `byte`, as a Tensor stores it.
std::byte LowestCode(DType dtype, unsigned byte) {
  const int values = 1 << Bits(dtype);
  const int code = static_cast<int>(byte) % values;
  return static_cast<std::byte>(!IsFloat(dtype) && code > RangeOf(dtype).max ? code - values
                                                                             : code);
}

}  // namespace

Tensor Unpack(DType dtype, const Shape& shape, std::string_view bytes) {
  const size_t count = ElementCount(shape);
  const size_t needed = PackedSize(dtype, count);
  if (bytes.size() != needed) {
    throw InputError(fmt::format("{} of shape {} needs {} bytes, but there are {}", Name(dtype),
                                 ShapeText(shape), needed, bytes.size()));
  }
  const auto* stored = reinterpret_cast<const std::byte*>(bytes.data());
  const int bits = Bits(dtype);
  if (bits >= 8) return {dtype, shape, {stored, stored + needed}};

  std::vector<std::byte> wide(count);
  for (size_t i = 0; i < count; ++i) {
    // A code of 6 bits may go on in the next byte.
    const size_t first = i * bits / 8;
    const auto next = first + 1 < needed ? std::to_integer<unsigned>(stored[first + 1]) : 0;
    wide[i] =
        LowestCode(dtype, (next << 8 | std::to_integer<unsigned>(stored[first])) >> (i * bits % 8));
  }
  return {dtype, shape, std::move(wide)};
}

std::optional<Tensor> FromLowBits(DType dtype, const Shape& shape, std::string_view bytes) {
  std::vector<std::byte> wide(bytes.size());
  for (size_t i = 0; i < wide.size(); ++i) {
    const auto byte = static_cast<uint8_t>(bytes[i]);
    wide[i] = LowestCode(dtype, byte);
    if (byte >> Bits(dtype) != 0 && wide[i] != std::byte{byte}) return std::nullopt;
  }
  return Tensor(dtype, shape, std::move(wide));
}

}  // namespace qverify
