#include "core/formats/wire.h"

#include <fmt/format.h>

#include <cmath>
#include <utility>

#include "core/formats/internal/case_json.h"
#include "core/formats/internal/json.h"
#include "core/formats/internal/tensor_json.h"
#include "core/input_error.h"
#include "core/text.h"

namespace qverify {
namespace {

using internal::Json;
using internal::ObjectWriter;

std::string IdOf(const Json& json) {
  if (json.kind != Json::Kind::kObject) return "";
  for (const auto& [key, value] : json.AsObject()) {
    if (key == "id") return value.Text();
  }
  return "";
}

void ReadBody(const Json& json, Request& request) {
  internal::CheckEnvelope(json);
  request.profile = internal::OptionalString(json, "profile");
  request.hello = internal::OptionalString(json, "op") == "hello";
  if (!request.hello) request.input = internal::ReadCase(json, {});
}

std::string OutputsJson(const Tensors& outputs) {
  ObjectWriter object;
  for (const auto& [name, tensor] : outputs) object.Add(name, internal::Base64TensorJson(tensor));
  return std::move(object).Finish();
}

}  // namespace

Request ParseRequest(std::string_view line) {
  const internal::ParsedJson parsed = internal::TryParseJson(line);
  Request request;
  request.id = IdOf(parsed.root);
  request.error = parsed.fault;
  if (!request.error.empty()) return request;
  try {
    ReadBody(parsed.root, request);
  } catch (const InputError& error) {
    request.error = Printable(error.what());
  }
  return request;
}

std::string ReplyJson(const Reply& reply, std::string_view id) {
  ObjectWriter object;
  if (!id.empty()) object.Add("id", id);
  if (reply.kind == Reply::Kind::kOutputs) {
    object.Add("outputs", OutputsJson(reply.outputs));
  } else {
    const bool failed = reply.kind == Reply::Kind::kError;
    object.Add(failed ? "error" : "unsupported", internal::QuoteJson(reply.message));
  }
  if (reply.seconds && std::isfinite(*reply.seconds)) {
    object.Add("seconds", fmt::format("{}", *reply.seconds));
  }
  return std::move(object).Finish();
}

}  // namespace qverify
