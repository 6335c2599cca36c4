// What the commands that run cases or benchmarks return. reports/ renders it.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "core/report/benchmark.h"
#include "core/report/campaign.h"
#include "core/report/case_results.h"
#include "core/report/comparison.h"
#include "core/report/identification.h"
#include "core/report/layer_report.h"
#include "core/report/proof.h"

namespace qverify {

enum class Verdict : uint8_t { kPass, kFail, kInconclusive };

using Benchmarks = std::vector<Benchmark>;
using Comparisons = std::vector<Comparison>;
using Proofs = std::vector<Proof>;

// What only one command finds out: `bench` and `check`, `compare`, `prove`, `fuzz`, `identify` or
// `model`.
using CommandPart = std::variant<std::monostate, Benchmarks, Comparisons, Proofs, Campaign,
                                 Identifications, ModelFindings>;

struct Report : CaseResults {
  // The command's own part. It is made if there is none yet.
  template <class Part>
  Part& Own() {
    return part.index() == 0 ? part.emplace<Part>() : std::get<Part>(part);
  }
  // Empty if the report has no such part.
  template <class Part>
  const Part& Own() const {
    static const Part kEmpty;
    return Has<Part>() ? std::get<Part>(part) : kEmpty;
  }
  template <class Part>
  bool Has() const {
    return std::holds_alternative<Part>(part);
  }

  // Takes on the cases, findings and remarks of a run of other implementations.
  void Add(const Report& other);
  // Whether the command runs cases, rather than benchmarks alone.
  bool RunsCases() const { return command != "bench"; }
  // Those of `required_ops` for which nothing was checked.
  std::vector<std::string> UncheckedOps() const;
  Verdict verdict() const;

  // The question.
  std::string command;
  std::optional<uint64_t> seed;
  // The operators that were asked for by name, each of which must be checked.
  std::vector<std::string> required_ops;
  std::optional<Shard> shard;
  std::string shard_state;  // What `merge` needs of a shard, as JSON.

  // No run with any of these four passes.
  bool interrupted = false;
  std::vector<std::string> regressions;  // What was lost against a baseline, a sentence each.
  std::vector<std::string> bad_dumps;    // What is wrong with each.
  std::vector<std::string> unjudged;     // What was asked about and not judged, a clause each.

  // How much was judged, and whose work it was: clauses for the verdict's line.
  std::vector<std::string> scope;
  std::vector<std::string> notes;  // Whatever else the reader must know, a sentence each.

  CommandPart part;
};

}  // namespace qverify
