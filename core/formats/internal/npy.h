// NumPy's .npy files, versions 1 to 3.
#pragma once

#include <cstddef>
#include <filesystem>
#include <optional>
#include <vector>

#include "core/dtype.h"
#include "core/formats/internal/npy_header.h"
#include "core/tensor.h"

namespace qverify::internal {

// NumPy lacks these types, and saves the arrays of ml_dtypes as opaque bytes.
constexpr bool IsOpaqueInNumPy(DType dtype) {
  return dtype == DType::kBFloat16 || IsSmallFloat(dtype);
}

// Converts to `dtype` if one is given, provided that no element changes its value.
// Throws InputError, without the file's name.
Tensor ReadNpy(const std::filesystem::path& path, std::optional<DType> dtype);

// The same, for what follows a header that has been read.
Tensor ReadNpyData(ByteSource& file, const NpyHeader& header, std::optional<DType> dtype);

// The same, unconverted: little-endian elements in row-major order.
std::vector<std::byte> ReadNpyBytes(ByteSource& file, const NpyHeader& header);

// The type that has the file's own bits, if there is one.
std::optional<DType> OwnType(const NpyHeader& header);

}  // namespace qverify::internal
