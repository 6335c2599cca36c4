// What check, replay and bench return. reports/ renders it.
#ifndef QVERIFY_CORE_REPORT_H_
#define QVERIFY_CORE_REPORT_H_

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "core/benchmark.h"
#include "core/case.h"
#include "core/tally.h"

namespace qverify {

enum class Verdict : uint8_t { kPass, kFail, kInconclusive };

// Distances from the real-number result, in steps of the quantization grid.
struct ErrorSummary {
  double bound = 0;  // Derived from the arithmetic.
  double seen = 0;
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
};

struct ImplementationRow {
  std::string name;
  CaseCounts cases;
};

struct Failure {
  std::string where;  // A file and line, or a seed and index.
  std::string op;
  std::string profile;                       // As --profile spells it.
  std::vector<std::string> implementations;  // Those that failed. None for recorded outputs.
  std::string reason;
};

struct Counterexample {
  Failure failure;
  Case input;  // Shrunk, where there is an implementation to ask.
  Tensors expected;
  Tensors actual;
  std::vector<std::string> diagnosis;  // One finding a sentence.
  std::string file;                    // Where it was saved, if it was.
  std::string replay_command;
};

struct Report {
  std::string command;
  std::optional<uint64_t> seed;
  // The operators that were asked for by name, each of which must be checked.
  std::vector<std::string> required_ops;

  std::vector<ResultRow> results;
  std::vector<ImplementationRow> implementations;
  ElementCounts elements;
  std::map<std::string, size_t> skips;  // By reason.
  std::set<std::string> defects;        // The known ones that were seen.
  std::vector<Failure> failures;        // The first thousand.
  std::vector<Counterexample> counterexamples;
  std::vector<Benchmark> benchmarks;

  // A case counts once, however many implementations it went to. It fails if any of them did.
  CaseCounts Cases() const;
  // Whether the command runs cases, rather than benchmarks alone.
  bool RunsCases() const { return command != "bench"; }
  // Those of `required_ops` for which nothing was checked.
  std::vector<std::string> UncheckedOps() const;
  Verdict verdict() const;
};

}  // namespace qverify

#endif  // QVERIFY_CORE_REPORT_H_
