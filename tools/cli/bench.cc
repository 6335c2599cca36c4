#include "bench/bench.h"

#include <fmt/format.h>

#include "core/input_error.h"
#include "tools/cli/commands.h"
#include "tools/cli/impl_spec.h"
#include "tools/cli/output.h"
#include "tools/cli/profile_source.h"
#include "tools/cli/progress_line.h"

namespace qverify::cli {
namespace {

Report BenchWithProgress(const Options& options) {
  const ImplSpec spec =
      Within("--impl", [&] { return ImplSpec::Parse(options.impl.value_or("highway")); });
  if (spec.kind != "highway" || spec.argument == "all") {
    throw InputError("--impl", "bench times one Highway target, such as highway or highway:avx2");
  }
  const bench::Options plan = {
      .ops = options.ops,
      .target = spec.argument,
      .profile = spec.own_profile ? spec.own_profile : GivenProfile(options.profile),
      .filter = options.filter,
      .seconds = options.seconds,
  };
  const ProgressLine line;
  const auto show = [&](size_t done, size_t total, std::string_view name) {
    line.Show(fmt::format("timing {} of {}: {}", done + 1, total, name));
  };
  return {.command = "bench",
          .required_ops = options.ops,
          .benchmarks = bench::RunBenchmarks(plan, show)};
}

}  // namespace

int RunBench(const Options& options) {
  return Conclude(options, BenchWithProgress(options), std::nullopt);
}

}  // namespace qverify::cli
