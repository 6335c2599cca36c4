// What the whole API shares: errors as values, and plain tensors.
#pragma once

#include <cstring>
#include <vector>

#include "core/dtype.h"
#include "core/tensor.h"
#include "optimized/kernels/status.h"
#include "optimized/kernels/target.h"
#include "optimized/kernels/view.h"

namespace qverify::api {

using kernels::Result;
using kernels::Status;
using kernels::Target;

// Copies the elements, which must fill `shape`.
Result<Tensor> MakeTensor(kernels::ConstView elements, Shape shape);

template <class T>
Result<Tensor> MakeTensor(const std::vector<T>& elements, const Shape& shape) {
  return MakeTensor(kernels::ViewOf(elements), shape);
}

// T must be the tensor's own type. Types under 8 bits come as int8_t or uint8_t.
template <class T>
Result<std::vector<T>> ToVector(const Tensor& tensor) {
  DType stored = tensor.dtype();
  if (Bits(stored) < 8) stored = IsSigned(stored) ? DType::kInt8 : DType::kUInt8;
  if (stored != kernels::DTypeOf<T>()) return Status::Invalid("the tensor has another type");
  std::vector<T> elements(tensor.size());
  if (!elements.empty()) std::memcpy(elements.data(), tensor.bytes().data(), tensor.bytes().size());
  return elements;
}

}  // namespace qverify::api
