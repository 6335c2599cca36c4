// What the commands that run cases or benchmarks return. reports/ renders it.

#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "core/case.h"
#include "core/guard.h"
#include "core/report/benchmark.h"
#include "core/report/campaign.h"
#include "core/report/comparison.h"
#include "core/report/identification.h"
#include "core/report/layer_report.h"
#include "core/report/proof.h"
#include "core/report/tally.h"

namespace qverify {

enum class Verdict : uint8_t { kPass, kFail, kInconclusive };

// Distances from the real-number result, in steps of the quantization grid.
struct ErrorSummary {
  double bound = 0;  // Derived from the arithmetic.
  double seen = 0;
  ErrorBins histogram{};  // Of a sample of the elements.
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

enum class FailureKind : uint8_t {
  kWrong,
  kError,
  kCrash,
  kHang,
  kMalformed,
  kMemory,
  kAcceptedInvalid,
  kInconsistent,
};

// For example "crash".
std::string_view Name(FailureKind kind);

struct Failure {
  std::string where;  // A file and line, or a seed and index.
  std::string op;
  std::string profile;                       // As --profile spells it.
  std::vector<std::string> implementations;  // Those that failed. None for recorded outputs.
  std::string reason;
  FailureKind kind = FailureKind::kWrong;
  std::string name;  // The case's own, if its file gives one.
};

// A program that ended with a failure status after its last reply, as after a leak report.
struct BadExit {
  std::string implementation;
  std::string reason;
  std::string log;  // The end of its standard error.
};

// Where the wrong elements of one output are.
struct MismatchMap {
  std::string output;  // With its shape.
  std::string rows;    // What those are, in the plural.
  std::string columns;
  std::vector<std::vector<size_t>> wrong;  // How many in each cell.
};

// One element's input, and its outputs.
struct NearbyInput {
  std::string x;
  double expected = 0;
  double actual = 0;
};

// One cause, and the smallest case that shows it.
struct Counterexample {
  Failure failure;  // The first with this cause.
  CaseData input;   // Shrunk, where there is an implementation to ask.
  bool invalid = false;
  Tensors expected;
  Tensors actual;
  std::vector<std::string> diagnosis;  // One finding a sentence.
  std::vector<std::string> picture;    // Lines that draw where a larger case went wrong.
  Condition trigger;                   // It fails only where this holds.
  bool intermittent = false;
  std::string log;        // The end of the implementation's standard error.
  std::string allowance;  // The line of a waiver that would let it pass, if one is known.
  std::string file;       // Where it was saved, if it was.
  std::string replay_command;
  // For `compare`, the implementation whose outputs are `expected`, in the reference's place.
  std::string baseline;
  std::string cause;  // The symptom and the hypothesis, with nothing that varies from case to case.
  std::optional<MismatchMap> map;   // Of a case before it was shrunk.
  std::vector<NearbyInput> stairs;  // For the inputs around the first wrong one.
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
  std::vector<Failure> failures;        // The first thousand of each operator.
  std::vector<Counterexample> counterexamples;
  std::vector<BadExit> exits;
  std::vector<CoverageRow> coverage;
  std::vector<WaiverRow> waivers;
  std::vector<RequirementRow> requirements;
  std::vector<LimitRow> limits;
  std::vector<std::string> notes;  // Whatever else the reader must know, a sentence each.
  bool is_of_outside = false;      // Somebody else's implementation was given generated cases.
  bool interrupted = false;
  std::vector<Benchmark> benchmarks;
  std::vector<Proof> proofs;
  std::optional<Shard> shard;
  std::string shard_state;  // What `merge` needs of a shard, as JSON.
  std::optional<Campaign> campaign;
  std::vector<std::string> regressions;  // What was lost against a baseline, a sentence each.
  std::vector<Identification> identifications;
  std::string profile_file;  // The one that `identify` wrote, if it wrote one.
  std::vector<Comparison> comparisons;
  std::optional<ModelFindings> model;
  std::vector<std::string> bad_dumps;  // What is wrong with each. No run with one passes.
  // What the user asked about and was not judged, a clause each. No run with one passes.
  std::vector<std::string> unjudged;
  // How much was judged, and whose work it was: clauses for the verdict's line.
  std::vector<std::string> scope;

  // A case counts once, however many implementations it went to. It fails if any of them did.
  CaseCounts Cases() const;

  // Adds it if there is none. Rows are in the order of the operators, then of the profiles' names.
  ResultRow& Row(const std::string& op, const std::string& profile);

  // Takes on the cases and findings of a run of other implementations.
  void Add(const Report& other);

  // Drops the requirements that lapse.
  void SettleRequirements();

  // Whether the command runs cases, rather than benchmarks alone.
  bool RunsCases() const { return command != "bench"; }

  // Those of `required_ops` for which nothing was checked.
  std::vector<std::string> UncheckedOps() const;

  Verdict verdict() const;
};

}  // namespace qverify
