#include "core/formats/internal/case_json.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "core/formats/internal/tensor_json.h"
#include "core/input_error.h"
#include "core/operator.h"
#include "core/support/text.h"

namespace qverify::internal {
namespace {

constexpr int64_t kVersion = 1;

const Json& Required(const Json& json, std::string_view key) {
  const Json* member = json.Find(key);
  if (member == nullptr) throw InputError(key, "is required");
  return *member;
}

const Json::Object& Members(const Json& json, std::string_view field) {
  return *Within(field, [&] { return &json.AsObject(); });
}

Attr ReadAttr(const Json& json, AttrKind kind) {
  if (kind == AttrKind::kBool) return json.AsBool();
  if (kind == AttrKind::kInt) return json.AsInt();
  if (kind == AttrKind::kFloat) return static_cast<float>(json.AsFloat(DType::kFloat32));
  if (kind == AttrKind::kText) return json.AsString();
  return json.AsInts();
}

Attrs ReadAttrs(const Json& json, const Operator& op) {
  Attrs attrs;
  for (const JsonMember& attr : Members(json, "attrs")) {
    const AttrKind kind = Within("attrs", [&] { return op.AttrNamed(attr.key).kind; });
    if (attr.value.is_null()) continue;
    attrs[attr.key] = Within("attrs." + attr.key, [&] { return ReadAttr(attr.value, kind); });
  }
  return attrs;
}

Tensor ReadInput(const Json& json, const InputSpec& spec, const std::filesystem::path& folder) {
  if (json.kind == Json::Kind::kObject) return ReadTensor(json, folder);
  if (spec.usual_type()) return ReadBareTensor(json, *spec.usual_type());
  throw InputError(
      R"(must name its type, as in {"dtype": "int8", "shape": [2], "values": [1, 2]})");
}

Tensors ReadInputs(const Json& json, const Operator& op, const std::filesystem::path& folder) {
  Tensors inputs;
  for (const JsonMember& input : Members(json, "inputs")) {
    const InputSpec spec = Within("inputs", [&] { return op.InputNamed(input.key); });
    if (input.value.is_null()) continue;
    inputs.emplace(input.key, Within("inputs." + input.key,
                                     [&] { return ReadInput(input.value, spec, folder); }));
  }
  return inputs;
}

Tensor ReadOutput(const JsonMember& output, const std::vector<OutputSpec>& specs,
                  const std::filesystem::path& folder) {
  if (output.value.kind == Json::Kind::kObject) return ReadTensor(output.value, folder);
  const auto spec = std::ranges::find(specs, output.key, &OutputSpec::name);
  if (spec == specs.end()) throw InputError(UnknownChoice("output", output.key, NamesOf(specs)));
  const Tensor flat = ReadBareTensor(output.value, spec->dtype);
  return flat.size() == ElementCount(spec->shape) ? flat.Reshaped(spec->shape) : flat;
}

std::string AttrJson(const Attr& attr) {
  if (const auto* text = std::get_if<std::string>(&attr)) return QuoteJson(*text);
  if (const auto* real = std::get_if<float>(&attr)) return FloatJson(*real);
  return AttrText(attr);
}

}  // namespace

void CheckEnvelope(const Json& json) {
  if (json.kind != Json::Kind::kObject) throw InputError("a case must be a JSON object");
  const Json* member = json.Find("version");
  if (member == nullptr) return;
  const int64_t version = Within("version", [&] { return member->AsInt(); });
  if (version == kVersion) return;
  throw InputError("version",
                   fmt::format("is {}, but this release reads only version {}{}", version, kVersion,
                               version > kVersion ? "; update qverify" : ""));
}

void ConfineTensorFiles(const Json& json, const DataFolders& folders) {
  const auto is_object = [](const Json& value) { return value.kind == Json::Kind::kObject; };
  for (const JsonMember& part : json.AsObject()) {
    if (!is_object(part.value) || !(part.key == "inputs" || part.key.ends_with("outputs")))
      continue;
    for (const JsonMember& tensor : part.value.AsObject()) {
      for (const char* key : {"raw", "npy"}) {
        const Json* path = is_object(tensor.value) ? tensor.value.Find(key) : nullptr;
        if (path == nullptr || path->kind != Json::Kind::kString) continue;
        Within(fmt::format("{}.{}: {}", part.key, tensor.key, key),
               [&] { folders.Confine(path->AsString()); });
      }
    }
  }
}

std::string OptionalString(const Json& json, std::string_view key) {
  const Json* member = json.Find(key);
  return member == nullptr ? "" : Within(key, [&] { return member->AsString(); });
}

CaseData ReadCaseData(const Json& json, const std::filesystem::path& folder) {
  const Json& name = Required(json, "op");
  const Operator& op = *Within("op", [&] { return &OperatorNamed(name.AsString()); });
  CaseData data;
  data.op = op.name;
  if (const Json* attrs = json.Find("attrs")) data.attrs = ReadAttrs(*attrs, op);
  data.inputs = ReadInputs(Required(json, "inputs"), op, folder);
  return data;
}

Tensors ReadOutputs(const Json& outputs, const std::vector<OutputSpec>& specs,
                    const std::filesystem::path& folder) {
  Tensors tensors;
  for (const JsonMember& output : Members(outputs, "outputs")) {
    if (output.value.is_null()) continue;
    tensors.emplace(output.key, Within("outputs." + output.key,
                                       [&] { return ReadOutput(output, specs, folder); }));
  }
  return tensors;
}

std::string AttrsJson(const CaseData& input) {
  const Attrs& attrs = input.attrs;
  ObjectWriter object;
  for (const AttrSpec& spec : OperatorNamed(input.op).attrs) {
    const auto found = attrs.find(spec.name);
    if (found != attrs.end()) object.Add(spec.name, AttrJson(found->second));
  }
  return std::move(object).Finish();
}

std::string InputsJson(const CaseData& input) {
  const Tensors& inputs = input.inputs;
  ObjectWriter object;
  for (const InputSpec& spec : OperatorNamed(input.op).inputs) {
    const auto found = inputs.find(spec.name);
    if (found != inputs.end()) object.Add(spec.name, ReadableTensorJson(found->second));
  }
  return std::move(object).Finish();
}

}  // namespace qverify::internal
