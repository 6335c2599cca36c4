#include "properties/diagnosis/stale_state.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <utility>

#include <memory>
#include "properties/diagnosis/time_limit.h"
#include "properties/generators/shrink.h"
#include "properties/generators/siblings.h"
#include "properties/generators/traits.h"
#include "properties/judge/knob_change.h"

namespace qverify::diagnosis {
namespace {

// The latest of the earlier calls that differs from the last in at most one thing.
struct Relative {
  size_t place;
  Change change;
};

std::optional<Relative> RelativeIn(const FailingSequence& sequence) {
  for (size_t place = sequence.earlier.size(); place-- > 0;) {
    if (const auto change = OnlyChange(sequence.earlier[place]->input, sequence.last.input))
      return Relative{place, *change};
  }
  return std::nullopt;
}

Calls Replacing(Calls calls, size_t place, const Case& input) {
  calls[place] = std::make_shared<PriorCall>(PriorCall{input, calls[place]->profile});
  return calls;
}

class Search {
 public:
  Search(const Finding& finding, Questioner& questioner)
      : best_{finding.earlier, finding.seen},
        symptom_(SymptomOf(finding.seen)),
        questioner_(questioner) {}

  std::optional<FailingSequence> Conclude() && {
    const std::optional<Relative> relative = RelativeIn(best_);
    const bool needs_one = relative && Adopt({best_.earlier[relative->place]}, best_.last.input);
    if (!needs_one && !Adopt(best_.earlier, best_.last.input)) return std::nullopt;
    DropCalls();
    ShrinkLast();
    ShrinkOthers();
    return std::move(best_);
  }

 private:
  bool Fails(const std::optional<Observation>& seen) const {
    return seen && seen->failed() && SymptomOf(*seen) == symptom_;
  }

  // Makes it the best if it fails in a fresh process.
  bool Adopt(Calls earlier, const Case& input) {
    std::optional<Observation> seen = questioner_.AskAfresh(input, earlier);
    if (!Fails(seen)) return false;
    best_ = {std::move(earlier), *std::move(seen)};
    return true;
  }

  // A process is slow to start, so only what fails in the running one is given a fresh one.
  bool AdoptIfPromising(const Calls& earlier, const Case& input) {
    return Fails(questioner_.Ask(input, earlier)) && Adopt(earlier, input);
  }

  void DropCalls() {
    for (size_t run = std::bit_floor(best_.earlier.size()); run > 0 && !MustStop(); run /= 2) {
      for (size_t first = 0; first + run <= best_.earlier.size() && run < best_.earlier.size();) {
        Calls fewer = best_.earlier;
        const auto begin = fewer.begin() + static_cast<ptrdiff_t>(first);
        fewer.erase(begin, begin + static_cast<ptrdiff_t>(run));
        if (!Adopt(std::move(fewer), best_.last.input)) first += run;
      }
    }
  }

  // A relative is made anew for each smaller case, so that it still differs in the same one thing.
  void ShrinkLast() {
    constexpr uint64_t kSiblingsTried = 3;
    const std::optional<Relative> relative = RelativeIn(best_);
    const auto still_fails = [&](const Case& candidate) {
      if (!relative) return AdoptIfPromising(best_.earlier, candidate);
      for (uint64_t tried = 0; tried < kSiblingsTried && questioner_.CanAsk(); ++tried) {
        Dice dice = tried == 0 ? Dice(std::span<const uint8_t>()) : Dice(0, tried);
        const std::optional<Case> sibling =
            Sibling(candidate, relative->change, questioner_.declared(), dice);
        if (sibling && IsDefined(*sibling, relative->place) &&
            AdoptIfPromising(Replacing(best_.earlier, relative->place, *sibling), candidate))
          return true;
        if (relative->change.kind == Change::Kind::kNothing) break;
      }
      return false;
    };
    const Case start = best_.last.input;
    if (!questioner_.CanAsk()) return;
    still_fails(start);
    Shrink(start, still_fails, 4 * questioner_.calls_left());
  }

  void ShrinkOthers() {
    const std::optional<Relative> relative = RelativeIn(best_);
    for (size_t place = 0; place < best_.earlier.size() && questioner_.CanAsk(); ++place) {
      const Case start = best_.earlier[place]->input;
      // What is declared for another operator is not known here.
      if ((relative && relative->place == place) || &start.op() != &best_.last.input.op()) continue;
      const auto still_fails = [&](const Case& candidate) {
        return questioner_.declared().Contains(Describe(candidate)) &&
               IsDefined(candidate, place) &&
               AdoptIfPromising(Replacing(best_.earlier, place, candidate), Case(best_.last.input));
      };
      Shrink(start, still_fails, 4 * questioner_.calls_left());
    }
  }

  // An implementation may do anything on an undefined case, and to the cases after it.
  bool IsDefined(const Case& input, size_t place) const {
    const std::optional<Expectation> expectation = TryExpect(input, *best_.earlier[place]->profile);
    return expectation && MayBeAsked(*expectation);
  }

  FailingSequence best_;
  std::string symptom_;
  Questioner& questioner_;
};

}  // namespace

std::string FailingSequence::StaleText() const {
  const std::optional<Relative> relative = RelativeIn(*this);
  return relative ? "after a call that differs in " + relative->change.Text() : "after other calls";
}

std::vector<std::string> FailingSequence::Sentences() const {
  std::vector<std::string> sentences = {fmt::format(
      "The case passes in a fresh process, and fails after {}.",
      earlier.size() == 1 ? "one earlier call" : fmt::format("{} earlier calls", earlier.size()))};
  const std::optional<Relative> relative = RelativeIn(*this);
  if (!relative) {
    sentences.emplace_back(
        "No earlier call is like it, so look for state that all calls share, such as a buffer or a "
        "counter.");
    return sentences;
  }
  const std::string call =
      earlier.size() == 1 ? "That call" : fmt::format("Call {}", relative->place + 1);
  if (relative->change.kind == Change::Kind::kNothing) {
    sentences.push_back(call +
                        " is the same case, so look for state that is not reset, or an input that "
                        "is changed in place.");
    return sentences;
  }
  sentences.push_back(
      fmt::format("{} differs from it only in {}, so what the kernel works out from that is stale.",
                  call, relative->change.Text()));
  const PriorCall& prior = *earlier[relative->place];
  const std::optional<Expectation> expectation = TryExpect(prior.input, *prior.profile);
  if (expectation && Judge(*expectation, last.reply).verdict == CaseVerdict::kPassed)
    sentences.emplace_back("The wrong outputs are the right ones for the earlier call.");
  return sentences;
}

std::optional<FailingSequence> FindSequence(const Finding& finding, Questioner& questioner) {
  return finding.earlier.empty() ? std::nullopt : Search(finding, questioner).Conclude();
}

}  // namespace qverify::diagnosis
