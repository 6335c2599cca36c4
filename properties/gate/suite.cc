#include "properties/gate/suite.h"

#include <algorithm>
#include <iterator>
#include <optional>
#include <utility>

#include "properties/diagnosis/hypothesis.h"
#include "properties/gate/parallel.h"
#include "properties/gate/sequence.h"
#include "properties/generators/traits.h"

namespace qverify {
namespace {

constexpr size_t kCandidatesForEachCase = 12;
constexpr size_t kLeastCandidates = 600;
constexpr size_t kCasesForEachSibling = 7;

// Each refutation costs a run of the reference, and some hypotheses can never be refuted.
constexpr size_t kCandidatesForHypotheses = 300;
constexpr int kRefutationsWanted = 3;

// Larger cases are taken only for a value of a trait that no other has.
constexpr int64_t kBytesOfAPreferredCase = 4096;

class Chooser {
 public:
  Chooser(const Operator& op, std::vector<Trial> candidates) : candidates_(std::move(candidates)) {
    for (const Trait& trait : TraitsOf(op))
      std::ranges::move(Buckets(trait), std::back_inserter(buckets_));
    covered_.resize(buckets_.size() * buckets_.size());
    for (const Trial& candidate : candidates_) {
      const Facts traits = Describe(candidate.input);
      Entry& entry = entries_.emplace_back();
      entry.is_small = std::get<int64_t>(traits.at("bytes")) <= kBytesOfAPreferredCase;
      for (size_t i = 0; i < buckets_.size(); ++i) {
        if (buckets_[i].Holds(traits)) entry.buckets.push_back(i);
      }
    }
  }

  void TakeRefutations(const diagnosis::Hypotheses& hypotheses, size_t count, size_t jobs) {
    std::vector<int> refutations(hypotheses.size());
    for (int wanted = 1; wanted <= kRefutationsWanted; ++wanted) {
      const size_t first = (wanted - 1) * kCandidatesForHypotheses / kRefutationsWanted;
      for (size_t i = first; i < std::min(candidates_.size(), kCandidatesForHypotheses + first);
           ++i) {
        if (suite_.size() == count) return;
        if (!entries_[i].is_small || entries_[i].is_taken) continue;
        std::vector<int> refuted(hypotheses.size());
        ParallelFor(hypotheses.size(), jobs, [&](size_t h) {
          const bool is_open = refutations[h] < wanted && (wanted == 1 || refutations[h] > 0);
          refuted[h] = is_open && Refutes(candidates_[i], hypotheses[h]) ? 1 : 0;
        });
        if (std::ranges::count(refuted, 1) == 0) continue;
        std::ranges::transform(refutations, refuted, refutations.begin(), std::plus());
        Take(i);
      }
    }
  }

  void TakeCoverage(size_t count) {
    while (suite_.size() < std::min(count, candidates_.size())) {
      const auto best =
          std::ranges::max_element(entries_, {}, [&](const Entry& entry) { return Gain(entry); });
      Take(best - entries_.begin());
    }
  }

  std::vector<Trial> Finish() && { return std::move(suite_); }

 private:
  struct Entry {
    std::vector<size_t> buckets;
    bool is_small = false;
    bool is_taken = false;
  };

  static bool Refutes(const Trial& trial, const diagnosis::Hypothesis& hypothesis) {
    const Observation right = {trial.input, trial.profile, {}, *trial.expectation};
    return std::ranges::any_of(
        hypothesis.predict(right), [&](const diagnosis::Prediction& prediction) {
          return Judge({.outputs = prediction}, right.expectation.Values()).verdict ==
                 CaseVerdict::kFailed;
        });
  }

  // The new values of traits, and then the new pairs of values.
  std::pair<int, int> Gain(const Entry& entry) const {
    if (entry.is_taken) return {-1, 0};
    std::pair<int, int> gain;
    for (const size_t first : entry.buckets) {
      for (const size_t second : entry.buckets) {
        if (!covered_[first * buckets_.size() + second])
          ++(first == second ? gain.first : gain.second);
      }
    }
    return {gain.first, entry.is_small ? gain.second + 1 : 0};
  }

  void Take(size_t index) {
    entries_[index].is_taken = true;
    for (const size_t first : entries_[index].buckets) {
      for (const size_t second : entries_[index].buckets)
        covered_[first * buckets_.size() + second] = true;
    }
    suite_.push_back(candidates_[index]);
  }

  std::vector<Trial> candidates_;
  std::vector<Entry> entries_;  // One for each candidate.
  std::vector<Guard> buckets_;
  std::vector<bool> covered_;  // For each pair of buckets.
  std::vector<Trial> suite_;
};

// Follows `count` of the cases each by a sibling with other outputs, which a stale cache would not
// give. The last cases are taken first, since they are the least special.
std::vector<Trial> WithSiblings(const Stream& stream, std::vector<Trial> suite, size_t count,
                                uint64_t seed) {
  Dice dice(seed, count);
  size_t added = 0;
  for (size_t place = suite.size(); place-- > 0 && added < count;) {
    std::optional<Trial> sibling = stream.SiblingOf(suite[place], added, dice);
    if (!sibling || sibling->expectation == suite[place].expectation)
      sibling = stream.SiblingOf(suite[place], added + 1, dice);
    if (!sibling || sibling->expectation == suite[place].expectation) continue;
    suite.insert(suite.begin() + static_cast<ptrdiff_t>(place) + 1, *std::move(sibling));
    ++added;
  }
  return suite;
}

}  // namespace

std::vector<Trial> ChooseSuite(const Stream& stream, uint64_t seed, size_t count, size_t jobs) {
  // A suite keeps to the learned limits, which a check doubts now and then.
  const Stream narrowed = {stream.op, stream.profiles, stream.Narrowed(), {}, /*for_outside=*/true};
  std::vector<std::optional<Trial>> drawn(
      std::max(kLeastCandidates, std::min(kCandidatesForEachCase * count, count + 2000)));
  ParallelFor(drawn.size(), jobs, [&](size_t index) {
    // A suite is for a small board, and gets its siblings once its cases are chosen.
    const Slot::Kind kind = SlotAt(index).kind;
    const bool is_replaced = kind == Slot::Kind::kPlannedSize || kind == Slot::Kind::kSibling;
    drawn[index] = narrowed.TrialAt(seed, index, is_replaced ? 1 : 0);
  });
  std::vector<Trial> candidates;
  for (std::optional<Trial>& trial : drawn) {
    // A suite has one right value for every element.
    if (trial && trial->expectation && !IsWhollyDefined(*trial->expectation)) continue;
    if (trial) candidates.push_back(std::move(*trial));
  }
  Chooser chooser(*stream.op, std::move(candidates));
  const size_t siblings = count / kCasesForEachSibling;
  chooser.TakeRefutations(diagnosis::SimpleHypotheses(*stream.op), (2 * count + 2) / 3, jobs);
  chooser.TakeCoverage(count - siblings);
  return WithSiblings(narrowed, std::move(chooser).Finish(), siblings, seed);
}

}  // namespace qverify
