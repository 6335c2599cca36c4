// Arrays as people save them: .npy files, the members of .npz files, and files of bare bytes.

#ifndef QVERIFY_CORE_FORMATS_MODEL_ARRAY_FILE_H_
#define QVERIFY_CORE_FORMATS_MODEL_ARRAY_FILE_H_

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "core/tensor.h"

namespace qverify {

// Functions throw InputError, naming the file.
class ArrayFile {
 public:
  // The one array of a file, or each of an .npz. The content says which kind it is.
  static std::vector<ArrayFile> In(const std::filesystem::path& path);

  // Of a member of an .npz, without ".npy". Empty for a whole file.
  const std::string& member() const { return member_; }
  std::string where() const;

  // Absent for bare bytes, and for a NumPy type that qverify lacks.
  std::optional<DType> StoredType() const;

  // Converts to `dtype`, provided that no element changes its value. Without one, float64 becomes
  // float32 in that way. Bare bytes need a type, and give a vector.
  Tensor Read(std::optional<DType> dtype) const;

  bool is_bare() const { return kind_ == Kind::kBare; }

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

#endif  // QVERIFY_CORE_FORMATS_MODEL_ARRAY_FILE_H_
