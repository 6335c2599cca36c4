// Prints the table of docs/faults.md: how many cases it takes to catch each fault. Fails if the
// default budget misses one under any seed.
#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <exception>
#include <thread>

#include "properties/faults/faults.h"
#include "properties/faults/uniform.h"
#include "properties/gate/check.h"
#include "properties/gate/parallel.h"
#include "properties/gate/stream.h"
#include "properties/generators/generate.h"

namespace qverify::faults {
namespace {

constexpr size_t kSeeds = 20;
constexpr size_t kMissed = kDefaultCases + 1;

enum class Method : uint8_t { kOurs, kUniformWithTolerance };

std::optional<Trial> UniformTrial(const Stream& stream, uint64_t seed, size_t index) {
  Dice dice(seed, index);
  const std::optional<Case> model =
      Generate(*stream.op, *stream.profiles[0], {stream.declared}, dice);
  return Trial{WithUniformValues(model.value(), dice), stream.profiles[0]};
}

size_t CasesToCatch(const Subject& subject, const Stream& stream, uint64_t seed, Method method) {
  for (size_t index = 0; index < kDefaultCases; ++index) {
    const std::optional<Trial> trial =
        method == Method::kOurs ? stream.TrialAt(seed, index) : UniformTrial(stream, seed, index);
    std::optional<Expectation> expectation =
        trial ? TryExpect(trial->input, *trial->profile) : std::nullopt;
    if (!expectation) continue;
    Observation seen = {trial->input, trial->profile, Replies(*trial, subject)[0],
                        std::move(*expectation)};
    seen.judgement = Judge(seen.expectation, seen.reply);
    if (seen.failed() && (method == Method::kOurs || StepsOff(seen) > 1)) return index + 1;
  }
  return kMissed;
}

// In ascending order. Once half the seeds have missed, so has the median, and the rest are spared.
std::vector<size_t> OverSeeds(const Subject& subject, const Stream& stream, Method method) {
  std::vector<size_t> counts(kSeeds, kMissed);
  std::atomic<size_t> misses = 0;
  ParallelFor(kSeeds, std::thread::hardware_concurrency(), [&](size_t seed) {
    if (misses >= kSeeds / 2) return;
    counts[seed] = CasesToCatch(subject, stream, seed, method);
    if (counts[seed] == kMissed) ++misses;
  });
  std::ranges::sort(counts);
  return counts;
}

std::string Text(size_t count) { return count == kMissed ? "missed" : std::to_string(count); }

bool Survey() {
  bool all_caught = true;
  fmt::print(
      "| fault | operator | median | worst | uniform, tolerance 1 |\n|---|---|---|---|---|\n");
  for (const Fault& fault : AllFaults()) {
    if (fault.bug == Bug::kNone) continue;
    Subject subject;
    subject.implementations.push_back(MakeImplementation(fault));
    for (const std::string_view op : fault.ops) {
      const Stream stream = Streams({std::string(op)}, fault.ProfileFor(op), subject).front();
      const std::vector<size_t> ours = OverSeeds(subject, stream, Method::kOurs);
      const std::vector<size_t> uniform = OverSeeds(subject, stream, Method::kUniformWithTolerance);
      fmt::print("| `{}` | {} | {} | {} | {} |\n", fault.name, op, Text(ours[kSeeds / 2]),
                 Text(ours.back()), Text(uniform[kSeeds / 2]));
      std::fflush(stdout);
      all_caught = all_caught && ours.back() != kMissed;
    }
  }
  return all_caught;
}

}  // namespace
}  // namespace qverify::faults

int main() {
  try {
    return qverify::faults::Survey() ? 0 : 1;
  } catch (const std::exception& error) {
    std::fputs(error.what(), stderr);
    return 2;
  }
}
