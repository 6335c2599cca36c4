// Which sections each command's page has.

#include <fmt/ranges.h>

#include <algorithm>
#include <map>

#include "core/support/text.h"
#include "reports/sections/sections.h"

namespace qverify::reports {
namespace {

void AddSubject(const Node& report, Page& page) {
  std::vector<std::string> names;
  for (const Node& row : ListAt(report, "implementations"))
    names.emplace_back(TextAt(row, "name"));  // NOLINT(performance-inefficient-vector-operation)
  if (names.empty()) return page.Line("Recorded outputs against the reference");
  // A family such as "highway:" is named once.
  const std::string family = names.front().substr(0, names.front().find(':') + 1);
  for (size_t i = 1; i < names.size(); ++i) {
    if (names[i].starts_with(family)) names[i].erase(0, family.size());
  }
  page.Line("{} against the reference{}", fmt::join(names, ", "),
            report.contains("seed") ? fmt::format(" (seed {})", CountAt(report, "seed")) : "");
  for (const Node& row : ListAt(report, "implementations")) {
    if (row.contains("version")) page.Line("{}", TextAt(row, "version"));
  }
}

void AddSkips(const Node& report, bool verbose, Page& page) {
  constexpr size_t kMostShown = 4;
  std::multimap<size_t, std::string, std::greater<>> skips;
  for (const auto& [reason, count] : MembersAt(report, "skips"))
    skips.emplace(CountOf(count), reason);
  size_t rest = CasesAt(report).skipped;
  size_t shown = 0;
  page.Gap();
  for (const auto& [count, reason] : skips) {
    if (!verbose && ++shown > kMostShown) break;
    page.Line("Skipped {}: {}", count, reason);
    rest -= count;
  }
  if (rest > 0) page.Line("Skipped {} for other reasons, which --verbose lists", rest);
  const std::vector<std::string> defects = TextsAt(report, "defects");
  if (!defects.empty())
    page.Line("Known defects seen, and allowed by their profiles: {}", fmt::join(defects, ", "));
}

void AddBadDumps(const Node& report, bool verbose, Page& page) {
  constexpr size_t kMostShown = 6;
  const std::vector<std::string> dumps = TextsAt(report, "bad_dumps");
  const size_t shown = verbose ? dumps.size() : std::min(dumps.size(), kMostShown);
  page.Gap();
  for (size_t i = 0; i < shown; ++i) page.Line("BAD DUMP: {}.", dumps[i]);
  if (shown < dumps.size()) page.Line("--verbose shows {} more.", dumps.size() - shown);
}

void AddNotes(const Node& report, Page& page) {
  constexpr size_t kMostShown = 20;
  const std::vector<std::string> losses = TextsAt(report, "regressions");
  page.Gap();
  AddBadExits(report, page);
  page.Lines(TextsAt(report, "notes"));
  if (!losses.empty()) page.Heading("FAIL against the baseline");
  for (size_t i = 0; i < std::min(losses.size(), kMostShown); ++i) page.Line("  {}", losses[i]);
  if (losses.size() > kMostShown)
    page.Line("  ... and {} more, which the JSON lists.", losses.size() - kMostShown);
  page.Gap();
}

std::string CasesText(const Node& report) {
  const CaseCounts cases = CasesAt(report);
  return fmt::format("{}: {} passed, {} failed, {} skipped", VerdictText(report), cases.passed,
                     cases.failed, cases.skipped);
}

bool HasPassed(const Node& report) { return TextAt(report, "verdict") == "pass"; }

void AddElements(const Node& elements, Page& page) {
  const std::vector<std::pair<const char*, const char*>> kinds = {
      {"exact", "had to match bit for bit"},
      {"either", "could also have the value that a known defect of the framework gives"},
      {"enclosed",
       "could have any value that an order of adding, or a library's exp or tanh, gives"},
      {"undefined", "went unjudged, where the profile promises nothing"},
      {"waived", "differed, and passed only through a waiver"}};
  std::vector<Cells> rows;
  for (const auto& [key, text] : kinds) {
    if (CountAt(elements, key) > 0) rows.push_back({std::to_string(CountAt(elements, key)), text});
  }
  if (rows.empty()) return;
  page.Line("Of the output elements:");
  page.Rows(rows, "><", 2);
  page.Gap();
}

void WriteCheck(const Node& report, bool verbose, Page& page) {
  AddFailures(report, verbose, page);
  AddWaiversAndRequirements(report, page);
  AddNotes(report, page);
  page.Section("What was checked");
  AddSubject(report, page);
  AddResults(report, verbose, page);
  AddSkips(report, verbose, page);
  AddCoverage(report, verbose, page);
  page.Gap();
  AddElements(report.at("elements"), page);
  page.Draw(Chart::kMatrix, report);
  page.Draw(Chart::kErrors, report);
  page.Draw(Chart::kThroughput, report);
  page.verdict = CasesText(report);
}

void WriteProve(const Node& report, bool verbose, Page& page) {
  AddCounterexamples(report, page);
  page.Gap();
  page.Draw(Chart::kMatrix, report);
  AddProofs(report, verbose, page);
  AddSkips(report, verbose, page);
  AddNotes(report, page);
  page.verdict = fmt::format("{}: {} checked, {}, {} undefined", VerdictText(report),
                             Plural(CountAt(report, "inputs_checked"), "input"),
                             Plural(CountAt(report, "mismatches"), "mismatch", "mismatches"),
                             CountAt(report, "inputs_undefined"));
}

void WriteIdentify(const Node& report, bool verbose, Page& page) {
  AddIdentifications(report, verbose, page);
  AddBadDumps(report, verbose, page);
  AddUnprobed(report, verbose, page);
  AddCounterexamples(report, page);
  AddNotes(report, page);
  page.verdict = HasPassed(report) ? "IDENTIFIED" : VerdictText(report);
}

void WriteDumps(const Node& report, bool verbose, Page& page) {
  AddBadDumps(report, verbose, page);
  AddDumps(report, verbose, page);
  AddNotes(report, page);
  const CaseCounts cases = CasesAt(report);
  const std::vector<const Node*> layers = LayersInOrder(report);
  const auto inherited = std::ranges::count_if(
      layers, [](const Node* layer) { return TextAt(*layer, "origin") == "inherited"; });
  std::string counts =
      fmt::format("{} passed, {} failed", Plural(cases.passed, "layer"), cases.failed);
  if (ListAt(report, "dumps").size() == 2) {
    counts =
        Plural(cases.failed, "layer adds a difference or fails", "layers add a difference or fail");
    if (cases.failed == 0) counts = "no layer adds a difference";
    if (inherited > 0) counts += ", and " + Plural(inherited, "inherits one", "inherit one");
  }
  page.verdict = fmt::format("{}: {}", VerdictText(report), counts);
}

void WriteCompare(const Node& report, bool verbose, Page& page) {
  if (!ListAt(report, "dumps").empty()) return WriteDumps(report, verbose, page);
  const bool has_model = report.contains("model");
  if (has_model) {
    AddLayers(report, verbose, page);
    page.Draw(Chart::kHeadroom, report);
    page.Draw(Chart::kThroughput, report);
  } else {
    AddComparisons(report, page);
    AddSkips(report, verbose, page);
  }
  AddCounterexamples(report, page);
  AddWaiversAndRequirements(report, page);
  AddNotes(report, page);
  const CaseCounts cases = CasesAt(report);
  page.verdict = fmt::format("{}: {} {}, {} {}, {} skipped", VerdictText(report),
                             Plural(cases.passed, "case"), has_model ? "passed" : "agreed",
                             cases.failed, has_model ? "failed" : "differed", cases.skipped);
}

void WriteBench(const Node& report, bool verbose, Page& page) {
  AddBenchmarks(report, page);
  AddNotes(report, page);
  AddFailures(report, verbose, page);
  page.Draw(Chart::kThroughput, report);
  page.Gap();
  const bool has_kernels = std::ranges::any_of(ListAt(report, "benchmarks"), [](const Node& row) {
    return TextAt(row, "target") != "the reference";
  });
  page.verdict = VerdictText(report);
  if (HasPassed(report))
    page.verdict += has_kernels ? ": every kernel's outputs were checked before it was timed"
                                : ": the reference was timed";
}

void WriteFuzz(const Node& report, bool verbose, Page& page) {
  AddCampaign(report, verbose, page);
  AddWaiversAndRequirements(report, page);
  AddNotes(report, page);
  const CaseCounts cases = CasesAt(report);
  page.verdict = fmt::format("{}: {} passed, {} skipped; {}", VerdictText(report),
                             Plural(cases.passed, "input"), cases.skipped,
                             Plural(cases.failed, "open finding"));
}

}  // namespace

Page PageOf(const Node& report, bool verbose) {
  using Writer = void (*)(const Node&, bool, Page&);
  static const std::map<std::string, Writer> kWriters = {
      {"bench", WriteBench},
      {"bounds", AddBounds},
      {"check", WriteCheck},
      {"compare", WriteCompare},
      {"explain", [](const Node& of, bool, Page& page) { AddExplanation(of, page); }},
      {"fuzz", WriteFuzz},
      {"identify", WriteIdentify},
      {"model", WriteCompare},
      {"profiles", [](const Node& of, bool, Page& page) { AddProfiles(of, page); }},
      {"prove", WriteProve},
      {"replay", WriteCheck}};
  Page page = {.command = TextAt(report, "command")};
  const auto writer = kWriters.find(page.command);
  if (writer == kWriters.end())
    throw InputError("is the report of an unknown command, " + Quoted(page.command));
  writer->second(report, verbose, page);
  page.verdict += VerdictClauses(report);
  return page;
}

}  // namespace qverify::reports
