// Cuts a file into the texts of its cases, without holding more than one.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>

#include "core/formats/internal/input_file.h"

namespace qverify::internal {

// A ".jsonl" file has one case a line. Any other holds an array of cases, or cases that follow one
// another however they are laid out, which covers JSON Lines on a pipe too.
class CaseSplitter {
 public:
  // "-" is standard input. Throws InputError, naming the file.
  explicit CaseSplitter(const std::filesystem::path& path);

  // Nothing at the end of the file. Throws InputError, which belongs to where().
  std::optional<std::string> Next();

  // The line on which the latest case starts, and the same as "file:line".
  size_t first_line() const { return first_line_; }
  std::string where() const { return name_ + ":" + std::to_string(first_line_); }

 private:
  enum class State : uint8_t { kStart, kSequence, kArrayStart, kArray, kEnd };

  int Take();
  void TakeInto(std::string& text);
  int SkipBlanks();
  void ReadStart();
  void ReadArrayPunctuation();
  std::string ReadLine();
  std::string ReadObject();

  std::string name_;
  InputFile file_;
  bool one_case_a_line_;
  State state_ = State::kStart;
  size_t line_ = 1;
  size_t first_line_ = 1;
};

}  // namespace qverify::internal
