#include "core/formats/model/array_file.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "core/formats/internal/input_file.h"
#include "core/formats/internal/npy.h"
#include "core/formats/model/packing.h"
#include "core/formats/model/zip.h"
#include "core/input_error.h"
#include "core/support/text.h"

namespace qverify {
namespace {

using internal::ByteSource;
using internal::InputFile;

std::string_view AsText(const std::vector<std::byte>& bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

std::string FirstBytes(const std::filesystem::path& path) {
  InputFile file = InputFile::Regular(path);
  return std::string(AsText(file.Read(std::min<uint64_t>(file.remaining(), 6))));
}

// Printable throughout, and mostly numbers with something between them. Codes may happen to look
// so, but text never has as few bytes as numbers.
bool IsText(std::string_view bytes, std::optional<size_t> elements) {
  constexpr size_t kBytesLookedAt = 4096;
  if (elements && bytes.size() <= *elements) return false;
  const std::string_view start = bytes.substr(0, kBytesLookedAt);
  const auto count_of = [&](std::string_view letters) {
    return std::ranges::count_if(
        start, [&](char byte) { return letters.find(byte) != std::string_view::npos; });
  };
  const auto digits = count_of("0123456789");
  const auto separators = count_of(" \t\r\n,;");
  const auto printable =
      std::ranges::count_if(start, [](char byte) { return ' ' <= byte && byte <= '~'; });
  return printable + count_of("\t\r\n") == std::ssize(start) && digits > 0 && separators > 0 &&
         2 * (digits + separators + count_of("+-.eE[]")) > std::ssize(start);
}

StoredArray ReadBare(ByteSource& source, size_t width, std::optional<size_t> elements) {
  ElementCount({static_cast<int64_t>(source.remaining() / width)});
  StoredArray array = {.shape = {static_cast<int64_t>(source.remaining())}};
  array.bytes = source.Read(source.remaining());
  if (IsText(AsText(array.bytes), elements))
    throw InputError("holds numbers as text; save them as .npy, or as raw little-endian bytes");
  return array;
}

// A type under 8 bits has a byte for each element, or is packed.
Tensor NarrowCodes(const StoredArray& array, DType dtype, std::optional<size_t> elements) {
  const std::string_view bytes = AsText(array.bytes);
  const bool has_packed_size =
      elements && *elements != bytes.size() && PackedSize(dtype, *elements) == bytes.size();
  if (!has_packed_size) {
    if (std::optional<Tensor> codes = FromLowBits(dtype, array.shape, bytes))
      return *std::move(codes);
    if (elements || array.shape.size() != 1)
      throw InputError(fmt::format("holds bytes that are not {} codes", Name(dtype)));
  }
  const size_t count = elements.value_or(bytes.size() * 8 / Bits(dtype));
  return Unpack(dtype, {static_cast<int64_t>(count)}, bytes);
}

Tensor BareTensor(ByteSource& source, std::optional<DType> dtype, std::optional<size_t> elements) {
  if (!dtype) throw InputError("holds bare bytes, and nothing states their type");
  StoredArray array = ReadBare(source, Bytes(*dtype), elements);
  if (Bits(*dtype) < 8) return NarrowCodes(array, *dtype, elements);
  if (array.bytes.size() % Bytes(*dtype) != 0) {
    throw InputError(fmt::format("has {} bytes, which is not a whole number of {} elements",
                                 array.bytes.size(), Name(*dtype)));
  }
  const Shape shape = {static_cast<int64_t>(array.bytes.size() / Bytes(*dtype))};
  return {*dtype, shape, std::move(array.bytes)};
}

StoredArray StoredData(ByteSource& source, const internal::NpyHeader& header) {
  return {header.kind, header.width, header.shape, ReadNpyBytes(source, header)};
}

}  // namespace

ArrayFile::ArrayFile(Kind kind, std::filesystem::path path, std::string member, unsigned index)
    : kind_(kind), path_(std::move(path)), member_(std::move(member)), index_(index) {}

std::vector<ArrayFile> ArrayFile::In(const std::filesystem::path& path) {
  return Within(path.string(), [&]() -> std::vector<ArrayFile> {
    const std::string suffix = Lowercase(path.extension().string());
    const std::string start = FirstBytes(path);
    const bool is_archive = start.starts_with("PK\x03\x04");
    if (start == "\x93NUMPY" || (suffix == ".npy" && !is_archive)) return {{Kind::kNpy, path}};
    if (suffix != ".npz" && suffix != ".npy") return {{Kind::kBare, path}};

    std::vector<ArrayFile> arrays;
    const std::vector<std::string> members = internal::ZipMembers(path);
    for (unsigned i = 0; i < members.size(); ++i) {
      if (!members[i].ends_with(".npy")) continue;
      arrays.push_back({Kind::kMember, path, members[i].substr(0, members[i].size() - 4), i});
    }
    return arrays;
  });
}

std::string ArrayFile::where() const {
  return kind_ == Kind::kMember ? fmt::format("{}[{}]", path_.string(), member_) : path_.string();
}

template <class Action>
auto ArrayFile::WithSource(const Action& action) const {
  return Within(where(), [&] {
    if (kind_ == Kind::kMember) return action(*internal::OpenZipMember(path_, index_));
    InputFile file = InputFile::Regular(path_);
    return action(file);
  });
}

std::optional<DType> ArrayFile::StoredType() const {
  if (is_bare()) return std::nullopt;
  return WithSource([](ByteSource& source) { return OwnType(ReadNpyHeader(source)); });
}

Tensor ArrayFile::Read(std::optional<DType> dtype, std::optional<size_t> elements) const {
  return WithSource([&](ByteSource& source) {
    if (is_bare()) return BareTensor(source, dtype, elements);
    const internal::NpyHeader header = ReadNpyHeader(source);
    if (dtype && Bits(*dtype) < 8 && header.width == 1 && !(IsFloat(*dtype) && header.kind == 'i'))
      return NarrowCodes(StoredData(source, header), *dtype, elements);
    if (!dtype && !OwnType(header) && header.kind != 'V')
      dtype = header.kind == 'f' ? DType::kFloat32 : DType::kInt64;
    return ReadNpyData(source, header, dtype);
  });
}

StoredArray ArrayFile::ReadAsStored(std::optional<size_t> elements) const {
  return WithSource([&](ByteSource& source) {
    return is_bare() ? ReadBare(source, 1, elements) : StoredData(source, ReadNpyHeader(source));
  });
}

bool ArrayFile::IsSameAs(const ArrayFile& other) const {
  std::error_code error;
  return index_ == other.index_ && std::filesystem::equivalent(path_, other.path_, error);
}

}  // namespace qverify
