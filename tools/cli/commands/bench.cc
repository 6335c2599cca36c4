#include "bench/bench.h"

#include <fmt/format.h>

#include "core/input_error.h"
#include "core/support/text.h"
#include "optimized/kernels/target.h"
#include "tools/cli/arguments/profile_source.h"
#include "tools/cli/commands/commands.h"
#include "tools/cli/output/output.h"
#include "tools/cli/output/progress_line.h"
#include "tools/config/impl_spec.h"
#include "tools/peers/programs.h"

namespace qverify::cli {
namespace {

struct BenchOptions : RunOptions {
  std::optional<std::string> filter;
  bool peers = false;
  std::vector<std::string> peer_names;
  std::optional<std::string> python;
  size_t threads = 1;
  size_t random_layers = 0;
};

peers::Started StartPeers(const BenchOptions& options, const std::string& target) {
  if (!options.peers && options.peer_names.empty()) return {};
  const bool is_best = kernels::Target::Named(target) == kernels::Target::Best();
  const peers::Selection choice = {.names = options.peer_names,
                                   .python = options.python.value_or("python3"),
                                   .target = is_best ? "" : Lowercase(target)};
  return Within("--peers", [&] { return peers::Start(choice); });
}

Report BenchWithProgress(const BenchOptions& options) {
  const config::ImplSpec spec =
      Within("--impl", [&] { return config::ImplSpec::Parse(options.impl.value_or("highway")); });
  if (spec.kind != "highway" || spec.argument == "all") {
    throw InputError("--impl", "bench times one Highway target, such as highway or highway:avx2");
  }
  std::optional<OneCore> one_core;
  if (options.threads == 1) one_core.emplace();
  const peers::Started started = StartPeers(options, spec.argument);
  bench::BenchPlan plan = {
      .ops = options.ops,
      .target = spec.argument,
      .profile = spec.own_profile ? spec.own_profile : GivenProfile(options.profile),
      .filter = options.filter.value_or(""),
      .seconds = options.seconds,
      .threads = options.threads,
      .random_layers = options.random_layers,
      .seed = options.seed,
  };
  for (const auto& peer : started.peers) plan.peers.push_back(peer.get());
  const ProgressLine line;
  const auto show = [&](size_t done, size_t total, std::string_view name) {
    line.Show(fmt::format("timing {} of {}: {}", done + 1, total, name));
  };
  Report report = {
      .command = "bench", .required_ops = options.ops, .part = bench::RunBenchmarks(plan, show)};
  report.notes = started.notes;
  return report;
}

int RunBench(const BenchOptions& options) { return Publish(options, BenchWithProgress(options)); }

}  // namespace

void DeclareBench(CommandLine& line) {
  auto [options, flags] = line.Add("bench", "Time the kernels, beside their peers", RunBench);
  flags.Text("--filter", "TEXT", options.filter, "Only benchmarks whose names contain this")
      .Number("--threads", options.threads, 1, 1024, "Also time ours on this many threads")
      .Number("--random", options.random_layers, 1, 10000,
              "Time this many random layers instead of the suite")
      .Seed()
      .Switch("--peers", options.peers, "Time oneDNN too, and the frameworks that are installed")
      .Repeated("--peer", "NAME", options.peer_names, "Only this peer; may be repeated")
      .Text("--python", "PATH", options.python,
            "The one that has the frameworks (default: python3)")
      .Impl("highway (the default) or highway:TARGET")
      .Profile("The arithmetic (default: each benchmark's own)")
      .Ops()
      .Time("The time to spend on timing, over all benchmarks")
      .Baseline()
      .Renderings()
      .Examples(R"(
  qverify bench --peers --op conv2d_transpose
  qverify bench --peer onednn --random 30 --threads 2
  qverify bench --impl highway:avx2 --profile xnnpack --filter 16k)");
}

}  // namespace qverify::cli
