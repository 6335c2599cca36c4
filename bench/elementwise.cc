// Each operator's samples, on 16 K elements (in the cache) and on 16 M (in memory).
#include "bench/suite.h"
#include "properties/operator_properties.h"

namespace qverify::bench::internal {
namespace {

constexpr int64_t kLargeRepeats = 1024;

CaseData WithDataRows(CaseData data, int64_t rows) {
  for (auto& [name, input] : data.inputs) {
    if (input.rank() == 2) input = WithRows(input, 0, rows);
  }
  return data;
}

}  // namespace

std::vector<Workload> ElementwiseWorkloads() {
  constexpr int64_t kRows = TimingSample::kRows;
  std::vector<Workload> workloads;
  for (const Operator& op : AllOperators()) {
    for (const TimingSample& sample : PropertiesOf(op).timing_samples) {
      const std::string name = std::string(op.name) + std::string(sample.suffix);
      const bool is_first = workloads.empty() || workloads.back().op != op.name;
      const auto period = [&sample] {
        Noise noise;
        return sample.make(noise);
      };
      for (const int64_t repeats : {int64_t{1}, kLargeRepeats}) {
        workloads.push_back({.name = name + (repeats == 1 ? "_16k" : "_16m"),
                             .op = op.name,
                             .profile = sample.profile,
                             .unit = "elements/s",
                             .work = kRows * TimingSample::kChannels * repeats,
                             .quick = is_first && repeats == 1,
                             .timed = [=] { return WithDataRows(period(), kRows * repeats); },
                             .checked = period,
                             .repeats = {.count = repeats, .rows = kRows},
                             .token = [=] { return WithDataRows(period(), 1); }});
      }
    }
  }
  return workloads;
}

}  // namespace qverify::bench::internal
