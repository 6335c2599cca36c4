#pragma once

#include <filesystem>
#include <memory>
#include <string>

#include "core/tensor.h"

namespace qverify {

// Writes arrays one at a time, so that none need stay in memory. Functions throw InputError, naming
// the file.
class NpzWriter {
 public:
  explicit NpzWriter(std::filesystem::path path);
  ~NpzWriter();

  void Add(const std::string& name, const Tensor& tensor);
  // Until then the file is no archive.
  void Finish();

 private:
  struct Archive;

  void Require(int succeeded) const;

  std::filesystem::path path_;
  std::unique_ptr<Archive> archive_;
};

inline void WriteNpz(const std::filesystem::path& path, const Tensors& tensors) {
  NpzWriter writer(path);
  for (const auto& [name, tensor] : tensors) writer.Add(name, tensor);
  writer.Finish();
}

}  // namespace qverify
