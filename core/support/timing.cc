#include "core/support/timing.h"

#include <sched.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>

namespace qverify {
namespace {

constexpr size_t kFewestRounds = 3;
// Long enough to warm the caches, and short enough for some to escape interruption.
constexpr double kShortestRound = 0.003;

struct Rounds {
  int64_t calls_per_round = 1;
  double spent = 0;
  std::optional<double> latest;  // The seconds of a call in the last round, however short.
  std::vector<double> rounds;    // The seconds of a call in each.
};

void RunRound(const Contender& contender, Rounds& record) {
  const double elapsed = contender(record.calls_per_round);
  record.spent += elapsed;
  record.latest = elapsed / static_cast<double>(record.calls_per_round);
  if (elapsed < kShortestRound) {
    record.calls_per_round *= 2;
  } else {
    record.rounds.push_back(*record.latest);
  }
}

}  // namespace

std::vector<Timing> TimeInterleaved(const std::vector<Contender>& contenders, double seconds,
                                    double most_seconds) {
  const Stopwatch watch;
  bool is_late = false;
  std::vector<Rounds> records(contenders.size());
  const auto is_done = [&](const Rounds& record) {
    if (is_late) return record.latest.has_value();
    return record.rounds.size() >= kFewestRounds && record.spent >= seconds;
  };
  // The turn goes to whichever has had the least time.
  const auto goes_before = [&](const Rounds& a, const Rounds& b) {
    return is_done(a) != is_done(b) ? is_done(b) : a.spent < b.spent;
  };
  while (!std::ranges::all_of(records, is_done)) {
    const auto next = std::ranges::min_element(records, goes_before);
    RunRound(contenders[static_cast<size_t>(next - records.begin())], *next);
    is_late = watch.seconds() > most_seconds;
  }

  std::vector<Timing> timings;
  timings.reserve(records.size());
  for (Rounds& record : records) {
    if (record.rounds.empty()) record.rounds = {*record.latest};
    std::ranges::sort(record.rounds);
    timings.push_back({record.rounds.front(), record.rounds[record.rounds.size() / 2]});
  }
  return timings;
}

#ifdef __linux__
OneCore::OneCore() {
  cpu_set_t allowed;
  const int core = sched_getcpu();
  if (core < 0 || sched_getaffinity(0, sizeof(allowed), &allowed) != 0) return;
  cpu_set_t one;
  CPU_ZERO(&one);
  CPU_SET(core, &one);
  sched_setaffinity(0, sizeof(one), &one);
  release_ = [allowed] { sched_setaffinity(0, sizeof(allowed), &allowed); };
}
#else
OneCore::OneCore() = default;
#endif

OneCore::~OneCore() {
  if (release_) release_();
}

}  // namespace qverify
