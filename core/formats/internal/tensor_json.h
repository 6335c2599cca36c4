// The spellings of a tensor.
#pragma once

#include <filesystem>
#include <string>

#include "core/dtype.h"
#include "core/formats/internal/json.h"
#include "core/tensor.h"

namespace qverify::internal {

// An object with base64, values, npy or raw. Paths are relative to `folder`. Throws InputError.
Tensor ReadTensor(const Json& json, const std::filesystem::path& folder);

// A bare number as a scalar, or a flat list as a vector. Throws InputError.
Tensor ReadBareTensor(const Json& json, DType dtype);

std::string Base64TensorJson(const Tensor& tensor);
std::string NpyTensorJson(const Tensor& tensor, std::string_view path);
std::string RawTensorJson(const Tensor& tensor, std::string_view path);

// With `values` if they are few and keep every bit, and with `base64` otherwise.
std::string ReadableTensorJson(const Tensor& tensor);

// A JSON value that gives `value` back whether it is rounded once to its type or through a double.
std::string FloatJson(double value);

}  // namespace qverify::internal
