#include "reference/breakpoints/places.h"

#include <algorithm>
#include <numeric>
#include <set>

namespace qverify::reference {
namespace {

constexpr int64_t kLongest = 1 << 22;

// Adds the lengths at which a rule begins or ceases to apply, and the multiples that it depends on.
void AddLandmarks(const Rule& rule, std::set<int64_t>& starts, std::set<int64_t>& periods) {
  if (rule.choice.body) periods.insert(rule.choice.body->multiple);
  for (const Guard& guard : rule.guards) {
    if (guard.fact != "elements") continue;
    for (const IntSet& set : std::get<Guard::Numbers>(guard.allowed)) {
      starts.insert({set.min, set.max == IntSet::kUnbounded ? 1 : set.max + 1});
      periods.insert({set.multiple_of, std::max<int64_t>(set.not_multiple_of, 1)});
    }
  }
}

}  // namespace

std::vector<int64_t> TellingLengths(const ScalarFunction& function,
                                    std::span<const Profile* const> profiles) {
  std::set<int64_t> starts = {1};
  std::set<int64_t> periods = {1};
  for (const Profile* profile : profiles) {
    for (const Rule* rule : profile->RulesFor(function.op())) AddLandmarks(*rule, starts, periods);
  }
  std::erase_if(starts, [](int64_t start) { return start < 1 || start > kLongest; });
  std::erase_if(periods, [](int64_t period) { return period > kLongest; });

  std::set<int64_t> lengths;
  for (const int64_t start : starts) {
    for (const int64_t first : periods) {
      for (const int64_t second : periods) {
        const int64_t period = std::lcm(first, second);
        const int64_t multiple = (start + period - 1) / period * period;
        if (multiple <= kLongest) lengths.insert({multiple, multiple + 1});
      }
    }
  }
  return {lengths.begin(), lengths.end()};
}

}  // namespace qverify::reference
