// What went wrong in a run.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/case.h"
#include "core/guard.h"

namespace qverify {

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

// A case that must be sent before another, for that one to fail.
struct EarlierCall {
  CaseData input;
  std::string profile;  // As --profile spells it.
};

// One cause, and the smallest case that shows it.
struct Counterexample {
  // Whether the saved case, with its earlier calls, is enough to see the failure again.
  bool ShowsAlone() const { return !intermittent && failure.kind != FailureKind::kInconsistent; }

  Failure failure;  // The first with this cause.
  CaseData input;   // Shrunk, where there is an implementation to ask.
  std::vector<EarlierCall> earlier_calls;
  bool invalid = false;
  Tensors expected;
  Tensors actual;
  std::vector<std::string> diagnosis;  // One finding a sentence.
  std::vector<std::string> picture;    // Lines that draw where a larger case went wrong.
  Trigger trigger;  // Every failure with this cause met it, and no challenge refuted it.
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

}  // namespace qverify
