#include "core/formats/case_file.h"

#include <algorithm>
#include <array>
#include <utility>

#include "core/formats/internal/case_json.h"
#include "core/formats/internal/case_splitter.h"
#include "core/formats/internal/json.h"
#include "core/formats/internal/tensor_json.h"
#include "core/input_error.h"
#include "core/support/text.h"

namespace qverify {
namespace {

using internal::Json;
using internal::ObjectWriter;

bool IsKnownKey(std::string_view key) {
  constexpr std::array<std::string_view, 11> kKeys = {
      "earlier_calls", "version", "op",    "name",   "profile", "source",
      "tags",          "invalid", "attrs", "inputs", "outputs"};
  return std::ranges::find(kKeys, key) != kKeys.end();
}

// Everything but the case itself and its outputs.
CaseRecord ReadLabels(const Json& json) {
  CaseRecord record;
  record.op = internal::OptionalString(json, "op");
  record.name = internal::OptionalString(json, "name");
  record.profile = internal::OptionalString(json, "profile");
  record.source = internal::OptionalString(json, "source");
  if (const Json* invalid = json.Find("invalid")) {
    record.invalid = Within("invalid", [&] { return invalid->AsBool(); });
  }
  if (const Json* tags = json.Find("tags")) {
    Within("tags", [&] {
      for (const Json& tag : tags->AsList()) record.tags.push_back(tag.AsString());
    });
  }
  for (const auto& [key, value] : json.AsObject()) {
    if (!IsKnownKey(key)) record.extra.emplace(key, value.Text());
  }
  return record;
}

void ReadInvalidCase(const Json& json, const std::filesystem::path& folder, CaseRecord& record) {
  if (json.Find("outputs") != nullptr) throw InputError("outputs", "an invalid case has none");
  for (const char* key : {"op", "inputs"}) {
    if (json.Find(key) == nullptr) throw InputError(key, "is required");
  }
  try {
    record.unchecked = internal::ReadCaseData(json, folder);
    record.input = Case(*record.unchecked);
  } catch (const InputError& error) {
    record.refusal = Printable(error.what());
    for (const char* key : {"attrs", "inputs"}) {
      if (const Json* part = json.Find(key)) record.refused.emplace(key, part->Text());
    }
  }
}

CaseRecord ReadRecord(const Json& json, const DataFolders& folders) {
  const std::filesystem::path& folder = folders.own;
  internal::CheckEnvelope(json);
  internal::ConfineTensorFiles(json, folders);
  CaseRecord record = ReadLabels(json);
  if (record.invalid) {
    ReadInvalidCase(json, folder, record);
    return record;
  }
  record.input = Case(internal::ReadCaseData(json, folder));
  if (const Json* calls = json.Find("earlier_calls")) {
    Within("earlier_calls", [&] {
      for (const Json& call : calls->AsList()) {
        const CaseRecord& earlier = record.earlier_calls.emplace_back(ReadRecord(call, folders));
        if (earlier.invalid || !earlier.earlier_calls.empty())
          throw InputError("each must be a valid case, with no earlier calls of its own");
      }
    });
  }
  if (const Json* outputs = json.Find("outputs")) {
    record.outputs = internal::ReadOutputs(*outputs, record.input->outputs(), folder);
  }
  return record;
}

void WriteLabels(const CaseRecord& record, ObjectWriter& object) {
  object.Add("op", JsonString(record.input ? record.input->data().op : record.op));
  if (!record.name.empty()) object.Add("name", JsonString(record.name));
  if (!record.profile.empty()) object.Add("profile", JsonString(record.profile));
  if (!record.source.empty()) object.Add("source", JsonString(record.source));
  std::vector<std::string> tags(record.tags.size());
  std::ranges::transform(record.tags, tags.begin(), JsonString);
  if (!tags.empty()) object.Add("tags", internal::ListJson(tags));
  if (record.invalid) object.Add("invalid", "true");
}

// Parsing the text puts it on one line, and keeps a bad one out of the file.
void WriteText(const std::string& key, const std::string& json_text, ObjectWriter& object) {
  object.Add(key, Within(key, [&] { return internal::ParseJson(json_text).Text(); }));
}

std::string OutputsJson(const Tensors& outputs) {
  ObjectWriter object;
  for (const auto& [name, tensor] : outputs) object.Add(name, internal::ReadableTensorJson(tensor));
  return std::move(object).Finish();
}

}  // namespace

CaseReader::CaseReader(const std::filesystem::path& path, const std::filesystem::path& data_root)
    : folders_(DataFolders::Beside(path, data_root)),
      splitter_(std::make_unique<internal::CaseSplitter>(path)) {}
CaseReader::CaseReader(CaseReader&&) noexcept = default;
CaseReader& CaseReader::operator=(CaseReader&&) noexcept = default;
CaseReader::~CaseReader() = default;

std::optional<CaseRecord> CaseReader::Next() {
  try {
    const std::optional<std::string> text = splitter_->Next();
    if (!text) return std::nullopt;
    CaseRecord record = ReadRecord(internal::ParseJson(*text, splitter_->first_line()), folders_);
    record.where = splitter_->where();
    return record;
  } catch (const InputError& error) {
    throw InputError(splitter_->where(), Printable(error.what()));
  }
}

CaseRecord ParseCase(std::string_view text, const std::filesystem::path& folder) {
  return ReadRecord(internal::ParseJson(text), {folder});
}

std::string CaseJson(const CaseRecord& record) {
  ObjectWriter object;
  WriteLabels(record, object);
  if (record.input || (record.unchecked && record.refused.empty())) {
    const CaseData& data = record.input ? record.input->data() : *record.unchecked;
    object.Add("attrs", internal::AttrsJson(data));
    object.Add("inputs", internal::InputsJson(data));
  } else {
    for (const auto& [key, text] : record.refused) WriteText(key, text, object);
  }
  if (record.outputs) object.Add("outputs", OutputsJson(*record.outputs));
  std::vector<std::string> calls(record.earlier_calls.size());
  std::ranges::transform(record.earlier_calls, calls.begin(), CaseJson);
  if (!calls.empty()) object.Add("earlier_calls", internal::ListJson(calls));
  for (const auto& [key, text] : record.extra) {
    if (IsKnownKey(key)) throw InputError(key, "is a key of the case format, not an extra one");
    WriteText(key, text, object);
  }
  return std::move(object).Finish();
}

std::string JsonString(std::string_view text) { return internal::QuoteJson(text); }

}  // namespace qverify
