#include "properties/check.h"

#include <fmt/format.h>

#include "bench/bench.h"
#include "tools/cli/commands.h"
#include "tools/cli/impl_spec.h"
#include "tools/cli/output.h"
#include "tools/cli/profile_source.h"
#include "tools/cli/progress_line.h"

namespace qverify::cli {
namespace {

Report CheckWithProgress(const Options& options) {
  const ImplSpec spec = ImplSpec::Parse(options.impl.value_or("highway:all"));
  const CheckPlan plan = {
      .ops = options.ops,
      .profile = options.profile ? GivenProfile(options.profile) : spec.own_profile,
      .seed = options.seed,
      .cases = options.cases,
      .seconds = options.seconds,
      .jobs = options.jobs,
  };
  const ProgressLine line;
  Report report = Check(plan, spec.Make(), [&](double done) {
    line.Show(fmt::format("checking: {:.0f}%", 100 * done));
  });
  if (!options.impl && report.verdict() == Verdict::kPass) {
    line.Show("timing the kernels");
    report.benchmarks =
        bench::RunBenchmarks({.ops = options.ops, .profile = plan.profile, .quick = true});
  }
  return report;
}

}  // namespace

int RunCheck(const Options& options) {
  return Conclude(options, CheckWithProgress(options), options.out.value_or("qverify-failures"));
}

}  // namespace qverify::cli
