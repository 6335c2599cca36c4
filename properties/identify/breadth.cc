#include "properties/identify/breadth.h"

#include <algorithm>
#include <iterator>

#include "properties/generators/traits.h"

namespace qverify::identify {

std::vector<Trial> MostNovel(const std::vector<Trial>& trials, const std::vector<Sample>& samples,
                             size_t count) {
  std::vector<Guard> unseen;
  for (const Trait& trait : TraitsOf(samples.front().input.op()))
    std::ranges::move(Buckets(trait), std::back_inserter(unseen));
  const auto see = [&](const Facts& traits) {
    return std::erase_if(unseen, [&](const Guard& value) { return value.Holds(traits); });
  };
  const auto novelty = [&](const Facts& traits) {
    return std::ranges::count_if(unseen, [&](const Guard& value) { return value.Holds(traits); });
  };
  for (const Sample& sample : samples) see(Describe(sample.input));

  std::vector<Facts> described(trials.size());
  std::ranges::transform(trials, described.begin(),
                         [](const Trial& trial) { return Describe(trial.input); });
  std::vector<Trial> chosen;
  while (chosen.size() < std::min(count, trials.size())) {
    const auto best = std::ranges::max_element(described, {}, novelty);
    if (see(*best) == 0) break;
    chosen.push_back(trials[best - described.begin()]);
  }
  return chosen;
}

}  // namespace qverify::identify
