#include <fmt/format.h>

#include <sstream>

#include "core/formats/case_file.h"
#include "core/formats/npy_writer.h"
#include "core/formats/wire.h"
#include "core/operator.h"
#include "core/profile_file/builtin_texts.h"
#include "fuzz/seed_files.h"
#include "fuzz/target.h"
#include "properties/generators/generate.h"
#include "properties/generators/traits.h"

namespace qverify::fuzz {
namespace {

std::vector<Case> SmallCases() {
  constexpr uint64_t kDraws = 24;
  constexpr int64_t kMostBytes = 400;
  std::vector<Case> cases;
  for (const Operator& op : AllOperators()) {
    for (uint64_t index = 0; index < kDraws; ++index) {
      Case input = Generate(op, *BuiltinProfile("exact"), 0, index);
      if (std::get<int64_t>(Describe(input).at("bytes")) <= kMostBytes)
        cases.push_back(std::move(input));
    }
  }
  return cases;
}

std::string SeedOfCase(std::string_view target, const Case& input) {
  const Tensor& tensor = input.data().inputs.begin()->second;
  if (target == "npy") return NpyBytes(tensor);
  if (target == "wire")
    return RequestJson(
        {.id = "1", .profile = "exact", .input = input.data(), .derived = {{"shift", tensor}}});
  return CaseJson({.input = input, .profile = "exact", .outputs = Tensors{{"y", tensor}}}) + "\n";
}

std::vector<std::string> ReplySeeds() {
  const Tensor y = Tensor::OfInts(DType::kInt8, {2}, {1, -2});
  return {
      ReplyJson(Reply::Outputs({{"y", y}}), "1"),
      ReplyJson(Reply::Error("no"), "1"),
      ReplyJson(Reply::Unsupported("no"), "1"),
      GreetingJson("1"),
      OfferOfFilesJson("1"),
      R"({"id": 1, "outputs": {"y": [1, -2]}, "seconds": 0.5})",
      R"({"id": 1, "version": "1.0", "profile": "onnx", "supports": {"quantize": {"output": ["int8"], "elements": {"max": 64}}}})"};
}

}  // namespace

std::vector<std::string> SeedsOf(std::string_view target) {
  std::vector<std::string> seeds;
  for (const EmbeddedFile& file : SeedFiles()) {
    if (file.name.starts_with(std::string(target) + "/")) seeds.emplace_back(file.text);
  }
  if (target == "burn-json") {
    std::istringstream lines(std::exchange(seeds, {}).front());
    for (std::string line; std::getline(lines, line);) seeds.push_back(line);
  }
  if (target == "profiles") {
    for (const EmbeddedFile& file : BuiltinProfileTexts()) seeds.emplace_back(file.text);
  }
  if (target == "wire") seeds = ReplySeeds();
  if (target == "board-log") {
    for (const std::string& reply : ReplySeeds())
      seeds.push_back(fmt::format("boot\r\n[0.1] {}\r\ndone\n", reply));
  }
  if (target == "cases" || target == "npy" || target == "wire") {
    for (const Case& input : SmallCases()) seeds.push_back(SeedOfCase(target, input));
  }
  return seeds;
}

}  // namespace qverify::fuzz
