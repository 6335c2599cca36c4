#include "properties/diagnosis/hypothesis.h"

#include <algorithm>
#include <iterator>
#include <tuple>
#include <utility>

#include "properties/diagnosis/excerpt.h"
#include "properties/diagnosis/time_limit.h"
#include "properties/operator_properties.h"

namespace qverify::diagnosis {
namespace {

// A hypothesis that changes far more elements than are wrong fits those by chance.
constexpr double kLeastPrecision = 0.04;

// So many exact fits are no chance, even among many failures with another cause.
constexpr size_t kLeastExactVotes = 3;

const ExpectedTensor& OutputOf(const Prediction& prediction, const std::string& name) {
  return *std::ranges::find(prediction, name, &ExpectedTensor::name);
}

bool AllowsWrongElements(const Prediction& prediction, const Observation& failure) {
  return std::ranges::all_of(failure.judgement.mismatches, [&](const Mismatch& wrong) {
    return Allows(OutputOf(prediction, wrong.output), failure.reply.outputs.at(wrong.output),
                  wrong.index);
  });
}

// An arithmetic that merely leaves the wrong elements undefined or enclosed explains nothing.
bool VouchesForWrongElements(const Prediction& prediction, const Observation& failure) {
  const auto vouched =
      std::ranges::count_if(failure.judgement.mismatches, [&](const Mismatch& wrong) {
        const ExpectedTensor& predicted = OutputOf(prediction, wrong.output);
        return SameElement(predicted.value, failure.reply.outputs.at(wrong.output), wrong.index) ||
               predicted.allowed[wrong.index] <=
                   failure.Expected(wrong.output).allowed[wrong.index];
      });
  return 2 * vouched > std::ssize(failure.judgement.mismatches);
}

std::optional<size_t> RightElementsSpoiltBy(const Prediction& prediction,
                                            const Observation& failure) {
  if (!AllowsWrongElements(prediction, failure) || !VouchesForWrongElements(prediction, failure))
    return std::nullopt;
  size_t spoilt = 0;
  for (const ExpectedTensor& predicted : prediction) {
    const Tensor& got = failure.reply.outputs.at(predicted.name);
    const std::vector<Allowed>& allowed = failure.Expected(predicted.name).allowed;
    for (size_t index = 0; index < got.size(); ++index) {
      if (allowed[index] != Allowed::kUndefined && !Allows(predicted, got, index)) ++spoilt;
    }
  }
  return spoilt;
}

// Gives up as soon as it cannot have `least_votes`.
Account Vote(const Hypothesis& hypothesis, Failures failures, size_t least_votes) {
  Account account = {.hypothesis = hypothesis, .exact = true};
  for (size_t i = 0; i < failures.size(); ++i) {
    if (account.votes + failures.size() - i < least_votes) return {};
    const std::optional<size_t> spoilt = hypothesis.RightElementsSpoilt(*failures[i]);
    if (!spoilt) continue;
    const auto wrong = static_cast<double>(failures[i]->judgement.mismatches.size());
    ++account.votes;
    account.exact = account.exact && *spoilt == 0;
    account.precision += wrong / (wrong + static_cast<double>(*spoilt));
  }
  if (account.votes > 0) account.precision /= static_cast<double>(account.votes);
  return account;
}

bool IsCredible(const Account& account, size_t failures) {
  if (account.precision < kLeastPrecision) return false;
  return 2 * account.votes > failures || (account.exact && account.votes >= kLeastExactVotes);
}

auto Merit(const Account& account) { return std::tuple(account.votes, account.precision); }

// An earlier hypothesis is a likelier one, and so keeps its place against an equal.
void Contest(const Hypotheses& hypotheses, Failures failures, size_t least_votes, Account& best) {
  for (const Hypothesis& hypothesis : hypotheses) {
    if (best.exact && best.votes == failures.size()) return;
    Account account = Vote(hypothesis, failures, std::max(least_votes, best.votes));
    if (IsCredible(account, failures.size()) && Merit(account) > Merit(best))
      best = std::move(account);
  }
}

// Where the failures are all large, it drops those that an excerpt of each refutes.
Hypotheses Screened(Hypotheses hypotheses, Failures failures) {
  std::vector<Observation> excerpts;
  for (const Observation* failure : failures) {
    std::optional<Observation> excerpt = ExcerptOf(*failure);
    if (!excerpt) return hypotheses;
    excerpts.push_back(*std::move(excerpt));
  }
  std::erase_if(hypotheses, [&](const Hypothesis& hypothesis) {
    return std::ranges::none_of(
        excerpts, [&](const Observation& excerpt) { return hypothesis.Permits(excerpt); });
  });
  return hypotheses;
}

}  // namespace

std::optional<size_t> Hypothesis::RightElementsSpoilt(const Observation& failure) const {
  StopIfDue();
  std::optional<size_t> least;
  for (const Prediction& prediction : predict(failure)) {
    const std::optional<size_t> spoilt = RightElementsSpoiltBy(prediction, failure);
    if (needs_exact_fit && spoilt > 0) continue;
    if (spoilt && (!least || *spoilt < *least)) least = spoilt;
  }
  return least;
}

bool Hypothesis::Permits(const Observation& failure) const {
  StopIfDue();
  return std::ranges::any_of(predict(failure), [&](const Prediction& prediction) {
    return AllowsWrongElements(prediction, failure);
  });
}

Hypotheses SimpleHypotheses(const Operator& op) {
  Hypotheses all = KnobHypotheses(op);
  const auto own = PropertiesOf(op).misreadings;
  for (const Hypotheses& more :
       {OutputHypotheses(), own != nullptr ? own(op) : Hypotheses(), InputMisreadings(op)}) {
    all.insert(all.end(), more.begin(), more.end());
  }
  return all;
}

std::optional<Account> BestAccount(Failures failures) {
  if (failures.empty()) return std::nullopt;
  const Operator& op = failures.front()->input.op();
  const Hypotheses profiles = Screened(ProfileHypotheses(op), failures);
  const size_t least_votes = std::min(kLeastExactVotes, failures.size() / 2 + 1);
  Account best;
  const Hypotheses simple = Screened(SimpleHypotheses(op), failures);
  Contest(simple, failures, least_votes, best);
  // There are many pairs, so one counts only if it accounts for everything.
  if (failures.front()->judgement.elements.total() <= kMostElementsForPairs)
    Contest(Screened(KnobPairHypotheses(op), failures), failures, failures.size(), best);
  Contest(profiles, failures, least_votes, best);
  if (best.votes == 0) return std::nullopt;
  for (const Hypotheses* others : {&simple, &profiles}) {
    for (const Hypothesis& other : *others) {
      if (other.text == best.hypothesis.text) continue;
      const Account account = Vote(other, failures, best.votes);
      if (account.votes >= best.votes && account.exact >= best.exact &&
          2 * account.precision >= best.precision)
        best.rivals.push_back(other);
    }
  }
  return best;
}

}  // namespace qverify::diagnosis
