// What the gate found out about the cases that it judged.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "core/report/failure.h"
#include "core/report/tally.h"

namespace qverify {

// Distances from the real-number result, in steps of the quantization grid.
struct ErrorSummary {
  double bound = 0;  // Derived from the arithmetic.
  double seen = 0;
  ErrorBins histogram{};  // Of a sample of the elements.
  std::string bound_at;   // What the values of the case with that bound are like.
};

// The cases of one operator under one profile.
struct ResultRow {
  std::string op;
  std::string profile;
  CaseCounts cases;
  size_t clampable = 0;
  size_t clamped = 0;
  // The worst over the cases with codes of at most 8 bits, float32 data and ordinary scales.
  std::optional<ErrorSummary> error;
  std::map<std::string, CaseCounts> by_implementation;

  // Adds up the counts, and keeps the worse error.
  ResultRow& operator+=(const ResultRow& other);
};

struct ImplementationRow {
  std::string name;
  CaseCounts cases;
  std::string version;  // If it gives one.
};

// The cases of an operator in which a trait had one value, or a range of them.
struct CoverageRow {
  std::string op;
  std::string trait;
  std::string value;
  CaseCounts cases;
};

struct WaiverRow {
  std::string where;  // A file and line.
  std::string op;
  std::string reason;
  size_t matched = 0;  // The cases that met its condition.
  size_t waived = 0;   // Those of them that passed only through it.
  bool stale = false;
  std::vector<Failure> excused;  // The first hundred failures that it took for a known bug.

  // Keeps that list in an order which does not depend on how the work was divided.
  void Excuse(const Failure& failure);
};

// A least number of checked cases.
struct RequirementRow {
  // When it is dropped from a finished report.
  enum class Lapses : uint8_t { kNever, kIfOpWasNotChecked, kIfAnythingWasChecked };

  std::string where;
  std::string op;
  Condition when;
  size_t needed = 0;
  size_t checked = 0;
  Lapses lapses = Lapses::kNever;

  bool met() const { return checked >= needed; }
};

// What the opening probe found that an implementation refuses.
struct LimitRow {
  std::string implementation;
  std::string op;
  Condition refused;  // Empty if it refused every case.
  size_t taken = 0;   // The cases that met the condition and were answered, which refutes it.
};

struct CaseResults {
  // A case counts once, however many implementations it went to. It fails if any of them did.
  CaseCounts Cases() const;
  // Adds it if there is none. Rows are in the order of the operators, then of the profiles' names.
  ResultRow& Row(const std::string& op, const std::string& profile);
  // Takes on the cases and findings of a run of other implementations.
  CaseResults& operator+=(const CaseResults& other);
  // Takes one name, or several as Expectation::defect lists them, or none.
  void AddDefects(std::string_view names);
  // Drops the requirements that lapse.
  void SettleRequirements();

  std::vector<ResultRow> results;
  std::vector<ImplementationRow> implementations;
  ElementCounts elements;
  std::map<std::string, size_t> skips;  // By reason.
  std::set<std::string> defects;        // The known ones that were seen.
  std::vector<Failure> failures;        // The first thousand of each operator.
  std::vector<Counterexample> counterexamples;
  std::vector<BadExit> exits;
  std::vector<CoverageRow> coverage;
  std::vector<WaiverRow> waivers;
  std::vector<RequirementRow> requirements;
  std::vector<LimitRow> limits;
  bool is_of_outside = false;  // Somebody else's implementation was given generated cases.
};

// Adds `more` at the end of `items`.
template <class T>
void AppendAll(const std::vector<T>& more, std::vector<T>& items) {
  items.insert(items.end(), more.begin(), more.end());
}

}  // namespace qverify
