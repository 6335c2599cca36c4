#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "core/support/interrupt.h"
#include "properties/diagnosis/figures.h"
#include "properties/judge/knob_change.h"
#include "properties/proof/expected.h"
#include "properties/proof/prove.h"
#include "properties/proof/table.h"
#include "reference/breakpoints/places.h"

namespace qverify::proof {
namespace {

// The two profiles' outputs at one place of a tensor of one length.
struct Pair {
  const Staircase* first = nullptr;
  const Staircase* second = nullptr;
  int64_t length = 0;
  int64_t index = 0;
};

// Each distinct one, in the shortest tensor that has it.
std::vector<Pair> PairsOf(const ScalarFunction& function,
                          const std::array<const Profile*, 2>& profiles, Expected& first,
                          Expected& second) {
  std::vector<Pair> pairs;
  for (const int64_t length : reference::TellingLengths(function, profiles)) {
    const Outputs a = first.For(length).as_framework;
    const Outputs b = second.For(length).as_framework;
    for (const int64_t index : {int64_t{0}, a.body_length, b.body_length}) {
      const Pair pair = {&a.At(index), &b.At(index), length, index};
      const auto is_same = [&](const Pair& known) {
        return known.first == pair.first && known.second == pair.second;
      };
      if (index < length && std::ranges::none_of(pairs, is_same)) pairs.push_back(pair);
    }
  }
  return pairs;
}

Counterexample ExampleOf(const Case& input, const Claim& claim, const Profile& other,
                         std::string_view what) {
  const auto outputs_under = [&](const Profile& profile) {
    return std::get<Expectation>(reference::Expect(input, profile)).Values();
  };
  return {.failure = {claim.where,
                      claim.function.op(),
                      claim.profile->Spelling(),
                      {"reference@" + other.Spelling()},
                      "the profiles differ"},
          .input = input.data(),
          .expected = outputs_under(*claim.profile),
          .actual = outputs_under(other),
          .diagnosis = {fmt::format("{} on which {} and {} differ. `qverify explain` with both "
                                    "profiles shows the step where they part.",
                                    what, claim.profile->name, other.name)}};
}

class Comparison {
 public:
  Comparison(const Claim& claim, const Profile& other)
      : claim_(claim),
        other_(other),
        first_(claim.function, *claim.profile),
        second_(claim.function, other),
        pairs_(PairsOf(claim.function, {claim.profile.get(), &other}, first_, second_)),
        output_(claim.function.OutputOf(claim.function.CaseOf(1, 0)).dtype) {}

  void Run(Shard shard, ProofResult& outcome) const {
    Proof& proof = outcome.proof;
    const Domain domain = claim_.function.domain();
    const std::vector<Stretch> first = first_.Defined();
    const std::vector<Stretch> second = second_.Defined();
    const std::vector<Stretch> both = Without(first, Without(first, second));
    Inputs differing;
    for (const Stretch& slice : SlicesOf(domain, shard)) {
      const std::vector<Stretch> inputs = Clipped(both, slice);
      proof.inputs += slice.size();
      proof.undefined += slice.size() - SizeOf(inputs);
      proof.one_sided +=
          SizeOf(Clipped(first, slice)) + SizeOf(Clipped(second, slice)) - 2 * SizeOf(inputs);
      if (Interrupted()) continue;
      proof.checked += SizeOf(inputs);
      differing.Add(DifferencesIn(inputs));
    }
    if (proof.inputs == proof.undefined) proof.skipped = "no input is defined by both profiles";
    proof.mismatches = differing.count;
    for (const Stretch& range : differing.ranges) proof.ranges.push_back(RangeOf(range));
    outcome.rival = {proof.mismatches, proof.ranges};
    if (pairs_.size() > 1) {
      proof.notes.emplace_back(
          "The arithmetic depends on the place in the tensor. An input counts if it differs at "
          "any.");
    }
    if (!differing.ranges.empty()) outcome.counterexamples = {ExampleAt(differing.ranges[0].begin)};
  }

 private:
  std::vector<Stretch> DifferencesIn(const std::vector<Stretch>& inputs) const {
    std::vector<Stretch> all;
    for (const Pair& pair : pairs_) {
      for (const Stretch& stretch : inputs) {
        const std::vector<Stretch> found = Differences(*pair.first, *pair.second, stretch);
        all.insert(all.end(), found.begin(), found.end());
      }
    }
    return Joined(std::move(all));
  }

  // Needs an input that differs.
  const Pair& PairAt(int64_t position) const {
    return *std::ranges::find_if(pairs_, [&](const Pair& pair) {
      return pair.first->BitsAt(position) != pair.second->BitsAt(position);
    });
  }

  InputRange RangeOf(Stretch stretch) const {
    InputRange range = Describe(claim_.function.domain(), stretch);
    const Pair& pair = PairAt(stretch.begin);
    for (const Staircase* staircase : {pair.first, pair.second}) {
      range.outputs.push_back(
          Tensor::OfBits(output_, {}, {staircase->BitsAt(stretch.begin)}).TextAt(0));
    }
    return range;
  }

  Counterexample ExampleAt(int64_t position) const {
    Counterexample example = ExampleOf(claim_.function.CaseOf(PairAt(position).length, position),
                                       claim_, other_, "This is the least input");
    example.stairs = diagnosis::StairsOf(
        example, [&](const Case& moved) -> std::optional<std::pair<Tensors, Tensors>> {
          const std::optional<Expectation> first = TryExpect(moved, *claim_.profile);
          const std::optional<Expectation> second = TryExpect(moved, other_);
          if (!first || !second || !IsWhollyDefined(*first) || !IsWhollyDefined(*second))
            return std::nullopt;
          return std::pair(first->Values(), second->Values());
        });
    return example;
  }

  const Claim& claim_;
  const Profile& other_;
  Expected first_;
  Expected second_;
  std::vector<Pair> pairs_;
  DType output_;
};

}  // namespace

ProofResult CompareProfiles(const Claim& claim, const Profile& other, Shard shard) {
  ProofResult outcome = {ProofOf(claim)};
  outcome.proof.implementation = "reference@" + other.Spelling();
  try {
    if (!OperatorNamed(claim.function.op()).is_tabular) {
      Comparison(claim, other).Run(shard, outcome);
    } else if (const std::optional<Case> row =
                   RunTable(claim, {}, nullptr, &other, shard, outcome)) {
      outcome.counterexamples = {ExampleOf(*row, claim, other, "This is the first row of inputs")};
    }
  } catch (const CannotProve& cannot) {
    outcome.proof.skipped = cannot.why;
    outcome.was_refused = true;
  }
  return outcome;
}

}  // namespace qverify::proof
