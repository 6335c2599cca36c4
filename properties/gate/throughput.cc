#include "properties/gate/throughput.h"

#include <algorithm>
#include <chrono>
#include <functional>
#include <limits>
#include <memory>

#include "properties/judge/trial.h"

namespace qverify {
namespace {

using Clock = std::chrono::steady_clock;

double SecondsSince(Clock::time_point start) {
  return std::chrono::duration<double>(Clock::now() - start).count();
}

// The pairs of an input position and a tap that land inside the output.
int64_t Landings(const ConvExtent& extent) {
  int64_t count = 0;
  for (int64_t tap = 0; tap < extent.kernel; ++tap) {
    for (int64_t input = 0; input < extent.input; ++input) {
      const int64_t output = input * extent.stride + tap * extent.dilation - extent.pad_begin;
      if (0 <= output && output < extent.output) ++count;
    }
  }
  return count;
}

Throughput WorkOf(const Case& input) {
  const auto* conv = std::get_if<TransposedConvOp>(&input.operation());
  if (conv == nullptr)
    return {.unit = "elements",
            .work = static_cast<int64_t>(ElementCount(input.outputs().front().shape))};
  const int64_t pairs = conv->input_channels / conv->groups * conv->output_channels;
  return {.unit = "MAC",
          .work = conv->batch * pairs * Landings(conv->height) * Landings(conv->width)};
}

// `run` returns the seconds of one run, or none if it failed. A slow one is not repeated as often.
std::optional<double> Fastest(const std::function<std::optional<double>()>& run) {
  constexpr int kMostRuns = 1000;
  constexpr int kLeastRuns = 3;
  constexpr double kEnoughSeconds = 0.005;
  constexpr double kMostSeconds = 0.5;
  const Clock::time_point start = Clock::now();
  double fastest = std::numeric_limits<double>::infinity();
  for (int runs = 0; runs < kMostRuns; ++runs) {
    if (runs > 0 && SecondsSince(start) > (runs < kLeastRuns ? kMostSeconds : kEnoughSeconds))
      break;
    const std::optional<double> seconds = run();
    if (!seconds) return std::nullopt;
    fastest = std::min(fastest, *seconds);
  }
  return fastest;
}

}  // namespace

std::optional<Throughput> MeasureThroughput(const Implementation& implementation, const Case& input,
                                            const Profile& profile) {
  Throughput throughput = WorkOf(input);
  // A repeater keeps its packed weights and its buffers, as a runtime would.
  const std::unique_ptr<Repeater> repeater =
      implementation.is_outside() ? nullptr : implementation.Repeat(input, profile);
  const std::optional<double> seconds = Fastest([&]() -> std::optional<double> {
    const Clock::time_point start = Clock::now();
    if (repeater) return repeater->Run() ? std::nullopt : std::optional(SecondsSince(start));
    const Reply reply = Ask(implementation, input, profile);
    if (reply.kind != Reply::Kind::kOutputs) return std::nullopt;
    if (reply.seconds > 0) return reply.seconds;
    throughput.includes_pipe = implementation.is_outside();
    return SecondsSince(start);
  });
  if (!seconds || *seconds <= 0 || throughput.work == 0) return std::nullopt;
  throughput.rate = static_cast<double>(throughput.work) / *seconds;
  return throughput;
}

}  // namespace qverify
