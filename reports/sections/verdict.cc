// The verdict's line, which must hold all that a reader of that line alone needs to know.

#include <fmt/ranges.h>

#include <algorithm>

#include "core/support/text.h"
#include "reports/sections/sections.h"

namespace qverify::reports {
namespace {

void AddWaiverClauses(const Node& report, std::vector<std::string>& clauses) {
  size_t cases = 0;
  for (const Node& waiver : ListAt(report, "waivers")) {
    cases += CountAt(waiver, "waived");
    const std::string name = "the waiver at " + TextAt(waiver, "where");
    if (!FlagAt(waiver, "stale") && CountAt(waiver, "matched") == 0) {
      clauses.push_back(fmt::format("no case of {} ran under {}", TextAt(waiver, "op"), name));
    }
  }
  if (cases == 0) return;
  const size_t elements = CountAt(report.at("elements"), "waived");
  clauses.insert(clauses.begin(),
                 fmt::format("{} of the passes {} waived{}", cases, cases == 1 ? "is" : "are",
                             elements > 0 ? ", with " + Plural(elements, "wrong element") : ""));
}

// What fails a run although no case does.
std::vector<std::string> OtherFailures(const Node& report) {
  std::vector<std::string> reasons;
  for (const Node& waiver : ListAt(report, "waivers")) {
    if (FlagAt(waiver, "stale"))
      reasons.push_back("the waiver at " + TextAt(waiver, "where") + " no longer fires");
  }
  for (const Node& exit : ListAt(report, "exits")) reasons.push_back(TextAt(exit, "reason"));
  if (report.contains("regressions")) reasons.emplace_back("it falls short of the baseline");
  return reasons;
}

std::string WhyInconclusive(const Node& report) {
  if (FlagAt(report, "interrupted")) return "interrupted";
  if (report.contains("bad_dumps")) return "a bad dump";
  if (report.contains("unjudged"))
    return fmt::format("{}", fmt::join(TextsAt(report, "unjudged"), "; "));
  const auto has_gaps = [](const Node& proof) { return TextAt(proof, "verdict") == "incomplete"; };
  if (std::ranges::any_of(ListAt(report, "proofs"), has_gaps)) return "inputs were left out";
  const std::vector<std::string> unchecked = TextsAt(report, "unchecked");
  if (!unchecked.empty())
    return fmt::format("nothing was checked for {}", fmt::join(unchecked, ", "));
  return report.contains("cases") && CasesAt(report).checked() > 0 ? "too few cases"
                                                                   : "nothing was checked";
}

}  // namespace

std::string VerdictText(const Node& report) {
  const std::string verdict = TextAt(report, "verdict");
  std::string text = Uppercase(verdict);
  if (verdict == "inconclusive") text += " (" + WhyInconclusive(report) + ")";
  if (const std::vector<std::string> reasons = OtherFailures(report); !reasons.empty())
    text += fmt::format(" ({})", fmt::join(reasons, "; "));
  if (verdict == "fail" && FlagAt(report, "interrupted")) text += " (interrupted)";
  if (!report.contains("shard")) return text;
  return fmt::format("{} (shard {}/{})", text, CountAt(report.at("shard"), "index"),
                     CountAt(report.at("shard"), "count"));
}

std::string VerdictClauses(const Node& report) {
  std::vector<std::string> clauses;
  AddWaiverClauses(report, clauses);

  // An inconclusive verdict gives these as its reason.
  if (TextAt(report, "verdict") == "fail")
    std::ranges::copy(TextsAt(report, "unjudged"), std::back_inserter(clauses));
  std::ranges::copy(TextsAt(report, "scope"), std::back_inserter(clauses));
  return clauses.empty() ? "" : fmt::format("; {}", fmt::join(clauses, "; "));
}

}  // namespace qverify::reports
