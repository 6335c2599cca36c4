// Reading a user's file, with every failure as an InputError.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <memory>
#include <vector>

namespace qverify::internal {

// Bytes whose number is known beforehand.
class ByteSource {
 public:
  virtual ~ByteSource() = default;

  virtual uint64_t remaining() const = 0;
  // The count is checked before anything is allocated.
  virtual std::vector<std::byte> Read(size_t count) = 0;
};

// Messages leave out the file's name, which the caller puts in front.
class InputFile final : public ByteSource {
 public:
  explicit InputFile(const std::filesystem::path& path);
  static InputFile StandardInput();
  // Refuses a pipe or a device, whose size cannot be checked and which may never end.
  static InputFile Regular(const std::filesystem::path& path);

  // The next byte, or EOF.
  int Get() {
    const int byte = getc_unlocked(file_.get());
    if (byte == EOF) CheckError();
    return byte;
  }
  int Peek() { return std::ungetc(Get(), file_.get()); }

  // These need a Regular() file.
  uint64_t remaining() const override { return remaining_; }
  std::vector<std::byte> Read(size_t count) override;

  int descriptor() const { return fileno(file_.get()); }

 private:
  struct Closer {
    void operator()(std::FILE* file) const;
  };

  InputFile() = default;
  void CheckError() const;

  std::unique_ptr<std::FILE, Closer> file_;
  uint64_t remaining_ = 0;
};

}  // namespace qverify::internal
