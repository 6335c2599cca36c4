#include "core/formats/internal/tensor_json.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <optional>

#include "core/formats/internal/base64.h"
#include "core/formats/internal/input_file.h"
#include "core/formats/internal/npy.h"
#include "core/input_error.h"
#include "core/numbers/float_bits.h"
#include "core/operator.h"
#include "core/support/text.h"

namespace qverify::internal {
namespace {

constexpr size_t kMostReadableElements = 256;
constexpr std::array<std::string_view, 6> kKeys = {"dtype",  "shape", "base64",
                                                   "values", "npy",   "raw"};

// The one member that holds the elements.
const JsonMember& DataMember(const Json& json) {
  std::vector<const JsonMember*> data;
  for (const JsonMember& member : json.AsObject()) {
    if (std::ranges::find(kKeys, member.key) == kKeys.end()) {
      throw InputError(UnknownChoice("key", member.key, {kKeys.begin(), kKeys.end()}));
    }
    const bool describes = member.key == "dtype" || member.key == "shape";
    if (!describes && !member.value.is_null()) data.push_back(&member);
  }
  if (data.size() != 1) throw InputError("needs exactly one of base64, values, npy and raw");
  return *data.front();
}

std::optional<DType> StatedType(const Json& json) {
  const Json* dtype = json.Find("dtype");
  if (dtype == nullptr) return std::nullopt;
  return Within("dtype", [&] { return ParseDType(dtype->AsString()); });
}

std::optional<Shape> StatedShape(const Json& json) {
  const Json* extents = json.Find("shape");
  if (extents == nullptr) return std::nullopt;
  Shape shape = Within("shape", [&] { return extents->AsInts(); });
  ElementCount(shape);
  return shape;
}

Tensor ReadValues(const Json& json, DType dtype, const Shape& shape) {
  const Json::List& items = json.AsList();
  if (!items.empty() && items.front().kind == Json::Kind::kList) {
    throw InputError("must be a flat list; a tensor's shape goes under \"shape\"");
  }
  if (!IsFloat(dtype)) return Tensor::OfInts(dtype, shape, json.AsInts());
  std::vector<double> values(items.size());
  for (size_t i = 0; i < items.size(); ++i) {
    try {
      values[i] = items[i].AsFloat(dtype);
    } catch (const InputError& error) {
      throw InputError(fmt::format("element {} {}", i, error.what()));
    }
  }
  return Tensor::OfFloats(dtype, shape, values);
}

Tensor ReadRaw(const std::filesystem::path& path, DType dtype, const Shape& shape) {
  InputFile file = InputFile::Regular(path);
  const size_t size = ElementCount(shape) * Bytes(dtype);
  if (file.remaining() != size) {
    throw InputError(fmt::format("{} of shape {} needs {} bytes, but there are {}", Name(dtype),
                                 ShapeText(shape), size, file.remaining()));
  }
  return {dtype, shape, file.Read(size)};
}

Tensor ReadData(const JsonMember& data, std::optional<DType> dtype,
                const std::optional<Shape>& shape, const std::filesystem::path& folder) {
  if (data.key == "values") return ReadValues(data.value, *dtype, *shape);
  if (data.key == "base64") return {*dtype, *shape, DecodeBase64(data.value.AsString())};
  const std::filesystem::path path = folder / data.value.AsString();
  return Within(Printable(path.string()), [&] {
    if (data.key == "raw") return ReadRaw(path, *dtype, *shape);
    Tensor tensor = ReadNpy(path, dtype);
    if (!shape || *shape == tensor.shape()) return tensor;
    throw InputError(
        fmt::format("has shape {}, not {}", ShapeText(tensor.shape()), ShapeText(*shape)));
  });
}

std::string TensorJson(const Tensor& tensor, std::string_view key, std::string_view data) {
  return fmt::format(R"({{"dtype": "{}", "shape": {}, "{}": {}}})", Name(tensor.dtype()),
                     ShapeText(tensor.shape()), key, data);
}

// The text "nan" has neither a sign nor a payload.
bool ValuesKeepEveryBit(const Tensor& tensor) {
  if (!IsFloat(tensor.dtype())) return true;
  for (size_t i = 0; i < tensor.size(); ++i) {
    if (EncodeFloat(tensor.dtype(), tensor.FloatAt(i)) != tensor.BitsAt(i)) return false;
  }
  return true;
}

}  // namespace

Tensor ReadTensor(const Json& json, const std::filesystem::path& folder) {
  const JsonMember& data = DataMember(json);
  const std::optional<DType> dtype = StatedType(json);
  const std::optional<Shape> shape = StatedShape(json);
  if (data.key != "npy" && !dtype) throw InputError("dtype", "is required");
  if (data.key != "npy" && !shape) throw InputError("shape", "is required");
  return Within(data.key, [&] { return ReadData(data, dtype, shape, folder); });
}

Tensor ReadBareTensor(const Json& json, DType dtype) {
  if (json.kind == Json::Kind::kList) {
    return ReadValues(json, dtype, {static_cast<int64_t>(json.AsList().size())});
  }
  if (IsFloat(dtype)) return Tensor::OfFloats(dtype, {}, {json.AsFloat(dtype)});
  return Tensor::OfInts(dtype, {}, {json.AsInt()});
}

std::string Base64TensorJson(const Tensor& tensor) {
  return TensorJson(tensor, "base64", '"' + EncodeBase64(tensor.bytes()) + '"');
}

std::string NpyTensorJson(const Tensor& tensor, std::string_view path) {
  return TensorJson(tensor, "npy", QuoteJson(path));
}

std::string RawTensorJson(const Tensor& tensor, std::string_view path) {
  return TensorJson(tensor, "raw", QuoteJson(path));
}

std::string ReadableTensorJson(const Tensor& tensor) {
  if (tensor.size() > kMostReadableElements || !ValuesKeepEveryBit(tensor)) {
    return Base64TensorJson(tensor);
  }
  std::vector<std::string> texts(tensor.size());
  for (size_t i = 0; i < texts.size(); ++i) {
    texts[i] = IsFloat(tensor.dtype()) ? FloatJson(tensor.FloatAt(i)) : tensor.TextAt(i);
  }
  return TensorJson(tensor, "values", ListJson(texts));
}

std::string FloatJson(double value) {
  if (!std::isfinite(value)) return '"' + FloatText(value) + '"';
  // Many JSON libraries read a negative zero as the integer 0.
  if (value == 0 && std::signbit(value)) return R"("-0.0")";
  std::string text = FloatText(value);
  double detour = 0;
  std::from_chars(text.data(), text.data() + text.size(), detour);
  if (RoundedTo(DType::kFloat32, detour) == value) return text;
  return fmt::format("{:.9g}", value);
}

}  // namespace qverify::internal
