// Arrays as people save them: .npy files, the members of .npz files, and files of bare bytes.

#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "core/tensor.h"

namespace qverify {

// An array as it is stored, in any of NumPy's types of number.
struct StoredArray {
  char kind = 'V';   // NumPy's letter: one of "biufc", or 'V' for bytes of an unknown meaning.
  size_t width = 1;  // Bytes an element.
  Shape shape;
  std::vector<std::byte> bytes;  // Little-endian, in row-major order.
};

// Functions throw InputError, naming the file.
class ArrayFile {
 public:
  // The one array of a file, or each of an .npz. A .npy is known by its content, whatever its
  // name. An archive needs the suffix .npz or .npy. Any other file is bare bytes.
  static std::vector<ArrayFile> In(const std::filesystem::path& path);

  // Of a member of an .npz, without ".npy". Empty for a whole file.
  const std::string& member() const { return member_; }
  std::string where() const;

  // Absent for bare bytes, and for a NumPy type that qverify lacks.
  std::optional<DType> StoredType() const;

  // Converts to `dtype`, provided that no element changes its value. Without one, float64 becomes
  // float32 in that way. Bare bytes need a type, and give a vector. So do codes of under 8 bits
  // that are packed into bytes, which the number of `elements` helps to tell.
  Tensor Read(std::optional<DType> dtype, std::optional<size_t> elements = std::nullopt) const;

  // Bare bytes give a vector of kind 'V'.
  StoredArray ReadAsStored(std::optional<size_t> elements) const;

  bool is_bare() const { return kind_ == Kind::kBare; }
  // Whether both are one array of one file, by whatever paths.
  bool IsSameAs(const ArrayFile& other) const;

 private:
  enum class Kind : uint8_t { kNpy, kMember, kBare };

  ArrayFile(Kind kind, std::filesystem::path path, std::string member = "", unsigned index = 0);

  template <class Action>
  auto WithSource(const Action& action) const;

  Kind kind_;
  std::filesystem::path path_;
  std::string member_;
  unsigned index_;  // Within the archive.
};

}  // namespace qverify
