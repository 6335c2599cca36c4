#include "core/formats/wire.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>
#include <utility>

#include "core/formats/internal/case_json.h"
#include "core/formats/internal/json.h"
#include "core/formats/internal/tensor_json.h"
#include "core/input_error.h"
#include "core/support/text.h"

namespace qverify {
namespace {

using internal::Json;
using internal::ObjectWriter;

// Two keys that only qverify's own host of libraries sends.
constexpr std::string_view kMemoryKey = "qverify_memory_fault";
constexpr std::string_view kOtherOutputsKey = "qverify_other_outputs";

std::string IdOf(const Json& json) {
  if (json.kind != Json::Kind::kObject) return "";
  const Json* id = json.Find("id");
  return id == nullptr ? "" : id->Text();
}

void ReadBody(const Json& json, Derived derived, Request& request) {
  request.profile = internal::OptionalString(json, "profile");
  request.hello = internal::OptionalString(json, "op") == "hello";
  if (request.hello) return;
  request.output_file = internal::OptionalString(json, "output_file");
  const Json* tensors = derived == Derived::kRead ? json.Find("derived") : nullptr;
  if (tensors != nullptr) request.derived = internal::ReadOutputs(*tensors, {}, {});
  request.input = Case(internal::ReadCaseData(json, {}));
}

std::string TensorsJson(const Tensors& tensors, const std::string& npy_folder = "") {
  ObjectWriter object;
  for (const auto& [name, tensor] : tensors) {
    object.Add(name, npy_folder.empty() ? internal::Base64TensorJson(tensor)
                                        : internal::NpyTensorJson(
                                              tensor, fmt::format("{}/{}.npy", npy_folder, name)));
  }
  return std::move(object).Finish();
}

std::string SharedInputsJson(const Question& question) {
  ObjectWriter object;
  for (const auto& [name, tensor] : question.input.inputs) {
    const auto file = question.input_files.find(name);
    object.Add(name, file == question.input_files.end()
                         ? internal::Base64TensorJson(tensor)
                         : internal::RawTensorJson(tensor, file->second));
  }
  return std::move(object).Finish();
}

std::string MessageOf(const Json& json) {
  constexpr size_t kLongest = 400;
  const std::string text = json.kind == Json::Kind::kString ? json.AsString() : json.Text();
  return text.size() <= kLongest ? text : text.substr(0, kLongest) + "...";
}

Reply ReadReply(const Json& json, const std::vector<OutputSpec>& wanted,
                const std::filesystem::path& folder) {
  const Json* outputs = json.Find("outputs");
  const Json* unsupported = json.Find("unsupported");
  const Json* error = json.Find("error");
  if ((outputs != nullptr) + (unsupported != nullptr) + (error != nullptr) != 1) {
    throw InputError("needs exactly one of outputs, unsupported and error");
  }
  if (unsupported != nullptr) return Reply::Unsupported(MessageOf(*unsupported));
  if (error != nullptr) {
    const bool is_memory = json.Find(kMemoryKey) != nullptr;
    return {is_memory ? Reply::Kind::kMemory : Reply::Kind::kError, {}, MessageOf(*error)};
  }
  Reply reply = Reply::Outputs(internal::ReadOutputs(*outputs, wanted, folder));
  if (const Json* others = json.Find(kOtherOutputsKey)) {
    for (const Json& other : others->AsList())
      reply.other_outputs.push_back(internal::ReadOutputs(other, wanted, folder));
  }
  if (const Json* note = json.Find("note")) reply.message = MessageOf(*note);
  const Json* seconds = json.Find("seconds");
  if (seconds != nullptr && seconds->kind == Json::Kind::kNumber) {
    reply.seconds = seconds->AsFloat(DType::kFloat32);
  }
  return reply;
}

// JSON's strings, numbers and truth values are TOML as they stand.
std::string Toml(const Json& json) {
  std::vector<std::string> items;
  if (json.kind == Json::Kind::kList) {
    for (const Json& item : json.AsList()) items.push_back(Toml(item));
    return internal::ListJson(items);
  }
  if (json.kind != Json::Kind::kObject) return json.Text();
  for (const auto& [key, value] : json.AsObject()) {
    if (!value.is_null()) items.push_back(internal::QuoteJson(key) + " = " + Toml(value));
  }
  return fmt::format("{{{}}}", fmt::join(items, ", "));
}

}  // namespace

Request ParseRequest(std::string_view line, const std::filesystem::path& data_root,
                     Derived derived) {
  const internal::ParsedJson parsed = internal::TryParseJson(line);
  Request request;
  request.id = IdOf(parsed.root);
  request.error = parsed.fault;
  if (!request.error.empty()) return request;
  try {
    internal::CheckEnvelope(parsed.root);
    internal::ConfineTensorFiles(parsed.root, {.root = data_root});
    ReadBody(parsed.root, derived, request);
  } catch (const InputError& error) {
    request.error = Printable(error.what());
  }
  return request;
}

std::string ReplyJson(const Reply& reply, std::string_view id) {
  ObjectWriter object;
  if (!id.empty()) object.Add("id", id);
  if (reply.kind == Reply::Kind::kOutputs) {
    object.Add("outputs", TensorsJson(reply.outputs));
  } else {
    const bool declined = reply.kind == Reply::Kind::kUnsupported;
    object.Add(declined ? "unsupported" : "error", internal::QuoteJson(reply.message));
  }
  if (reply.kind == Reply::Kind::kMemory) object.Add(kMemoryKey, "true");
  std::vector<std::string> others;
  others.reserve(reply.other_outputs.size());
  for (const Tensors& other : reply.other_outputs) others.push_back(TensorsJson(other));
  if (!others.empty()) object.Add(kOtherOutputsKey, internal::ListJson(others));
  if (reply.seconds && std::isfinite(*reply.seconds)) {
    object.Add("seconds", fmt::format("{}", *reply.seconds));
  }
  return std::move(object).Finish();
}

std::string RequestJson(const Question& question) {
  ObjectWriter object;
  object.Add("id", question.id);
  object.Add("op", internal::QuoteJson(question.input.op));
  if (question.input.op == kModelRequest) {
    for (const auto& [key, path] : question.input.attrs)
      object.Add(key, internal::QuoteJson(AttrText(path)));
    return std::move(object).Finish();
  }
  if (!question.profile.empty()) object.Add("profile", internal::QuoteJson(question.profile));
  object.Add("attrs", internal::AttrsJson(question.input));
  object.Add("inputs", question.input_files.empty()
                           ? TensorsJson(question.input.inputs, question.npy_folder)
                           : SharedInputsJson(question));
  if (!question.output_file.empty()) {
    object.Add("output_file", internal::QuoteJson(question.output_file));
  }
  if (!question.derived.empty())
    object.Add("derived", TensorsJson(question.derived, question.npy_folder));
  if (!question.source.empty()) object.Add("source", internal::QuoteJson(question.source));
  if (!question.outputs.empty())
    object.Add("outputs", TensorsJson(question.outputs, question.npy_folder));
  return std::move(object).Finish();
}

// The empty members spare a program that looks at them before it looks at "op".
std::string GreetingJson(std::string_view id) {
  return fmt::format(R"({{"id": {}, "op": "hello", "attrs": {{}}, "inputs": {{}}}})", id);
}

std::string OfferOfFilesJson(std::string_view id) {
  ObjectWriter object;
  if (!id.empty()) object.Add("id", id);
  object.Add("shared_files", "true");
  return std::move(object).Finish();
}

bool OffersFiles(std::string_view line) {
  const internal::ParsedJson parsed = internal::TryParseJson(line);
  if (!parsed.fault.empty() || parsed.root.kind != Json::Kind::kObject) return false;
  const Json* offer = parsed.root.Find("shared_files");
  return offer != nullptr && offer->Text() == "true";
}

Introduction IntroductionIn(std::string_view reply_to_greeting) {
  const internal::ParsedJson parsed = internal::TryParseJson(reply_to_greeting);
  if (!parsed.fault.empty() || parsed.root.kind != Json::Kind::kObject) return {};
  const auto text_of = [&](std::string_view key) {
    const Json* value = parsed.root.Find(key);
    return value != nullptr && value->kind == Json::Kind::kString ? value->AsString() : "";
  };
  return {text_of("version"), text_of("profile"), text_of("models")};
}

std::string IdOf(std::string_view line) { return IdOf(internal::TryParseJson(line).root); }

Reply ParseReply(std::string_view line, std::string_view id, const std::vector<OutputSpec>& wanted,
                 const DataFolders& folders) {
  try {
    const Json json = internal::ParseJson(line);
    const std::string given = IdOf(json);
    // A program that keeps ids as text gives them back in quotes.
    if (!given.empty() && given != id && given != internal::QuoteJson(id)) {
      throw InputError("id", fmt::format("is {}, but the request had {}", Quoted(given), id));
    }
    internal::ConfineTensorFiles(json, folders);
    return ReadReply(json, wanted, folders.own);
  } catch (const InputError& error) {
    return {Reply::Kind::kMalformed, {}, fmt::format("{}, in {}", error.what(), Quoted(line))};
  }
}

std::string SupportsToml(std::string_view line) {
  const internal::ParsedJson parsed = internal::TryParseJson(line);
  if (!parsed.fault.empty() || parsed.root.kind != Json::Kind::kObject) return "";
  const Json* supports = parsed.root.Find("supports");
  return supports == nullptr ? "" : "supports = " + Toml(*supports);
}

}  // namespace qverify
