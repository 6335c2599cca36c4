#include "properties/gate/throughput.h"

#include <memory>

#include "core/operator.h"
#include "core/support/timing.h"
#include "properties/judge/trial.h"

namespace qverify {
namespace {

Throughput WorkOf(const Case& input) {
  if (const auto multiply_adds = input.op().multiply_adds)
    return {.unit = "MAC", .work = multiply_adds(input)};
  return {.unit = "elements",
          .work = static_cast<int64_t>(ElementCount(input.outputs().front().shape))};
}

}  // namespace

std::optional<Throughput> MeasureThroughput(const Implementation& implementation, const Case& input,
                                            const Profile& profile) {
  constexpr double kMostSeconds = 0.05;
  Throughput throughput = WorkOf(input);
  // A repeater keeps its packed weights and its buffers, as a runtime would.
  const std::unique_ptr<Repeater> repeater =
      implementation.is_outside() ? nullptr : implementation.Repeat(input, profile);
  bool has_failed = false;
  const auto seconds_of_a_run = [&] {
    const Stopwatch watch;
    const Reply reply = Ask(implementation, input, profile);
    has_failed = reply.kind != Reply::Kind::kOutputs;
    if (reply.seconds > 0) return *reply.seconds;
    throughput.includes_pipe = implementation.is_outside();
    return watch.seconds();
  };
  const Contender asked = [&](int64_t calls) {
    double seconds = 0;
    for (int64_t call = 0; call < calls && !has_failed; ++call) seconds += seconds_of_a_run();
    return has_failed ? kMostSeconds : seconds;
  };
  const Contender repeated = Local([&] { has_failed |= repeater->Run().has_value(); });
  const double seconds =
      TimeInterleaved({repeater ? repeated : asked}, 0, kMostSeconds).front().fastest;
  if (has_failed || seconds <= 0 || throughput.work == 0) return std::nullopt;
  throughput.rate = static_cast<double>(throughput.work) / seconds;
  return throughput;
}

}  // namespace qverify
