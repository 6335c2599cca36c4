#include <fmt/ranges.h>

#include <algorithm>

#include "core/operator.h"
#include "reports/sections.h"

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

void AddCase(const Counterexample& counterexample, Page& page) {
  std::vector<Cells> rows = InputRows(counterexample.input);
  const bool is_compared = !counterexample.baseline.empty();
  for (const auto& [name, tensor] : counterexample.expected) {
    rows.push_back({(is_compared ? "first " : "want ") + name, TensorText(tensor)});
  }
  for (const auto& [name, tensor] : counterexample.actual) {
    rows.push_back({(is_compared ? "second " : "got ") + name, TensorText(tensor)});
  }
  page.Table(rows, "<<", 4);
}

void AddLog(std::string_view log, Page& page) {
  std::vector<std::string_view> lines;
  while (!log.empty()) {
    const size_t length = std::min(log.find('\n'), log.size());
    if (length > 0) lines.push_back(log.substr(0, length));
    log.remove_prefix(std::min(length + 1, log.size()));
  }
  if (!lines.empty()) page.Line("  The end of its standard error:");
  for (size_t i = lines.size() - std::min(lines.size(), kMostLogLinesShown); i < lines.size();
       ++i) {
    page.Line("    | {}", lines[i]);
  }
}

void AddCounterexample(const Counterexample& counterexample, Page& page) {
  const Failure& failure = counterexample.failure;
  const bool is_recorded = failure.implementations.empty();
  page.Gap();
  const bool is_compared = !counterexample.baseline.empty();
  if (is_compared) {
    page.Line("The smallest {} that separates {}, from {}:", failure.op,
              fmt::join(failure.implementations, " and "), failure.where);
  } else {
    page.Line("FAIL {} under {}, {}", failure.op, failure.profile, failure.where);
    if (!is_recorded) page.Line("  on {}", fmt::join(failure.implementations, ", "));
  }
  if (!is_recorded && !is_compared && !counterexample.invalid && !counterexample.intermittent) {
    page.Line("  As found: {}.", failure.reason);
    page.Line("  The smallest failing case:");
  }
  AddCase(counterexample, page);
  for (const std::string& finding : counterexample.diagnosis) page.Line("  {}", finding);
  for (const std::string& line : counterexample.picture) page.Line("  {}", line);
  AddLog(counterexample.log, page);
  if (counterexample.file.empty()) return;
  page.Line("  Saved as {}. To run it again:", counterexample.file);
  page.Line("    {}", counterexample.replay_command);
}

// Generated cases have no place that one could look up, so only files get this list.
void AddPlaces(const Report& report, bool verbose, Page& page) {
  const size_t failed = report.Cases().failed;
  if (report.seed || failed == report.counterexamples.size()) return;
  const size_t shown = std::min(report.failures.size(), verbose ? failed : kMostFailuresShown);
  page.Gap();
  for (size_t i = 0; i < shown; ++i) {
    const Failure& failure = report.failures[i];
    page.Line("{}: {}: {}", failure.where, failure.op, failure.reason);
  }
  if (failed > shown) page.Line("... and {} more.", failed - shown);
}

}  // namespace

std::string TensorText(const Tensor& tensor) {
  std::vector<std::string> values;
  for (size_t i = 0; i < std::min(tensor.size(), kMostValuesShown); ++i) {
    values.push_back(tensor.TextAt(i));
  }
  if (tensor.size() > values.size()) values.emplace_back("...");
  const std::string shape = tensor.rank() == 0 ? "" : ShapeText(tensor.shape());
  return fmt::format("{}{} {}", Name(tensor.dtype()), shape, fmt::join(values, " "));
}

std::vector<Cells> InputRows(const CaseData& data) {
  std::vector<Cells> rows;
  const std::vector<std::string> attrs = TellingAttrs(data);
  if (!attrs.empty()) rows.push_back({"attrs", fmt::format("{}", fmt::join(attrs, ", "))});
  for (const InputSpec& input : OperatorNamed(data.op).inputs) {
    const auto found = data.inputs.find(input.name);
    if (found != data.inputs.end()) rows.push_back({found->first, TensorText(found->second)});
  }
  return rows;
}

void AddCounterexamples(const Report& report, Page& page) {
  for (const Counterexample& counterexample : report.counterexamples) {
    AddCounterexample(counterexample, page);
  }
}

void AddFailures(const Report& report, bool verbose, Page& page) {
  AddCounterexamples(report, page);
  AddPlaces(report, verbose, page);
  for (const Benchmark& benchmark : report.benchmarks) {
    if (benchmark.outcome != Benchmark::Outcome::kFailed) continue;
    page.Gap();
    page.Line("FAIL benchmark {} on {}: {}", benchmark.name, benchmark.target, benchmark.message);
  }
}

}  // namespace qverify::reports
