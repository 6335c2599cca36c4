// Whether enough of what the user asked about was judged. Each function fills in the `unjudged` and
// the `scope` of the finished report of one subject.
#pragma once

#include <cstddef>
#include <string_view>

#include "core/report/report.h"

namespace qverify {

// A case that is skipped is drawn again, up to this many times an operator's quota in all.
inline constexpr size_t kDrawsForEachJudgedCase = 10;

// Reasons for skipping a case that was not part of the question.
inline constexpr std::string_view kUndeclared = "outside the declared subset";
inline constexpr std::string_view kInvalidIsNotSent = "only a cmd: program is given invalid cases";
// Why `check --invalid` is inconclusive for a plug-in or the kernels.
inline constexpr std::string_view kNoInvalidCaseWasSent =
    "no invalid case was sent, since only a program can be given one";

// Half the quota must be judged. Once the draws have run out, that is one of every
// 2 * kDrawsForEachJudgedCase, and a run that a time limit ends is held to the same rate.
inline bool JudgedEnoughDraws(const CaseCounts& cases) {
  return 2 * kDrawsForEachJudgedCase * cases.checked() >= cases.total();
}

// For generated cases. An operator that is declined altogether, and not declared, is a limit of a
// narrow kernel and no gap.
void WeighGeneratedCases(Report& report);

// For the cases of files, half of which must be judged. With `of_each_operator`, so must half of
// those of every operator that the subject took at all.
void WeighGivenCases(Report& report, bool of_each_operator);

}  // namespace qverify
