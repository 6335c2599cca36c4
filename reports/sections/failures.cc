#include <fmt/ranges.h>

#include <algorithm>

#include "core/formats/case_file.h"
#include "core/operator.h"
#include "reports/sections/sections.h"

namespace qverify::reports {
namespace {

constexpr size_t kMostValuesShown = 32;
constexpr size_t kMostFailuresShown = 10;
constexpr size_t kMostLogLinesShown = 12;

// Leaves out each attribute without which the case is still the same one.
std::vector<std::string> TellingAttrs(const CaseData& input) {
  std::vector<std::string> shown;
  for (const auto& [name, value] : input.attrs) {
    CaseData without = input;
    without.attrs.erase(name);
    const std::optional<Case> same = Case::IfValid(std::move(without));
    if (!same || same->data() != input) shown.push_back(name + " " + AttrText(value));
  }
  return shown;
}

std::string TensorText(const Tensor& tensor) {
  std::vector<std::string> values;
  for (size_t i = 0; i < std::min(tensor.size(), kMostValuesShown); ++i)
    values.push_back(tensor.TextAt(i));
  if (tensor.size() > values.size()) values.emplace_back("...");
  const std::string shape = tensor.rank() == 0 ? "" : ShapeText(tensor.shape());
  return fmt::format("{}{} {}", Name(tensor.dtype()), shape, fmt::join(values, " "));
}

// A report holds its tensors itself. One from elsewhere must not make us show a file of this
// machine.
CaseRecord CaseWith(const Node& in_case_format, const char* key, const Node& value) {
  const Node parts = {{"op", in_case_format.at("op")},
                      {"attrs", in_case_format.at("attrs")},
                      {"inputs", in_case_format.at("inputs")},
                      {key, value}};
  const std::string text = parts.dump();
  if (text.find("\"npy\":") != std::string::npos || text.find("\"raw\":") != std::string::npos)
    throw InputError("a case of a report may not refer to a file");
  return ParseCase(text);
}

void AddCase(const Node& found, Page& page) {
  std::vector<Cells> rows = InputRows(found);
  const bool is_compared = found.contains("baseline");
  const auto add = [&](const char* key, const std::string& label) {
    if (MembersAt(found, key).empty() || FlagAt(found, "invalid")) return;
    for (const auto& [name, text] : OutputTexts(found, found.at(key)))
      rows.push_back({label + name, text});
  };
  add("outputs", is_compared ? "first " : "want ");
  add("actual", is_compared ? "second " : "got ");
  page.Rows(rows, "<<", 4);
}

void AddLog(const std::string& log, Page& page) {
  std::vector<std::string> lines = LinesOf(log);
  if (lines.empty()) return;
  lines.erase(lines.begin(),
              lines.end() - static_cast<ptrdiff_t>(std::min(lines.size(), kMostLogLinesShown)));
  page.Line("  The end of its standard error:");
  page.Verbatim(lines, "    | ");
}

// Such as "cases.jsonl:3 (ties-uint8)".
std::string PlaceText(const Node& failure) {
  const std::string name = TextAt(failure, "name");
  return TextAt(failure, "where") + (name.empty() ? "" : " (" + name + ")");
}

void AddIntroduction(const Node& found, const std::string& anchor, Page& page) {
  const std::vector<std::string> culprits = TextsAt(found, "implementations");
  const std::string op = TextAt(found, "op");
  if (found.contains("baseline"))
    return page.Heading(fmt::format("The smallest {} that separates {}, from {}:", op,
                                    fmt::join(culprits, " and "), PlaceText(found)),
                        anchor);
  page.Heading(fmt::format("FAIL {} under {}, {}", op, TextAt(found, "profile"), PlaceText(found)),
               anchor);
  if (culprits.empty()) return;
  page.Line("  on {}", fmt::join(culprits, ", "));
  if (FlagAt(found, "invalid") || FlagAt(found, "intermittent")) return;
  page.Line("  As found: {}.", TextAt(found, "reason"));
  page.Line("  The smallest failing case:");
}

// Generated cases have no place that one could look up, so only files get this list.
void AddPlaces(const Node& report, bool verbose, Page& page) {
  const size_t failed = report.contains("cases") ? CasesAt(report).failed : 0;
  if (report.contains("seed") || failed == ListAt(report, "counterexamples").size()) return;
  const Node::array_t& failures = ListAt(report, "failures");
  const size_t shown = std::min(failures.size(), verbose ? failed : kMostFailuresShown);
  page.Section("Failing cases");
  for (size_t i = 0; i < shown; ++i)
    page.Line("{}: {}: {}", PlaceText(failures[i]), TextAt(failures[i], "op"),
              TextAt(failures[i], "reason"));
  if (failed > shown) page.Line("... and {} more.", failed - shown);
}

}  // namespace

std::vector<std::string> LinesOf(std::string_view text) {
  std::vector<std::string> lines;
  while (!text.empty()) {
    const size_t length = std::min(text.find('\n'), text.size());
    if (length > 0) lines.emplace_back(text.substr(0, length));
    text.remove_prefix(std::min(length + 1, text.size()));
  }
  return lines;
}

std::vector<Cells> InputRows(const Node& in_case_format) {
  // Marked as invalid, any case is read as far as it can be.
  const CaseRecord record = CaseWith(in_case_format, "invalid", true);
  if (!record.unchecked) return {{"inputs", record.refusal}};
  const CaseData& data = *record.unchecked;
  std::vector<Cells> rows;
  const std::vector<std::string> attrs = TellingAttrs(data);
  if (!attrs.empty()) rows.push_back({"attrs", fmt::format("{}", fmt::join(attrs, ", "))});
  for (const InputSpec& input : OperatorNamed(data.op).inputs) {
    const auto found = data.inputs.find(input.name);
    if (found != data.inputs.end()) rows.push_back({found->first, TensorText(found->second)});
  }
  return rows;
}

std::vector<std::pair<std::string, std::string>> OutputTexts(const Node& in_case_format,
                                                             const Node& outputs) {
  std::vector<std::pair<std::string, std::string>> texts;
  for (const auto& [name, tensor] :
       CaseWith(in_case_format, "outputs", outputs).outputs.value_or(Tensors()))
    texts.emplace_back(name, TensorText(tensor));
  return texts;
}

void AddCounterexample(const Node& found, const std::string& anchor, Page& page) {
  AddIntroduction(found, anchor, page);
  AddCase(found, page);
  page.Lines(TextsAt(found, "findings"), "  ");
  page.Verbatim(TextsAt(found, "picture"), "  ");
  AddLog(TextAt(found, "stderr"), page);
  if (found.contains("file")) {
    page.Line("  Saved as {}. To run it again:", TextAt(found, "file"));
    page.Verbatim({TextAt(found, "replay")}, "    ");
  }
  page.Draw(Chart::kMismatches, found);
}

void AddCounterexamples(const Node& report, Page& page) {
  const Node::array_t& all = ListAt(report, "counterexamples");
  for (size_t index = 0; index < all.size(); ++index)
    AddCounterexample(all[index], AnchorOfCounterexample(index), page);
}

void AddBadExits(const Node& report, Page& page) {
  for (const Node& exit : ListAt(report, "exits")) {
    page.Heading(
        fmt::format("FAIL {}: {}", TextAt(exit, "implementation"), TextAt(exit, "reason")));
    AddLog(TextAt(exit, "stderr"), page);
    page.Gap();
  }
}

void AddFailures(const Node& report, bool verbose, Page& page) {
  AddCounterexamples(report, page);
  AddPlaces(report, verbose, page);
  for (const Node& benchmark : ListAt(report, "benchmarks")) {
    if (benchmark.contains("failed"))
      page.Heading(fmt::format("FAIL benchmark {} on {}: {}", TextAt(benchmark, "name"),
                               TextAt(benchmark, "target"), TextAt(benchmark, "failed")));
  }
}

}  // namespace qverify::reports
