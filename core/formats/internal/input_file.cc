#include "core/formats/internal/input_file.h"

#include <cerrno>
#include <string>
#include <system_error>

#include "core/input_error.h"
#include "core/support/input_files.h"

namespace qverify::internal {
namespace {

[[noreturn]] void CannotRead(const std::error_code& error) {
  throw InputError("cannot be read", error.message());
}

std::filesystem::file_type TypeOf(const std::filesystem::path& path) {
  if (path.native().find('\0') != std::string::npos) throw InputError("is not a file name");
  std::error_code error;
  const std::filesystem::file_type type = std::filesystem::status(path, error).type();
  if (error) CannotRead(error);
  if (type == std::filesystem::file_type::directory) throw InputError("is a directory, not a file");
  return type;
}

}  // namespace

void InputFile::Closer::operator()(std::FILE* file) const {
  if (file != stdin) std::fclose(file);
}

InputFile::InputFile(const std::filesystem::path& path) {
  TypeOf(path);
  file_.reset(std::fopen(path.c_str(), "rbe"));
  if (!file_) CannotRead({errno, std::generic_category()});
  NoteInputFile(path);
}

InputFile InputFile::StandardInput() {
  InputFile input;
  input.file_.reset(stdin);
  return input;
}

InputFile InputFile::Regular(const std::filesystem::path& path) {
  if (TypeOf(path) != std::filesystem::file_type::regular) {
    throw InputError("is not a regular file");
  }
  InputFile input(path);
  std::error_code error;
  input.remaining_ = std::filesystem::file_size(path, error);
  if (error) CannotRead(error);
  return input;
}

std::vector<std::byte> InputFile::Read(size_t count) {
  if (count > remaining_) throw InputError("is cut short");
  std::vector<std::byte> bytes(count);
  if (count > 0 && std::fread(bytes.data(), 1, count, file_.get()) != count) {
    CheckError();
    throw InputError("is cut short");
  }
  remaining_ -= count;
  return bytes;
}

void InputFile::CheckError() const {
  if (std::ferror(file_.get()) != 0) CannotRead({errno, std::generic_category()});
}

}  // namespace qverify::internal
