// The workloads, as cases with fixed pseudo-random data.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "core/case.h"
#include "core/support/timing.h"

namespace qverify::bench::internal {

// The outputs of the timed case are those of the checked one, but with one stretch of rows `count`
// times over. No axis before that of the rows has more than one element.
struct Repeats {
  int64_t count = 1;
  size_t axis = 0;
  int64_t first_row = 0;
  int64_t rows = 0;
};

struct Workload {
  std::string name;
  std::string_view op;
  std::string_view profile;  // The usual one.
  std::string_view unit;
  std::string shape;
  int64_t work = 0;    // In one run: useful multiply-adds, or elements.
  bool quick = false;  // Whether it stands for its operator in a quick run.

  std::function<CaseData()> timed;
  // The same with fewer rows, so that the reference can vouch for millions of elements by computing
  // thousands.
  std::function<CaseData()> checked;
  Repeats repeats;
  // The same call on next to no data, whose time is a peer's overhead. Null for a workload that has
  // no peer and no limit.
  std::function<CaseData()> token;
  // The loop that anyone would write first, as a peer where there is no other. May be or give null.
  std::function<Contender(const Case&)> plain_loop;
};

// The layers with weights, the elementwise kernels, and the layers without weights.
const std::vector<Workload>& Suite();

// The tensor with `rows` rows along `axis`, which repeat its own. No axis before that may have more
// than one element.
Tensor WithRows(const Tensor& tensor, size_t axis, int64_t rows);

std::vector<Workload> LayerWorkloads();
std::vector<Workload> RandomLayerWorkloads(size_t count, uint64_t seed);
std::vector<Workload> NetworkLayerWorkloads();
std::vector<Workload> ElementwiseWorkloads();
std::vector<Workload> LightLayerWorkloads();

}  // namespace qverify::bench::internal
