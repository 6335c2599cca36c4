#include "reference/explain.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <sstream>

#include "core/formats/case_file.h"
#include "core/input_error.h"
#include "core/support/text.h"
#include "properties/judge/judge.h"
#include "reference/reference.h"
#include "reports/json.h"
#include "reports/plural.h"
#include "tools/cli/arguments/profile_source.h"
#include "tools/cli/commands/commands.h"
#include "tools/cli/output/output.h"

namespace qverify::cli {
namespace {

struct ExplainOptions : Options {
  FilesOfRun Files() const override {
    FilesOfRun own = Options::Files();
    own.ReadsAll(profiles);
    return own;
  }

  std::vector<std::string> profiles;
  std::optional<std::string> case_name;
  std::optional<std::string> output_name;
  std::optional<std::string> index;
  std::string data_root;
};

CaseRecord FindCase(const std::string& path, const ExplainOptions& options) {
  const std::optional<std::string>& wanted = options.case_name;
  CaseReader reader(path, options.data_root);
  while (std::optional<CaseRecord> record = reader.Next()) {
    if (wanted && record->name != *wanted && !record->where.ends_with(":" + *wanted)) continue;
    if (!record->input) throw InputError(record->where, record->refusal);
    return *record;
  }
  throw InputError(path, wanted ? "has no case with the name or line " + Quoted(*wanted)
                                : std::string("has no cases"));
}

size_t OutputNamed(const Case& input, const std::string& name) {
  const std::vector<std::string_view> names = NamesOf(input.outputs());
  const auto found = std::ranges::find(names, name);
  if (found == names.end()) throw InputError("--output", UnknownChoice("output", name, names));
  return static_cast<size_t>(found - names.begin());
}

// A row-major index, or coordinates such as "0,2,1".
size_t ParseIndex(const std::string& text, const OutputSpec& output) {
  const auto size = static_cast<int64_t>(ElementCount(output.shape));
  const Shape extents = text.find(',') == std::string::npos ? Shape{size} : output.shape;
  const std::string problem = fmt::format(
      "{} is not an element of {}, whose shape is {} ({}, counted from 0)", Quoted(text),
      output.name, ShapeText(output.shape), reports::Plural(size, "element"));
  if (static_cast<size_t>(std::ranges::count(text, ',')) + 1 != extents.size()) {
    throw InputError("--index", problem);
  }
  std::istringstream parts(text);
  int64_t index = 0;
  for (const int64_t extent : extents) {
    std::string part;
    std::getline(parts >> std::ws, part, ',');
    int64_t coordinate = -1;
    const char* end = part.data() + part.size();
    const bool is_number = std::from_chars(part.data(), end, coordinate).ptr == end;
    if (!is_number || coordinate < 0 || coordinate >= extent) throw InputError("--index", problem);
    index = index * extent + coordinate;
  }
  return static_cast<size_t>(index);
}

// The elements on which a later profile, or else the case's own record, disagrees with the first.
std::vector<Mismatch> Disagreements(const CaseRecord& record,
                                    const std::vector<ProfilePtr>& profiles) {
  std::vector<Expectation> expectations;
  for (const ProfilePtr& profile : profiles) {
    auto expected = reference::Expect(*record.input, *profile);
    auto* expectation = std::get_if<Expectation>(&expected);
    if (expectation == nullptr) continue;
    // What the framework really gives is the point here, not what it should give.
    expectation->corrected.clear();
    expectations.push_back(std::move(*expectation));
  }
  std::vector<Tensors> rivals;
  for (size_t i = 1; i < expectations.size(); ++i) rivals.push_back(expectations[i].Values());
  if (record.outputs && !expectations.empty()) rivals.push_back(*record.outputs);
  std::vector<Mismatch> all;
  for (const Tensors& rival : rivals) {
    const std::vector<Mismatch> found = Judge(expectations.front(), rival).mismatches;
    all.insert(all.end(), found.begin(), found.end());
  }
  return all;
}

// Without --index, the first disagreement is the element worth explaining.
std::pair<size_t, size_t> ChooseElement(const ExplainOptions& options, const CaseRecord& record,
                                        const std::vector<ProfilePtr>& profiles) {
  const Case& input = *record.input;
  const size_t output = options.output_name ? OutputNamed(input, *options.output_name) : 0;
  const OutputSpec& spec = input.outputs()[output];
  if (ElementCount(spec.shape) == 0) {
    throw InputError(record.where, fmt::format("{} is empty", spec.name));
  }
  if (options.index) return {output, ParseIndex(*options.index, spec)};
  for (const Mismatch& mismatch : Disagreements(record, profiles)) {
    if (options.output_name && mismatch.output != spec.name) continue;
    return {OutputNamed(input, mismatch.output), mismatch.index};
  }
  return {output, 0};
}

std::optional<std::string> Recorded(const CaseRecord& record, const OutputSpec& spec,
                                    size_t index) {
  if (!record.outputs) return std::nullopt;
  const auto found = record.outputs->find(spec.name);
  if (found == record.outputs->end() || found->second.shape() != spec.shape) return std::nullopt;
  return found->second.TextAt(index);
}

int RunExplain(const ExplainOptions& options) {
  const std::filesystem::path path = options.files.front();
  const CaseRecord record = FindCase(path.string(), options);
  std::vector<ProfilePtr> profiles;
  profiles.reserve(options.profiles.size());
  for (const std::string& name : options.profiles) profiles.push_back(LoadProfile(name));
  if (profiles.empty()) {
    ProfileSource own(std::nullopt, ProfilesByOp());
    profiles = {Within(record.where,
                       [&] { return own.For(record.op, record.profile, path.parent_path()); })};
  }

  const auto [output, index] = ChooseElement(options, record, profiles);
  Explanation explanation = reference::Explain(*record.input, profiles, output, index);
  explanation.where = record.where;
  explanation.recorded = Recorded(record, record.input->outputs()[output], index);
  Emit(options, reports::Json(explanation));
  return explanation.Explains() ? kExitPass : kExitNothingChecked;
}

}  // namespace

void DeclareExplain(CommandLine& line) {
  auto [options, flags] =
      line.Add("explain", "Show the exact steps behind an output element", RunExplain);
  flags.Words("FILE", options.files, "A case file", Arity::kOne)
      .Repeated("--profile", "PROFILE", options.profiles,
                "Default: the case's own. Give two to see the step where they part")
      .Text("--index", "I", options.index,
            "A row-major index, or coordinates such as 0,2,1 (default: the first disagreement)")
      .Text("--output", "NAME", options.output_name, "Such as dscale (default: the first output)")
      .Text("--case", "NAME", options.case_name, "A case's name or line (default: the first case)")
      .DataRoot(options.data_root)
      .Renderings()
      .Examples(R"(
  qverify explain qverify-failures/requantize-dfe0f372.json
  qverify explain case.json --profile tflite --profile xnnpack    # at which step do they part?
  qverify explain recorded.jsonl --case 40 --index 3)");
}

}  // namespace qverify::cli
