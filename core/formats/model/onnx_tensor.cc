#include "core/formats/model/onnx_tensor.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <map>
#include <string>

#include "core/formats/model/mapped_file.h"
#include "core/formats/model/onnx_schema.h"
#include "core/formats/model/packing.h"
#include "core/formats/model/readers.h"
#include "core/input_error.h"
#include "core/support/text.h"

namespace qverify::internal {
namespace {

namespace fs = std::filesystem;

bool IsInside(const fs::path& file, const fs::path& folder) {
  const fs::path relative = file.lexically_relative(folder);
  return !relative.empty() && *relative.begin() != "..";
}

// A download cache links both a model and its data into one other folder, so the folder where the
// model really lies counts too.
fs::path ExternalPath(const fs::path& location, const fs::path& model) {
  const fs::path folder = fs::canonical(fs::absolute(model).parent_path());
  if (location.is_absolute() || !IsInside((folder / location).lexically_normal(), folder))
    throw InputError("lies outside the model's folder");
  std::error_code error;
  fs::path real = fs::canonical(folder / location, error);
  if (error) throw InputError("cannot be read", error.message());
  if (!IsInside(real, folder) && !IsInside(real, fs::canonical(model).parent_path()))
    throw InputError("is a link that leads outside the model's folder");
  return real;
}

uint64_t Count(std::string_view text) {
  uint64_t count = 0;
  const char* first = std::to_address(text.begin());
  const auto [stop, error] = std::from_chars(first, first + text.size(), count);
  if (error != std::errc() || stop != first + text.size())
    throw InputError(Quoted(text) + " is not a number of bytes");
  return count;
}

Tensor ReadExternal(const Message& tensor, DType dtype, const Shape& shape, const fs::path& model) {
  std::map<std::string_view, std::string_view> entries = {{"offset", "0"}};
  for (const Message& entry : tensor.Children(onnx::tensor::kExternal))
    entries[entry.Text(onnx::entry::kKey)] = entry.Text(onnx::entry::kValue);

  return Within("its external data " + Quoted(entries["location"]), [&] {
    const MappedFile file(ExternalPath(entries["location"], model));
    const uint64_t size = file.bytes().size();
    const uint64_t offset = Count(entries["offset"]);
    const uint64_t length = entries.contains("length") ? Count(entries["length"])
                                                       : PackedSize(dtype, ElementCount(shape));
    if (offset > size || length > size - offset) {
      throw InputError(fmt::format(
          "is cut short: it has {} bytes, but {} are needed from offset {}", size, length, offset));
    }
    return Unpack(dtype, shape, file.bytes().substr(offset, length));
  });
}

Tensor ReadListed(const Message& tensor, DType dtype, const Shape& shape) {
  if (dtype == DType::kFloat32)
    return Tensor::OfBits(dtype, shape, tensor.FloatBits(onnx::tensor::kFloats));
  const std::vector<int64_t> values =
      tensor.Ints(dtype == DType::kInt64 ? onnx::tensor::kInt64s : onnx::tensor::kInt32s);
  // The list has an entry for each element, or if a byte holds several whole ones, for each byte.
  if (IsFloat(dtype) && Bits(dtype) > 4)
    return Tensor::OfBits(dtype, shape, {values.begin(), values.end()});
  if (Bits(dtype) >= 8) return Tensor::OfInts(dtype, shape, values);
  std::string packed(values.size(), '\0');
  std::ranges::transform(values, packed.begin(),
                         [](int64_t byte) { return static_cast<char>(byte); });
  return Unpack(dtype, shape, packed);
}

}  // namespace

Tensor ReadOnnxTensor(const Message& tensor, const fs::path& model) {
  const std::optional<DType> dtype = onnx::ElementType(tensor.Int(onnx::tensor::kType).value_or(0));
  if (!dtype) throw NotCovered{"it has a type of element that qverify lacks"};
  const Shape shape = tensor.Ints(onnx::tensor::kShape);
  ElementCount(shape);
  if (tensor.Int(onnx::tensor::kIsExternal) == 1) return ReadExternal(tensor, *dtype, shape, model);
  if (const auto raw = tensor.Bytes(onnx::tensor::kRaw)) return Unpack(*dtype, shape, *raw);
  return ReadListed(tensor, *dtype, shape);
}

}  // namespace qverify::internal
