// JUnit XML, in the form that Maven's Surefire writes and CI servers read.

#include <algorithm>
#include <array>
#include <map>
#include <pugixml.hpp>
#include <set>
#include <sstream>

#include "core/support/text.h"
#include "reports/sections/sections.h"
#include "reports/writers.h"

namespace qverify::reports {
namespace {

struct TestCase {
  // An error is a run that could not decide, which no CI server may show as a pass.
  enum class Result : uint8_t { kPassed, kFailure, kError, kSkipped };

  std::string group;
  std::string name;
  Result result = Result::kPassed;
  std::string message;
  std::string details;  // Printable, but for its line ends.
};

using Result = TestCase::Result;

std::string FailuresOf(const Node& report, const std::string& op) {
  Page page;
  for (const Node& found : ListAt(report, "counterexamples")) {
    if (TextAt(found, "op") == op) AddCounterexample(found, "", page);
  }
  const Node campaign = report.value("campaign", Node());
  for (const Node& finding : ListAt(campaign, "findings")) {
    if (TextAt(finding, "target") == op) AddFuzzFinding(finding, /*verbose=*/true, page);
  }
  return TerminalTextOf(page, /*coloured=*/false);
}

TestCase TestOfCases(const Node& report, const std::string& op, const std::string& name,
                     const CaseCounts& cases) {
  if (cases.failed > 0)
    return {op, name, Result::kFailure,
            fmt::format("{} of {} failed", cases.failed, Plural(cases.checked(), "case")),
            FailuresOf(report, op)};
  if (cases.passed == 0)
    return {op, name, Result::kSkipped,
            cases.skipped == 1 ? "its one case was skipped"
                               : fmt::format("all {} cases were skipped", cases.skipped)};
  return {op, name};
}

void AddResultTests(const Node& report, std::vector<TestCase>& tests) {
  for (const Node& row : ListAt(report, "results")) {
    const std::string op = TextAt(row, "op");
    const std::string profile = TextAt(row, "profile");
    const std::string name = profile.empty() ? op : fmt::format("{} under {}", op, profile);
    const Node::object_t& implementations = MembersAt(row, "implementations");
    size_t failed = 0;
    for (const auto& [implementation, cases] : implementations) {
      tests.push_back(
          TestOfCases(report, op, fmt::format("{} on {}", name, implementation), CasesOf(cases)));
      failed += CasesOf(cases).failed;
    }
    if (implementations.empty() || failed < CasesAt(row).failed)
      tests.push_back(TestOfCases(report, op, name, CasesAt(row)));
    // JUnit counts tests and not cases, so the skips among a test's cases are a test of their own.
    if (const CaseCounts cases = CasesAt(row); cases.skipped > 0 && cases.checked() > 0) {
      tests.push_back({op, name + ", skipped cases", Result::kSkipped,
                       fmt::format("{} of {} cases {} skipped", cases.skipped, cases.total(),
                                   cases.skipped == 1 ? "was" : "were")});
    }
  }
}

void AddBenchmarkTests(const Node& report, std::vector<TestCase>& tests) {
  for (const Node& benchmark : ListAt(report, "benchmarks")) {
    TestCase& test = tests.emplace_back(TestCase{"benchmark", TextAt(benchmark, "name")});
    if (benchmark.contains("skipped")) test.result = Result::kSkipped;
    if (benchmark.contains("failed")) test.result = Result::kFailure;
    test.message = TextAt(benchmark, "skipped") + TextAt(benchmark, "failed");
  }
}

// A layer of `bounds` has no verdict of its own.
void AddLayerTests(const Node& report, std::vector<TestCase>& tests) {
  for (const char* key : {"layers", "not_covered"}) {
    for (const Node& layer : ListAt(report, key)) {
      const std::string verdict =
          layer.value("verdict", layer.contains("skipped") ? "skipped" : "pass");
      TestCase& test =
          tests.emplace_back(TestCase{"layer", layer.value("name", TextAt(layer, "where"))});
      if (verdict != "pass") test.result = verdict == "fail" ? Result::kFailure : Result::kSkipped;
      test.message = layer.value("reason", TextAt(layer, "skipped"));
    }
  }
}

// Whatever else decides the verdict, such as a stale waiver or too few cases, shows here.
TestCase TestOfVerdict(const Node& report, const std::string& text) {
  const std::string verdict = TextAt(report, "verdict");
  if (verdict == "pass") return {"run", "verdict"};
  return {"run", "verdict", verdict == "fail" ? Result::kFailure : Result::kError,
          VerdictText(report) + VerdictClauses(report), text};
}

// CI servers tell tests apart by their names, so a pass could hide a failure of the same name.
void MakeNamesUnique(std::vector<TestCase>& tests) {
  std::set<std::string> taken;
  std::map<std::string, size_t> repeats;
  for (TestCase& test : tests) {
    const std::string name = test.name;
    while (!taken.insert(Printable(test.group + "." + test.name)).second)
      test.name = fmt::format("{} ({})", name, ++repeats[test.group + "." + name] + 1);
  }
}

void AddTotals(const std::vector<TestCase>& tests, const std::string& name,
               pugi::xml_node element) {
  const auto count = [&](Result result) {
    return std::ranges::count(tests, result, &TestCase::result);
  };
  element.append_attribute("name") = Printable(name);
  element.append_attribute("tests") = tests.size();
  element.append_attribute("failures") = count(Result::kFailure);
  element.append_attribute("errors") = count(Result::kError);
  if (element.parent().type() != pugi::node_document)
    element.append_attribute("skipped") = count(Result::kSkipped);
  element.append_attribute("time") = 0;
}

void AddTestElement(const TestCase& test, pugi::xml_node suite) {
  constexpr std::array<const char*, 4> kElements = {"", "failure", "error", "skipped"};
  pugi::xml_node element = suite.append_child("testcase");
  element.append_attribute("classname") = "qverify." + Printable(test.group);
  element.append_attribute("name") = Printable(test.name);
  element.append_attribute("time") = 0;
  if (test.result == Result::kPassed) return;
  pugi::xml_node outcome = element.append_child(kElements[static_cast<size_t>(test.result)]);
  outcome.append_attribute("message") = Printable(test.message);
  if (!test.details.empty()) outcome.text() = test.details;
}

}  // namespace

std::string JUnitOf(const Node& report, const std::string& text) {
  std::vector<TestCase> tests;
  AddResultTests(report, tests);
  AddBenchmarkTests(report, tests);
  AddLayerTests(report, tests);
  tests.push_back(TestOfVerdict(report, text));
  MakeNamesUnique(tests);

  pugi::xml_document document;
  pugi::xml_node suites = document.append_child("testsuites");
  pugi::xml_node suite = suites.append_child("testsuite");
  AddTotals(tests, "qverify", suites);
  AddTotals(tests, "qverify " + TextAt(report, "command"), suite);
  for (const TestCase& test : tests) AddTestElement(test, suite);
  suite.append_child("system-out").text() = text;
  std::ostringstream xml;
  document.save(xml, "  ");
  return xml.str();
}

}  // namespace qverify::reports
