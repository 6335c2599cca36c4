#include "tools/cli/arguments/settings.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <set>

#include "core/input_error.h"
#include "core/numbers/float_bits.h"
#include "core/operator.h"
#include "core/support/text.h"

namespace qverify::cli {
namespace {

std::optional<int64_t> AsInteger(std::string text) {
  if (text.starts_with('+') && !text.starts_with("+-")) text.erase(0, 1);
  int64_t value = 0;
  const char* const end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(text.data(), end, value);
  return error == std::errc() && stop == end ? std::optional(value) : std::nullopt;
}

int64_t Integer(const std::string& text) {
  if (const std::optional<int64_t> value = AsInteger(text)) return *value;
  throw InputError(Quoted(text) + " is not an integer");
}

float Float32(const std::string& text) {
  if (const auto value = ParseFloat(DType::kFloat32, text)) return static_cast<float>(*value);
  throw InputError(Quoted(text) + " is not a number");
}

// The items of "1,2" or "[1, 2]".
std::vector<std::string> Items(std::string text) {
  std::erase_if(text, [](char letter) { return letter == '[' || letter == ']' || letter == ' '; });
  std::vector<std::string> items(1);
  for (const char letter : text) {
    if (letter == ',') {
      items.emplace_back();
    } else {
      items.back() += letter;
    }
  }
  return items;
}

Shape Integers(const std::string& text) {
  const std::vector<std::string> items = Items(text);
  Shape values(items.size());
  std::ranges::transform(items, values.begin(), Integer);
  return values;
}

Attr AttrOf(AttrKind kind, const std::string& text) {
  if (kind == AttrKind::kIntList) return Integers(text);
  if (kind == AttrKind::kInt) return Integer(text);
  if (kind == AttrKind::kFloat) return Float32(text);
  if (kind == AttrKind::kText) return text;
  const std::string word = Lowercase(text);
  if (word == "true" || word == "1") return true;
  if (word == "false" || word == "0") return false;
  throw InputError(Quoted(text) + " is neither true nor false");
}

// The zero point of a fake quantization may be a trained float.
Tensor ScalarOf(const Operator& op, const InputSpec& spec, const std::string& text) {
  const bool may_be_float = spec.role == Role::kZeroPoint && spec.of == op.NameOf(Role::kReals);
  if (spec.usual_type() == DType::kFloat32 || (may_be_float && !AsInteger(text))) {
    return Tensor::Scalar(Float32(text));
  }
  return Tensor::OfInts(DType::kInt32, {}, {Integer(text)});
}

// An array keeps its own type where several are valid: for weights, and for a bias.
Tensor InputOf(const Operator& op, const InputSpec& spec, const std::string& text) {
  const std::string suffix = Lowercase(std::filesystem::path(text).extension().string());
  if (suffix == ".npy" || suffix == ".npz") {
    const Tensor tensor =
        OneArray(text).Read(spec.role == Role::kBias ? std::nullopt : spec.usual_type());
    return tensor.size() == 1 && spec.usual_type() ? tensor.Reshaped({}) : tensor;
  }
  const std::vector<std::string> items = Items(text);
  if (items.size() == 1) return ScalarOf(op, spec, items.front());
  const Shape shape = {std::ssize(items)};
  if (spec.usual_type() != DType::kFloat32)
    return Tensor::OfInts(DType::kInt32, shape, Integers(text));
  std::vector<double> values(items.size());
  std::ranges::transform(items, values.begin(), Float32);
  return Tensor::OfFloats(DType::kFloat32, shape, values);
}

void Set(const Operator& op, const std::string& name, const std::string& value, CaseData& data) {
  if (!op.data_name().empty() && (name == op.data_name() || name == "input")) {
    data.inputs[std::string(op.data_name())] = Tensor::OfBits(ParseDType(value), {1}, {0});
    return;
  }
  const auto attr = std::ranges::find(op.attrs, name, &AttrSpec::name);
  const auto input = std::ranges::find(op.inputs, name, &InputSpec::name);
  if (attr != op.attrs.end()) {
    data.attrs[name] = AttrOf(attr->kind, value);
  } else if (input != op.inputs.end()) {
    data.inputs[name] = InputOf(op, *input, value);
  } else {
    std::vector<std::string_view> names = NamesOf(op.inputs);
    for (const AttrSpec& spec : op.attrs) names.push_back(spec.name);
    throw InputError(UnknownChoice("name", name, names));
  }
}

}  // namespace

std::vector<std::string> SettingsOf(const DumpOptions& options) {
  std::vector<std::string> settings = options.settings;
  if (options.scale) settings.push_back("scale=" + *options.scale);
  if (options.zero_point) settings.push_back("zero_point=" + *options.zero_point);
  return settings;
}

CaseData SettingsData(const Operator& op, const std::vector<std::string>& settings) {
  CaseData data = {std::string(op.name)};
  std::set<std::string> seen;
  for (const std::string& setting : settings) {
    Within("--set " + Printable(setting), [&] {
      const size_t equals = setting.find('=');
      if (equals == std::string::npos) throw InputError("must be NAME=VALUE");
      if (!seen.insert(setting.substr(0, equals)).second) throw InputError("is set twice");
      Set(op, setting.substr(0, equals), setting.substr(equals + 1), data);
    });
  }
  return data;
}

ArrayFile OneArray(const std::string& path) {
  const std::vector<ArrayFile> arrays = ArrayFile::In(path);
  if (arrays.size() != 1)
    throw InputError(path, fmt::format("holds {} arrays, but one is needed", arrays.size()));
  return arrays.front();
}

}  // namespace qverify::cli
