#include "core/formats/model/array_file.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "core/formats/internal/input_file.h"
#include "core/formats/internal/npy.h"
#include "core/formats/model/zip.h"
#include "core/input_error.h"
#include "core/text.h"

namespace qverify {
namespace {

using internal::ByteSource;
using internal::InputFile;

std::string FirstBytes(const std::filesystem::path& path) {
  InputFile file = InputFile::Regular(path);
  const std::vector<std::byte> bytes = file.Read(std::min<uint64_t>(file.remaining(), 6));
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

Tensor ReadBare(ByteSource& source, std::optional<DType> dtype) {
  if (!dtype) throw InputError("holds bare bytes, and nothing states their type");
  if (source.remaining() % Bytes(*dtype) != 0) {
    throw InputError(fmt::format("has {} bytes, which is not a whole number of {} elements",
                                 source.remaining(), Name(*dtype)));
  }
  const Shape shape = {static_cast<int64_t>(source.remaining() / Bytes(*dtype))};
  ElementCount(shape);
  return {*dtype, shape, source.Read(source.remaining())};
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

Tensor ArrayFile::Read(std::optional<DType> dtype) const {
  return WithSource([&](ByteSource& source) {
    if (is_bare()) return ReadBare(source, dtype);
    const internal::NpyHeader header = ReadNpyHeader(source);
    if (!dtype && !OwnType(header) && header.kind != 'V')
      dtype = header.kind == 'f' ? DType::kFloat32 : DType::kInt64;
    return ReadNpyData(source, header, dtype);
  });
}

}  // namespace qverify
