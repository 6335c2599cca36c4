// Reading a user's file, with every failure as an InputError.
#ifndef QVERIFY_CORE_FORMATS_INTERNAL_INPUT_FILE_H_
#define QVERIFY_CORE_FORMATS_INTERNAL_INPUT_FILE_H_

#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <memory>
#include <vector>

namespace qverify::internal {

// Messages leave out the file's name, which the caller puts in front.
class InputFile {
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

  // These need a Regular() file. The count is checked before anything is allocated.
  uint64_t remaining() const { return remaining_; }
  std::vector<std::byte> Read(size_t count);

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

#endif  // QVERIFY_CORE_FORMATS_INTERNAL_INPUT_FILE_H_
