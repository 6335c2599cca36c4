// The workloads, as cases with fixed pseudo-random data.
#ifndef QVERIFY_BENCH_SUITE_H_
#define QVERIFY_BENCH_SUITE_H_

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "core/case.h"

namespace qverify::bench::internal {

struct Workload {
  std::string name;
  std::string_view op;
  std::string_view profile;  // The usual one.
  std::string_view unit;
  int64_t work = 0;    // In one run: useful multiply-adds, or elements.
  bool quick = false;  // Whether it stands for its operator in a quick run.

  // The timed case is this one with its rows of data repeated, so that the reference can vouch for
  // millions of elements by computing thousands.
  std::function<CaseData()> period;
  int64_t repeats = 1;

  Case MakeCase() const;
};

// The convolution layers, then the elementwise kernels.
const std::vector<Workload>& Suite();

std::vector<Workload> LayerWorkloads();
std::vector<Workload> ElementwiseWorkloads();

}  // namespace qverify::bench::internal

#endif  // QVERIFY_BENCH_SUITE_H_
