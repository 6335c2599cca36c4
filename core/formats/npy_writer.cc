#include "core/formats/npy_writer.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "core/formats/internal/npy.h"

namespace qverify {
namespace {

std::string Header(const Tensor& tensor) {
  constexpr size_t kPrefixBytes = 10;
  constexpr size_t kAlignment = 64;
  const char integer_kind = IsSigned(tensor.dtype()) ? 'i' : 'u';
  std::string text =
      fmt::format("{{'descr': '<{}{}', 'fortran_order': False, 'shape': ({}{}), }}",
                  IsFloat(tensor.dtype()) ? 'f' : integer_kind, Bytes(tensor.dtype()),
                  fmt::join(tensor.shape(), ", "), tensor.rank() == 1 ? "," : "");
  while ((kPrefixBytes + text.size() + 1) % kAlignment != 0) text += ' ';
  text += '\n';
  const std::string version_and_length = {1, 0, static_cast<char>(text.size() % 256),
                                          static_cast<char>(text.size() / 256)};
  return "\x93NUMPY" + version_and_length + text;
}

}  // namespace

std::string NpyBytes(const Tensor& tensor) {
  if (internal::IsOpaqueInNumPy(tensor.dtype())) {
    return NpyBytes(Tensor::OfFloats(DType::kFloat32, tensor.shape(), tensor.Floats()));
  }
  std::string bytes = Header(tensor);
  for (const std::byte byte : tensor.bytes()) bytes += static_cast<char>(byte);
  return bytes;
}

}  // namespace qverify
