#include "bench/timing.h"

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <cstdint>

namespace qverify::bench::internal {
namespace {

constexpr size_t kFewestRounds = 3;
// Long enough to dwarf the reading of the clock, and short enough for some to escape interruption.
constexpr double kShortestRound = 0.001;

struct Record {
  int64_t calls_per_round = 1;
  double spent = 0;
  std::vector<double> rounds;  // The seconds of a call in each.
};

void RunRound(const std::function<void()>& contender, const Clock& clock, Record& record) {
  const double start = clock();
  for (int64_t call = 0; call < record.calls_per_round; ++call) contender();
  const double elapsed = clock() - start;
  record.spent += elapsed;
  if (elapsed < kShortestRound) {
    record.calls_per_round *= 2;
  } else {
    record.rounds.push_back(elapsed / static_cast<double>(record.calls_per_round));
  }
}

}  // namespace

double SteadySeconds() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

std::vector<Timing> TimeInterleaved(const std::vector<std::function<void()>>& contenders,
                                    double seconds, const Clock& clock) {
  const double share = seconds / static_cast<double>(contenders.size());
  std::vector<Record> records(contenders.size());
  const auto is_done = [&](const Record& record) {
    return record.rounds.size() >= kFewestRounds && record.spent >= share;
  };
  // The turn goes to whichever has had the least time.
  const auto goes_before = [&](const Record& a, const Record& b) {
    return is_done(a) != is_done(b) ? is_done(b) : a.spent < b.spent;
  };
  while (!std::ranges::all_of(records, is_done)) {
    const auto next = std::ranges::min_element(records, goes_before);
    RunRound(contenders[static_cast<size_t>(next - records.begin())], clock, *next);
  }

  std::vector<Timing> timings;
  timings.reserve(records.size());
  for (Record& record : records) {
    std::ranges::sort(record.rounds);
    timings.push_back({record.rounds.front(), record.rounds[record.rounds.size() / 2]});
  }
  return timings;
}

}  // namespace qverify::bench::internal
