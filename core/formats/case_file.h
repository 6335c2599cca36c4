// Files of cases, as docs/case-format.md describes them.
#pragma once

#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/case.h"
#include "core/formats/data_folders.h"
#include "core/tensor.h"

namespace qverify {

namespace internal {

class CaseSplitter;
}

// A case, and what its file says about it. Texts that the file leaves out are empty.
struct CaseRecord {
  // Absent only if the case is marked invalid and was indeed refused.
  std::optional<Case> input;
  bool invalid = false;
  std::optional<CaseData> unchecked;  // Of an invalid case, if its fields can at least be read.
  std::string refusal;                // Why `input` is absent.
  std::string op;
  std::string name;
  std::string profile;
  std::string source;
  std::string where;  // "file:line".
  std::vector<std::string> tags;
  // As recorded, even if their names, types or shapes are wrong: that is for the judge to say.
  std::optional<Tensors> outputs;
  // Valid cases that an implementation is to be given first, in a process that has had no others.
  std::vector<CaseRecord> earlier_calls;
  // The unknown top-level keys, each with its JSON text.
  std::map<std::string, std::string> extra;
  // Where `input` is absent, the JSON text of "attrs" and "inputs", so that they can be passed on.
  std::map<std::string, std::string> refused;
};

// Reads one case at a time, so a file may be larger than memory.
// Every fault is an InputError such as "cases.jsonl:3: inputs.scale: is required".
class CaseReader {
 public:
  // "-" is standard input. The files of tensors must lie in its folder, or in `data_root`.
  explicit CaseReader(const std::filesystem::path& path,
                      const std::filesystem::path& data_root = {});
  CaseReader(CaseReader&&) noexcept;
  CaseReader& operator=(CaseReader&&) noexcept;
  ~CaseReader();

  // Nothing at the end of the file.
  std::optional<CaseRecord> Next();

 private:
  DataFolders folders_;
  std::unique_ptr<internal::CaseSplitter> splitter_;
};

// Reads the text of one case. The files of tensors must lie in `folder`. Throws InputError.
CaseRecord ParseCase(std::string_view text, const std::filesystem::path& folder = {});

// One line, without its end, that reads back bit for bit. Throws InputError if an entry of `extra`
// is not JSON, or has a key of the format's own.
std::string CaseJson(const CaseRecord& record);

// `text` as a JSON string. Bytes that are not UTF-8 become U+FFFD.
std::string JsonString(std::string_view text);

}  // namespace qverify
