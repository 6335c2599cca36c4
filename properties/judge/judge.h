// Compares outputs with an Expectation. There is no tolerance.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/expectation.h"
#include "core/implementation.h"
#include "core/report/tally.h"

namespace qverify {

struct Mismatch {
  std::string output;
  size_t index = 0;
};

struct Judgement {
  CaseVerdict verdict = CaseVerdict::kSkipped;
  // Why it failed or was skipped. Skips are counted by this text.
  std::string reason;
  ElementCounts elements;
  std::vector<Mismatch> mismatches;
  std::string excused;             // How it failed, if it passes only as a known bug.
  bool against_corrected = false;  // The mismatches are with Expectation::corrected.
  bool defect_seen = false;  // The outputs are those of the known defect, and not the right ones.
};

// Whether any element of any output is defined. If none is, there is nothing to check.
bool ChecksSomething(const Expectation& expectation);

bool IsWhollyDefined(const Expectation& expectation);
// Whether somebody else's code may be given the case: only elements under a NaN scale are
// undefined.
bool MayBeAsked(const Expectation& expectation);

// Whether an element of `got` is one of the values that are expected.
bool Allows(const AllowedElement& expected, const Tensor& got, size_t index);
bool Allows(const ExpectedTensor& expected, const Tensor& got, size_t index);

// Whatever is wrong with the names, types or shapes of the outputs.
std::optional<std::string> FormFault(const std::vector<OutputSpec>& wanted, const Tensors& outputs);

// The skip of a case for which ChecksSomething() is false.
Judgement NothingToCheck(const Expectation& expectation);

Judgement Judge(const Expectation& expectation, const Tensors& outputs);

// The pass that a waiver makes of a failure. Its wrong elements are counted apart.
Judgement Waived(const Expectation& expectation, const Judgement& failure);

// "unsupported" is skipped, and any other reply without outputs fails.
Judgement Judge(const Expectation& expectation, const Reply& reply);

}  // namespace qverify
