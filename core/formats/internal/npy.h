// NumPy's .npy files, versions 1 to 3.
#ifndef QVERIFY_CORE_FORMATS_INTERNAL_NPY_H_
#define QVERIFY_CORE_FORMATS_INTERNAL_NPY_H_

#include <filesystem>
#include <optional>

#include "core/dtype.h"
#include "core/tensor.h"

namespace qverify::internal {

// Converts to `dtype` if one is given, provided that no element changes its value.
// Throws InputError, without the file's name.
Tensor ReadNpy(const std::filesystem::path& path, std::optional<DType> dtype);

}  // namespace qverify::internal

#endif  // QVERIFY_CORE_FORMATS_INTERNAL_NPY_H_
