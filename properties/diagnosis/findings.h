#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <utility>
#include <vector>

#include "core/guard.h"
#include "core/implementation.h"
#include "core/report/report.h"
#include "properties/judge/observation.h"
#include "properties/judge/trial.h"

namespace qverify {

struct Finding {
  Failure failure;
  Observation seen;
  Facts traits;
  const Implementation* culprit = nullptr;  // Null for a recorded reply.
  Calls earlier;                            // The last calls that it had before this one.

  int64_t bytes() const { return std::get<int64_t>(traits.at("bytes")); }
};

// What a run saw of one operator, as far as it fits in a bounded memory.
struct Findings {
  void AddPass(const Facts& traits) {
    constexpr size_t kMostPasses = 3000;
    if (passes.size() < kMostPasses) passes.push_back(traits);
  }

  // A flood of wrong answers leaves room for the rarer kinds of failure.
  void AddFailure(Finding finding) {
    constexpr size_t kMostWrong = 1000;
    constexpr size_t kMostOfAnyKind = 1200;
    constexpr int64_t kMostBytes = int64_t{1} << 26;
    const bool is_wrong = finding.failure.kind == FailureKind::kWrong;
    if (failures.size() >= (is_wrong ? kMostWrong : kMostOfAnyKind) || bytes > kMostBytes) return;
    bytes += finding.bytes();
    failures.push_back(std::move(finding));
  }

  std::vector<Finding> failures;
  std::vector<Facts> passes;
  int64_t bytes = 0;
};

inline constexpr size_t kDefaultShrinkCalls = 2000;
inline constexpr double kDefaultDiagnosisSeconds = 120;

struct InvestigationLimits {
  // For the shrinking of one cause; as many again go to its trigger. See CostOf().
  size_t calls = kDefaultShrinkCalls;
  // For sorting an operator's failures by cause, and as much again for each cause.
  std::optional<double> seconds;
  // Gets the first failure of each operator as it was found, so that no diagnosis can lose it.
  std::function<void(const Counterexample&)> announce;
  bool only_shrinks = false;  // The caller knows the cause.
};

}  // namespace qverify
