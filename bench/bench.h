// Times the Highway kernels on a fixed suite, after checking their outputs.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "bench/peer.h"
#include "core/profile.h"
#include "core/report/benchmark.h"
#include "optimized/kernels/target.h"

namespace qverify::bench {

struct BenchPlan {
  std::vector<std::string> ops;  // Empty for every operator.
  std::string target;            // Such as "avx2". Empty for the best one that this CPU runs.
  ProfilePtr profile;            // Null for each workload's usual one.
  std::string filter;            // Only the workloads whose names contain this.
  // The time to spend on timing, shared evenly among the workloads. Making and checking them
  // comes on top.
  std::optional<double> seconds;
  // One workload of each operator, small enough for the caches, and no peers: about a second.
  bool quick = false;
  // If there are any, they take the place of the plain loop.
  std::vector<Peer*> peers;
  size_t threads = 1;  // If more, our kernels are also timed on that many.
  // If not 0, this many random layers take the place of the suite.
  size_t random_layers = 0;
  uint64_t seed = 0;
};

// For BenchPlan::target. Throws InputError.
kernels::Target ChooseTarget(const std::string& name);

// The case that stands for an operator in a quick run. choose_qparams has none.
std::optional<Case> TypicalCase(std::string_view op);

// Called before each workload, with the number of those that are done.
using Progress = std::function<void(size_t done, size_t total, std::string_view name)>;

// One result for each chosen workload, in the order of the suite; choose_qparams has none.
// Throws InputError for an unknown operator or target, or a filter that matches nothing.
std::vector<Benchmark> RunBenchmarks(const BenchPlan& options, const Progress& progress = {});

}  // namespace qverify::bench
