// The suite under Google Benchmark, on every target, with names such as "dcgan/avx2". Unlike
// `qverify bench`, it does not check the outputs.
#include <benchmark/benchmark.h>

#include <string>
#include <variant>

#include "bench/suite.h"
#include "core/profile.h"
#include "optimized/implementation.h"

namespace qverify::bench {
namespace {

void Time(benchmark::State& state, const internal::Workload& workload, kernels::Target target) {
  auto prepared =
      optimized::Prepare(Case(workload.timed()), *BuiltinProfile(workload.profile), target);
  if (const auto* declined = std::get_if<Reply>(&prepared)) {
    state.SkipWithError(declined->message.c_str());
    return;
  }
  auto& call = std::get<optimized::PreparedCall>(prepared);
  // The first run makes the buffers.
  if (const kernels::Status status = call.Run(); !status.ok()) {
    state.SkipWithError(std::string(status.message()).c_str());
    return;
  }
  for ([[maybe_unused]] const auto iteration : state) static_cast<void>(call.Run());
  state.SetItemsProcessed(state.iterations() * workload.work);
  state.SetLabel(std::string(workload.unit) + ", " + std::string(workload.profile));
}

void RegisterSuite() {
  for (const internal::Workload& workload : internal::Suite()) {
    for (const kernels::Target target : kernels::Target::Supported()) {
      const std::string name = workload.name + "/" + target.name();
      benchmark::RegisterBenchmark(name.c_str(), Time, workload, target)
          ->Unit(benchmark::kMicrosecond);
    }
  }
}

}  // namespace
}  // namespace qverify::bench

int main(int argc, char** argv) {
  benchmark::Initialize(&argc, argv);
  if (benchmark::ReportUnrecognizedArguments(argc, argv)) return 2;
  qverify::bench::RegisterSuite();
  const size_t count = benchmark::RunSpecifiedBenchmarks();
  benchmark::Shutdown();
  return count > 0 ? 0 : 2;
}
