#include <algorithm>
#include <map>

#include "core/formats/case_file.h"
#include "core/formats/model/array_file.h"
#include "core/formats/model/readers.h"
#include "core/formats/wire.h"
#include "core/input_error.h"
#include "core/profile_file/write.h"
#include "fuzz/target.h"
#include "optimized/api/burn_json.h"
#include "reference/reference.h"
#include "reports/baseline.h"
#include "reports/render.h"
#include "tools/config/config.h"
#include "tools/hosts/board_log.h"
#include "tools/hosts/files.h"
#include "tools/hosts/supports.h"
#include "tools/saved/share.h"

namespace qverify::fuzz {
namespace {

// Throws InputError to refuse the input, and anything else to fail.
using Parser = void (*)(std::string_view input);

const std::vector<OutputSpec> kWantedOutputs = {{"y", DType::kInt8, {2}}};

// In the worker's own folder.
std::string AsFile(std::string_view input, const std::string& name) {
  try {
    std::filesystem::remove(name);  // A file that was truncated is written to the disk at once.
    hosts::WriteFile(name, input);
  } catch (const InputError& error) {
    std::fprintf(stderr, "%s\n", error.what());
    std::_Exit(EXIT_FAILURE);
  }
  return name;
}

// A refusal of what we wrote ourselves is a failure too.
void RequireRoundTrip(const std::string& what, const std::function<bool()>& reads_back) {
  try {
    if (reads_back()) return;
  } catch (const InputError& error) {
    throw std::logic_error(what + " cannot be read back\n" + error.what());
  }
  throw std::logic_error(what + " reads back as another");
}

void ParseCases(std::string_view input) {
  CaseReader reader(AsFile(input, "input.jsonl"));
  while (const std::optional<CaseRecord> record = reader.Next()) {
    if (!record->input) continue;
    RequireRoundTrip("a case", [&] {
      const CaseRecord again = ParseCase(CaseJson(*record));
      return again.input && Digest(again.input->data()) == Digest(record->input->data()) &&
             again.outputs == record->outputs;
    });
  }
}

void ParseArrays(std::string_view input) {
  for (const ArrayFile& array : ArrayFile::In(AsFile(input, "input.array"))) {
    array.Read(array.StoredType());
    array.Read(DType::kFloat32);
    array.Read(DType::kInt8);
  }
}

void ParseProfileText(std::string_view input) {
  const ProfilePtr profile = ParseProfile(input, "input.toml");
  for (const Rule& rule : profile->rules) RuleLines(rule);
}

void ParseConfiguration(std::string_view input) { config::LoadConfig(AsFile(input, "input.toml")); }

// A case takes memory for its x, whose shape the model is free to make huge.
void MakeCasesOf(const Model& model) {
  constexpr size_t kMostElements = size_t{1} << 20;
  for (const Layer& layer : model.layers) {
    const auto is_small = [](const Shape& shape) { return ElementCount(shape) <= kMostElements; };
    if (layer.is_covered() && std::ranges::all_of(layer.usual_shapes, is_small)) layer.UsualCase();
  }
}

// From memory, where the sanitizer sees an overrun that a mapped file would hide.
void ParseTflite(std::string_view input) { MakeCasesOf(internal::ReadTflite(input)); }
void ParseOnnx(std::string_view input) {
  MakeCasesOf(internal::ReadOnnx(input, "input.onnx", *reference::MakeImplementation()));
}

void ParseWire(std::string_view input) {
  ParseRequest(input, {}, Derived::kRead);
  ParseReply(input, "1", kWantedOutputs);
  IdOf(input);
  OffersFiles(input);
  IntroductionIn(input);
  const std::string declaration = SupportsToml(input);
  if (!declaration.empty()) hosts::ParseSupports(declaration, "its greeting");
}

void ParseBoardLog(std::string_view input) {
  hosts::BoardLog log(AsFile(input, "input.log"));
  log.ReplyTo("1", kWantedOutputs);
  log.CheckBelongs();
}

void ParseReport(std::string_view input) {
  using enum reports::Format;
  for (const reports::Format format : {kHtml, kJUnit, kMarkdown})
    reports::Render(input, format, input.size() % 2 == 0);
  reports::Regressions(input, input, 0);
  saved::ShareIn(std::string(input));
}

void ParseBurnJson(std::string_view input) {
  if (const auto strategy = api::StrategyFromBurnJson(input); strategy.ok()) {
    const std::string written = api::ToBurnJson(*strategy);
    RequireRoundTrip("a strategy", [&] {
      const auto again = api::StrategyFromBurnJson(written);
      return again.ok() && api::ToBurnJson(*again) == written;
    });
  }
  if (const auto data = api::DataFromBurnJson(input); data.ok()) {
    if (const auto tensor = api::QuantizedTensor::FromData(*data); tensor.ok())
      std::ignore = tensor->Dequantize();
  }
}

}  // namespace

Target ParserTarget(std::string_view name) {
  static const std::map<std::string_view, std::pair<Parser, Form>> kParsers = {
      {"board-log", {ParseBoardLog, Form::kText}},
      {"burn-json", {ParseBurnJson, Form::kText}},
      {"cases", {ParseCases, Form::kText}},
      {"configuration", {ParseConfiguration, Form::kText}},
      {"npy", {ParseArrays, Form::kText}},
      {"npz", {ParseArrays, Form::kBinary}},
      {"onnx", {ParseOnnx, Form::kBinary}},
      {"profiles", {ParseProfileText, Form::kText}},
      {"reports", {ParseReport, Form::kText}},
      {"tflite", {ParseTflite, Form::kBinary}},
      {"wire", {ParseWire, Form::kText}}};
  const auto [parse, form] = kParsers.at(name);
  const auto run = [parse](Bytes bytes) {
    try {
      parse({reinterpret_cast<const char*>(bytes.data()), bytes.size()});
    } catch (const InputError& refusal) {
      if (*refusal.what() == '\0') return InputResult::Failed("a refusal without a message");
    }
    return InputResult();
  };
  return {run, form};
}

}  // namespace qverify::fuzz
