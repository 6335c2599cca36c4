// Times contenders in alternating rounds, so that a busy or throttled machine slows all alike.
#ifndef QVERIFY_BENCH_TIMING_H_
#define QVERIFY_BENCH_TIMING_H_

#include <functional>
#include <vector>

namespace qverify::bench::internal {

// The seconds of one call.
struct Timing {
  double fastest = 0;
  double median = 0;
};

// Seconds since some fixed moment.
using Clock = std::function<double()>;
double SteadySeconds();

// Shares `seconds` evenly among the contenders, but gives each at least three rounds.
std::vector<Timing> TimeInterleaved(const std::vector<std::function<void()>>& contenders,
                                    double seconds, const Clock& clock = SteadySeconds);

}  // namespace qverify::bench::internal

#endif  // QVERIFY_BENCH_TIMING_H_
