#include "tools/cli/settings.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <set>

#include "core/float_bits.h"
#include "core/formats/case_file.h"
#include "core/formats/model/model_file.h"
#include "core/input_error.h"
#include "core/operator.h"
#include "core/text.h"
#include "tools/cli/model_source.h"
#include "tools/cli/profile_source.h"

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
  const bool may_be_float = spec.name == "zero_point" && op.name.starts_with("fake_quant");
  if (spec.usual_type == DType::kFloat32 || (may_be_float && !AsInteger(text))) {
    return Tensor::Scalar(Float32(text));
  }
  return Tensor::OfInts(DType::kInt32, {}, {Integer(text)});
}

// An array keeps its own type where several are valid: for weights, and for a bias.
Tensor InputOf(const Operator& op, const InputSpec& spec, const std::string& text) {
  const std::string suffix = Lowercase(std::filesystem::path(text).extension().string());
  if (suffix == ".npy" || suffix == ".npz") {
    const Tensor tensor = OneArray(text).Read(spec.name == "bias" ? std::nullopt : spec.usual_type);
    return tensor.size() == 1 && spec.usual_type ? tensor.Reshaped({}) : tensor;
  }
  const std::vector<std::string> items = Items(text);
  if (items.size() == 1) return ScalarOf(op, spec, items.front());
  const Shape shape = {std::ssize(items)};
  if (spec.usual_type != DType::kFloat32)
    return Tensor::OfInts(DType::kInt32, shape, Integers(text));
  std::vector<double> values(items.size());
  std::ranges::transform(items, values.begin(), Float32);
  return Tensor::OfFloats(DType::kFloat32, shape, values);
}

// Of one element, in a case that has nothing else yet.
void SetInputType(DType dtype, CaseData& data) {
  data.inputs["x"] = Tensor::OfBits(dtype, {1}, {0});
}

void Set(const Operator& op, const std::string& name, const std::string& value, CaseData& data) {
  if (name == "x" || name == "input") return SetInputType(ParseDType(value), data);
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

// x is float32 unless that cannot be, and codes are int8.
CaseData DefaultsOf(const Operator& op) {
  CaseData data = {std::string(op.name)};
  SetInputType(DType::kFloat32, data);
  if (op.name == "requantize") SetInputType(DType::kInt32, data);
  if (op.name == "dequantize") SetInputType(DType::kInt8, data);
  if (op.name == "quantize" || op.name == "requantize") data.attrs["dtype"] = std::string("int8");
  if (op.name.ends_with("_grad")) data.inputs["gradients"] = Tensor::Scalar(1.0F);
  return data;
}

Case CaseOfSettings(const Operator& op, const std::vector<std::string>& settings) {
  if (op.name == "conv2d_transpose" || op.name == "choose_qparams") {
    throw InputError(op.name, "has no single input to vary, so --set cannot describe it");
  }
  CaseData data = SettingsData(op, settings);
  if (data.attrs.contains("axis") || data.attrs.contains("block_size"))
    throw InputError("--set", "parameters along an axis need a case file");
  CaseData defaults = DefaultsOf(op);
  data.attrs.merge(defaults.attrs);
  data.inputs.merge(defaults.inputs);
  const DType input = data.inputs.at("x").dtype();
  if (const auto given = data.inputs.find("gradients"); given != data.inputs.end()) {
    const double gradient = given->second.FloatAt(0);
    if (!std::isnormal(static_cast<float>(gradient))) {
      throw InputError("--set gradients", "must be a normal number, or it would hide the mask");
    }
    given->second = Tensor::OfFloats(IsFloat(input) ? input : DType::kFloat32, {1}, {gradient});
  }
  return Within("--set", [&] { return Case(std::move(data)); });
}

void AddModel(const std::string& path, const Options& options, ProfileSource& profiles,
              std::vector<GivenCase>& cases) {
  const Model model = OpenModel(path);
  const model::Plan plan = PlanFor(model, options, nullptr);
  for (const Layer& layer : model.layers) {
    if (!plan.Takes(layer)) continue;
    cases.push_back({layer.UsualCase(), profiles.For(layer.op, plan.profiles.at(layer.op)->name),
                     model.PlaceOf(layer)});
  }
  SayWhatIsNotCovered(model);
}

void AddFile(const std::filesystem::path& path, const Options& options, ProfileSource& profiles,
             std::vector<GivenCase>& cases) {
  CaseReader reader(path);
  while (std::optional<CaseRecord> record = reader.Next()) {
    if (record->invalid) continue;
    if (!options.ops.empty() && std::ranges::count(options.ops, record->op) == 0) continue;
    const ProfilePtr profile = Within(record->where, [&] {
      return profiles.For(record->op, record->profile, path.parent_path());
    });
    cases.push_back({*std::move(record->input), profile, record->where});
  }
}

}  // namespace

std::vector<std::string> SettingsOf(const Options& options) {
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

std::vector<GivenCase> GivenCases(const Options& options, const ProfilesByOp& fallbacks) {
  for (const std::string& op : options.ops) OperatorNamed(op);
  ProfileSource profiles(
      options.profiles.empty() ? std::nullopt : std::optional(options.profiles[0]), fallbacks);
  if (options.files.empty()) {
    if (options.ops.size() != 1)
      throw InputError("give case files, or one --op with --set NAME=VALUE");
    const Operator& op = OperatorNamed(options.ops.front());
    Case input = CaseOfSettings(op, options.settings);
    return {{std::move(input), profiles.For(op.name, ""), "from --set"}};
  }
  if (!options.settings.empty()) throw InputError("--set", "cannot be used with case files");
  std::vector<GivenCase> cases;
  for (const std::string& file : options.files)
    NamesModel(file) ? AddModel(file, options, profiles, cases)
                     : AddFile(file, options, profiles, cases);
  return cases;
}

ProfilePtr SecondProfile(const Options& options) {
  if (options.profiles.size() > 2) throw InputError("--profile", "may be given at most twice");
  return options.profiles.size() == 2 ? LoadProfile(options.profiles[1]) : nullptr;
}

}  // namespace qverify::cli
