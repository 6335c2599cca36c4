// What the tests of the API share.
#pragma once

#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include "optimized/api/api.h"

namespace qverify::api::internal {

inline const Scheme kInt8 = Scheme::Affine(DType::kInt8);

// These two fail the test, by throwing, if there is an error.
inline void Must(Status status) {
  if (!status.ok()) throw std::runtime_error(std::string(status.message()));
}

template <class T>
T Must(Result<T> result) {
  Must(result.status());
  return *std::move(result);
}

template <class T>
std::string ErrorOf(const Result<T>& result) {
  return result.ok() ? "no error" : std::string(result.status().message());
}

inline Tensor Floats(const std::vector<float>& values, const Shape& shape) {
  return Must(MakeTensor(values, shape));
}

inline Tensor Floats(const std::vector<float>& values) {
  return Floats(values, {static_cast<int64_t>(values.size())});
}

}  // namespace qverify::api::internal
