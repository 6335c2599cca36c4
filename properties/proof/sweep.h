// Runs an implementation on every input of a function, and on its breakpoints in every lane.

#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "core/implementation.h"
#include "properties/proof/expected.h"
#include "properties/proof/tally.h"

namespace qverify::proof {

// All that is settled before the first input runs.
struct SweepPlan {
  struct Length {
    int64_t elements = 0;
    Allowance allowance;
  };

  const Implementation& implementation;
  const ScalarFunction& function;
  const Profile& profile;
  std::vector<Stretch> slices;
  std::vector<Stretch> inputs;  // Those that are defined and declared.
  std::vector<int64_t> edges;
  Length sweep;
  std::vector<Length> tails;  // Ascending.
};

// A call that gave no outputs, and did not decline.
struct Mishap {
  Reply reply;
  Stretch inputs;
  int64_t length = 0;
};

struct SweepResult {
  Tally tally;
  std::optional<Mishap> mishap;  // It ends the sweep.
  std::string refusal;           // The first reason for which inputs were declined.
  size_t threads = 1;
  double own_seconds = 0;
};

// Goes on from `done`, the tally of the first slices. Calls `progress` whenever that has grown,
// from one thread at a time. The result is the same for any number of jobs, unless it is
// interrupted.
SweepResult Sweep(const SweepPlan& plan, const Tally& done, size_t jobs,
                  const std::function<void(const Tally&)>& progress);

}  // namespace qverify::proof
