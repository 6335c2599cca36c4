#include "core/formats/internal/npy.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <utility>

#include "core/formats/internal/input_file.h"
#include "core/formats/internal/npy_header.h"
#include "core/input_error.h"
#include "core/numbers/float_bits.h"

namespace qverify::internal {
namespace {

using ByteVector = std::vector<std::byte>;

void SwapBytes(ByteVector& bytes, size_t width) {
  for (size_t i = 0; i < bytes.size(); i += width) std::reverse(&bytes[i], &bytes[i] + width);
}

// In Fortran order the first coordinate runs fastest.
ByteVector ToRowMajor(const ByteVector& bytes, const Shape& shape, size_t width) {
  ByteVector result(bytes.size());
  for (size_t from = 0; from < bytes.size() / width; ++from) {
    size_t rest = from;
    size_t to = 0;
    for (const int64_t signed_extent : shape) {
      const auto extent = static_cast<size_t>(signed_extent);
      to = to * extent + rest % extent;
      rest /= extent;
    }
    std::memcpy(&result[to * width], &bytes[from * width], width);
  }
  return result;
}

std::optional<int64_t> WholeNumber(double value) {
  if (value != std::trunc(value) || value < -0x1p63 || value >= 0x1p63) return std::nullopt;
  return static_cast<int64_t>(value);
}

// These return the bits of the same value in `dtype`, if it has that value.
std::optional<uint64_t> ConvertFloat(double value, DType dtype) {
  if (IsFloat(dtype)) {
    return HasValue(dtype, value) ? std::optional(EncodeFloat(dtype, value)) : std::nullopt;
  }
  const std::optional<int64_t> whole = WholeNumber(value);
  if (!whole || !RangeOf(dtype).Contains(*whole)) return std::nullopt;
  return static_cast<uint64_t>(*whole);
}

std::optional<uint64_t> ConvertInt(int64_t value, DType dtype) {
  if (IsFloat(dtype)) {
    const auto real = static_cast<double>(value);
    return WholeNumber(real) == value ? ConvertFloat(real, dtype) : std::nullopt;
  }
  if (!RangeOf(dtype).Contains(value)) return std::nullopt;
  return static_cast<uint64_t>(value);
}

uint64_t ConvertElement(uint64_t bits, const NpyHeader& header, DType dtype, size_t index) {
  const auto checked = [&](std::optional<uint64_t> converted, auto value) {
    if (converted) return *converted;
    throw InputError(
        fmt::format("element {} is {}, which {} cannot hold exactly", index, value, Name(dtype)));
  };
  if (header.kind == 'f') {
    const DType narrow = header.width == 2 ? DType::kFloat16 : DType::kFloat32;
    const double real = header.width == 8 ? std::bit_cast<double>(bits) : DecodeFloat(narrow, bits);
    return checked(ConvertFloat(real, dtype), real);
  }
  if (header.kind == 'u') {
    const auto value = static_cast<int64_t>(bits);
    return checked(value < 0 ? std::nullopt : ConvertInt(value, dtype), bits);
  }
  const size_t unused_bits = 64 - 8 * header.width;
  const int64_t value = static_cast<int64_t>(bits << unused_bits) >> unused_bits;
  return checked(ConvertInt(value, dtype), value);
}

ByteVector Convert(const ByteVector& bytes, const NpyHeader& header, DType dtype) {
  const size_t count = bytes.size() / header.width;
  ByteVector result(count * Bytes(dtype));
  for (size_t i = 0; i < count; ++i) {
    uint64_t bits = 0;
    std::memcpy(&bits, &bytes[i * header.width], header.width);
    bits = ConvertElement(bits, header, dtype, i);
    std::memcpy(&result[i * Bytes(dtype)], &bits, Bytes(dtype));
  }
  return result;
}

// Libraries hand out the codes of small floats as uint8.
bool HoldsBitsOf(const NpyHeader& header, DType dtype) {
  return header.kind == 'V' || (IsSmallFloat(dtype) && OwnType(header) == DType::kUInt8);
}

DType ChooseType(const NpyHeader& header, std::optional<DType> stated) {
  if (header.kind == 'b' || header.kind == 'c' || header.width > 8)
    throw InputError(fmt::format("has the unsupported NumPy type '{}'", header.descr));
  if (!stated) {
    if (const std::optional<DType> own = OwnType(header)) return *own;
    throw InputError(fmt::format("has the NumPy type '{}', so it needs a dtype", header.descr));
  }
  if (header.kind == 'V' && !(IsOpaqueInNumPy(*stated) && header.width == Bytes(*stated))) {
    throw InputError(fmt::format("holds opaque bytes ('{}'), not {}", header.descr, Name(*stated)));
  }
  const bool holds_integers = header.kind == 'i' || header.kind == 'u';
  if (holds_integers && !HoldsBitsOf(header, *stated) && IsFloat(*stated) &&
      header.width == Bytes(*stated)) {
    throw InputError(
        fmt::format("holds integers ('{}'), which could be the values or the bits of "
                    "{}; save values as floats, or bits as raw",
                    header.descr, Name(*stated)));
  }
  return *stated;
}

}  // namespace

std::optional<DType> OwnType(const NpyHeader& header) {
  if (header.kind != 'f' && header.kind != 'i' && header.kind != 'u') return std::nullopt;
  const std::string_view family = header.kind == 'f' ? "float" : "int";
  return DTypeNamed(fmt::format("{}{}{}", header.kind == 'u' ? "u" : "", family, 8 * header.width));
}

Tensor ReadNpy(const std::filesystem::path& path, std::optional<DType> dtype) {
  InputFile file = InputFile::Regular(path);
  const NpyHeader header = ReadNpyHeader(file);
  return ReadNpyData(file, header, dtype);
}

ByteVector ReadNpyBytes(ByteSource& file, const NpyHeader& header) {
  const size_t size = ElementCount(header.shape) * header.width;
  if (file.remaining() != size) {
    throw InputError(fmt::format("'{}' of shape {} needs {} bytes, but there are {}", header.descr,
                                 ShapeText(header.shape), size, file.remaining()));
  }
  ByteVector bytes = file.Read(size);
  if (header.big_endian) SwapBytes(bytes, header.width / (header.kind == 'c' ? 2 : 1));
  if (header.fortran_order) bytes = ToRowMajor(bytes, header.shape, header.width);
  return bytes;
}

Tensor ReadNpyData(ByteSource& file, const NpyHeader& header, std::optional<DType> dtype) {
  const DType type = ChooseType(header, dtype);
  ByteVector bytes = ReadNpyBytes(file, header);
  if (!HoldsBitsOf(header, type) && OwnType(header) != type) bytes = Convert(bytes, header, type);
  return {type, header.shape, std::move(bytes)};
}

}  // namespace qverify::internal
