#include "core/formats/internal/case_splitter.h"

#include "core/input_error.h"
#include "core/support/text.h"

namespace qverify::internal {
namespace {

constexpr size_t kMaxCaseBytes = size_t{1} << 30;
constexpr const char* kNotText = "is not UTF-8 text";

InputFile Open(const std::filesystem::path& path) {
  return path == "-" ? InputFile::StandardInput() : InputFile(path);
}

}  // namespace

CaseSplitter::CaseSplitter(const std::filesystem::path& path)
    : name_(path == "-" ? "<stdin>" : path.string()),
      file_(Within(name_, [&] { return Open(path); })),
      one_case_a_line_(Lowercase(path.extension().string()) == ".jsonl") {}

std::optional<std::string> CaseSplitter::Next() {
  if (state_ == State::kStart) ReadStart();
  if (state_ == State::kArrayStart || state_ == State::kArray) ReadArrayPunctuation();
  const int next = SkipBlanks();
  if (next == EOF) {
    if (state_ == State::kArray) throw InputError("the array of cases is not closed");
    return std::nullopt;
  }
  if (state_ == State::kEnd) throw InputError("text follows the array of cases");
  if (one_case_a_line_) return ReadLine();
  if (next != '{') throw InputError("a case must be a JSON object, which starts with '{'");
  return ReadObject();
}

int CaseSplitter::Take() {
  const int byte = file_.Get();
  if (byte == '\n') ++line_;
  return byte;
}

// Needs a byte to be left.
void CaseSplitter::TakeInto(std::string& text) {
  if (text.size() == kMaxCaseBytes) throw InputError("a case is over 1 GiB; use npy or raw");
  text += static_cast<char>(Take());
  if (text.back() == '\0') throw InputError(kNotText);
}

// Returns the byte that comes next, without taking it.
int CaseSplitter::SkipBlanks() {
  int next = file_.Peek();
  for (; next == ' ' || next == '\t' || next == '\r' || next == '\n'; next = file_.Peek()) Take();
  first_line_ = line_;
  return next;
}

void CaseSplitter::ReadStart() {
  state_ = State::kSequence;
  const int first = file_.Peek();
  const bool is_utf16 = first == 0xFE || first == 0xFF;
  if (is_utf16) throw InputError(kNotText);
  if (first == 0xEF) {
    for (const int byte_order_mark : {0xEF, 0xBB, 0xBF}) {
      if (Take() != byte_order_mark) throw InputError(kNotText);
    }
  }
  if (SkipBlanks() != '[') return;
  if (one_case_a_line_) throw InputError("an array of cases belongs in a .json file");
  Take();
  state_ = State::kArrayStart;
}

void CaseSplitter::ReadArrayPunctuation() {
  const int next = SkipBlanks();
  if (next == ']') {
    Take();
    state_ = State::kEnd;
    return;
  }
  if (state_ == State::kArray && next != EOF && Take() != ',') {
    throw InputError("a case must be followed by ',' or ']'");
  }
  state_ = State::kArray;
}

std::string CaseSplitter::ReadLine() {
  std::string text;
  for (int next = file_.Peek(); next != EOF && next != '\n'; next = file_.Peek()) TakeInto(text);
  if (text == "{" || text == "{\r") {
    throw InputError("a case on several lines belongs in a .json file");
  }
  return text;
}

// Reads up to the matching brace. What is wrong with a text that has none is for the parser to say.
std::string CaseSplitter::ReadObject() {
  std::string text;
  size_t depth = 0;
  bool in_string = false;
  bool escaped = false;
  while (file_.Peek() != EOF) {
    TakeInto(text);
    const char c = text.back();
    if (in_string && c == '\n') break;
    if (in_string) {
      in_string = escaped || c != '"';
      escaped = !escaped && c == '\\';
      continue;
    }
    in_string = c == '"';
    if (c == '{') ++depth;
    if (c == '}' && --depth == 0) break;
  }
  return text;
}

}  // namespace qverify::internal
