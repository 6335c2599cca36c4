#include "properties/diagnosis/accounts.h"

#include <algorithm>
#include <utility>

#include <iterator>
#include <ranges>
#include "properties/diagnosis/mining.h"
#include "properties/generators/traits.h"
#include "properties/judge/knob_change.h"

namespace qverify::diagnosis {
namespace {

constexpr size_t kMostAccounts = 5;

// With fewer failures than this, more are looked for before any hypothesis is tried.
constexpr size_t kEnoughFailures = 24;
constexpr size_t kMostFailuresOfATieBreak = 120;
constexpr int kDrawsToTellRivalsApart = 100;

// Larger failures would take most of the time, and tell no more.
constexpr size_t kMostElementsOfAVoter = 20000;

// Beside another hypothesis, one that fits fewer failures has most likely found its stragglers.
constexpr size_t kFewestFailuresOfASecondAccount = 4;

// Any of some hundred hypotheses may give one or two wrong elements by chance.
constexpr size_t kFewestElementsOfAPartialFit = 4;
constexpr size_t kFewestFailuresOfALiveKernel = 6;
constexpr size_t kFewestElementsOfARareFault = 16;

bool Predicts(const Hypothesis& hypothesis, const Observation& failure, bool exactly) {
  const std::optional<size_t> spoilt = hypothesis.RightElementsSpoilt(failure);
  return spoilt && (!exactly || *spoilt == 0);
}

double ShareMeeting(const Condition& condition, const Group& group) {
  const auto meeting = std::ranges::count_if(
      group, [&](const Finding* finding) { return Holds(condition, finding->traits); });
  return static_cast<double>(meeting) / static_cast<double>(group.size());
}

bool IsLarge(const Finding* finding) {
  return finding->seen.judgement.elements.total() > kMostElementsOfAVoter;
}

class Sorter {
 public:
  Sorter(Group group, const Findings& findings, const Subject& subject,
         const InvestigationLimits& limits, std::deque<Finding>& variations)
      : first_(*group.front()),
        rest_(std::move(group)),
        findings_(findings),
        subject_(subject),
        limits_(limits),
        variations_(variations),
        questioner_(first_, subject) {}

  std::vector<Cause> Sort() && {
    questioner_.Allow(limits_.calls / 4);
    const Group found = rest_;
    for (size_t i = 0;
         i < limits_.calls / 8 && rest_.size() < kEnoughFailures && questioner_.CanAsk(); ++i) {
      const Finding& model = *found[i % found.size()];
      Keep(questioner_.Ask(questioner_.DrawLike(model.traits, {})), model);
    }
    Group large;
    std::ranges::copy_if(rest_, std::back_inserter(large), IsLarge);
    if (2 * large.size() > rest_.size()) large.clear();
    if (!large.empty()) std::erase_if(rest_, IsLarge);
    while (causes_.size() < kMostAccounts && PeelOff()) continue;
    for (size_t i = causes_.size(); i-- > 0;) {
      if (Stands(causes_[i])) continue;
      AppendAll(causes_[i].members, rest_);
      AppendAll(causes_[i].stragglers, rest_);
      causes_.erase(causes_.begin() + static_cast<ptrdiff_t>(i));
    }
    AddUnexplained(large);
    for (Cause& cause : causes_) {
      cause.has_unexplained_neighbour = cause.account && !causes_.back().account;
      for (const Cause& other : causes_) {
        if (&other != &cause && other.account) cause.rivals.push_back(other.account->hypothesis);
      }
    }
    return std::move(causes_);
  }

 private:
  // Adds it to the failures if it has wrong elements. Returns it then.
  const Finding* Keep(std::optional<Observation> seen, const Finding& model) {
    if (!seen || seen->judgement.mismatches.empty()) return nullptr;
    Failure failure = first_.failure;
    failure.where = "a variation of " + model.failure.where;
    failure.name = model.failure.name;
    failure.reason = DescribeFailure(*seen);
    Facts traits = Describe(seen->input);
    return rest_.emplace_back(&variations_.emplace_back(std::move(failure), *std::move(seen),
                                                        std::move(traits), first_.culprit));
  }

  // Keeps the hypotheses that predict the most of those failures, in their order.
  static void KeepBest(Account& account, const std::vector<const Observation*>& failures) {
    Hypotheses all = std::exchange(account.rivals, {});
    all.insert(all.begin(), account.hypothesis);
    int64_t most = -1;
    for (Hypothesis& hypothesis : all) {
      const int64_t votes = std::ranges::count_if(failures, [&](const Observation* failure) {
        return Predicts(hypothesis, *failure, account.exact);
      });
      if (votes > most) {
        most = votes;
        account.hypothesis = std::move(hypothesis);
        account.rivals.clear();
      } else if (votes == most) {
        account.rivals.push_back(std::move(hypothesis));
      }
    }
  }

  // Asks about new cases on which the rivals predict other outputs than the hypothesis does.
  void Challenge(Account& account) {
    if (!account.rivals.empty()) KeepBest(account, SampleOf(rest_, kMostFailuresOfATieBreak));
    account.is_challenged = questioner_.CanAsk();
    for (int draw = 0;
         draw < kDrawsToTellRivalsApart && !account.rivals.empty() && questioner_.CanAsk();
         ++draw) {
      const Finding& model = *rest_[static_cast<size_t>(draw) % rest_.size()];
      std::optional<Trial> trial = questioner_.DrawLike(model.traits, {});
      if (!trial) continue;
      if (!trial->expectation) trial->expectation = TryExpect(trial->input, *trial->profile);
      if (!trial->expectation) continue;
      const Observation right = {trial->input, trial->profile, {}, *trial->expectation};
      const std::vector<Prediction> own = account.hypothesis.predict(right);
      const auto differs = [&](const Hypothesis& rival) { return rival.predict(right) != own; };
      if (std::ranges::none_of(account.rivals, differs)) continue;
      if (const Finding* found = Keep(questioner_.Ask(std::move(trial)), model))
        KeepBest(account, {&found->seen});
    }
  }

  void Claim(Cause& cause) {
    Account& own = *cause.account;
    std::erase_if(rest_, [&](const Finding* finding) {
      const std::optional<size_t> spoilt = own.hypothesis.RightElementsSpoilt(finding->seen);
      if (!spoilt && !own.hypothesis.Permits(finding->seen)) return false;
      (spoilt ? cause.members : cause.stragglers).push_back(finding);
      own.inexact += spoilt > 0 ? 1 : 0;
      return true;
    });
  }

  // Takes the failures that the best hypothesis accounts for. Returns false if none does.
  bool PeelOff() {
    std::optional<Account> account = rest_.empty() ? std::nullopt : BestAccount(SampleOf(rest_));
    if (!account) return false;
    Challenge(*account);
    // The challenge may have found more failures of an earlier cause.
    for (Cause& earlier : causes_) Claim(earlier);
    Cause cause = {{}, std::move(account)};
    Claim(cause);
    Account& own = *cause.account;
    own.exact = own.exact && 10 * own.inexact <= cause.members.size();
    if (cause.members.empty()) AppendAll(cause.stragglers, rest_);
    if (cause.members.empty()) return false;
    causes_.push_back(std::move(cause));
    return true;
  }

  TriggerEvidence EvidenceOf(const Group& group) const {
    TriggerEvidence evidence = {findings_.passes};
    for (const Finding* finding : group) evidence.failures.push_back(finding->traits);
    return evidence;
  }

  Condition ConditionOf(const Group& group) const {
    return MineCondition(first_.seen.input.op(), EvidenceOf(group));
  }

  // Whether the members and the rest mostly share a condition under which most cases fail, as the
  // failures of one fault do.
  bool SharesAConditionWithRest(const Group& members) const {
    Group both = members;
    AppendAll(rest_, both);
    const std::optional<Guard> guard = LikeliestGuard(first_.seen.input.op(), EvidenceOf(both));
    if (!guard || ShareMeeting({*guard}, members) < 0.75 || ShareMeeting({*guard}, rest_) < 0.5)
      return false;
    const auto passes = std::ranges::count_if(
        findings_.passes, [&](const Facts& traits) { return guard->Holds(traits); });
    // A fault that is nearly everywhere shares its condition with any other.
    const size_t cases = findings_.passes.size() + findings_.failures.size();
    return passes <= std::ssize(both) && 2 * (passes + both.size()) < cases;
  }

  // A hypothesis may fit one corner of another fault, as a shift by one fits a wrong padding that
  // happens to be off by one. Then failures that it does not fit occur under the same condition.
  bool Stands(const Cause& cause) const {
    const bool exact = cause.account->exact;
    size_t elements = 0;
    for (const Finding* member : cause.members)
      elements += member->seen.judgement.mismatches.size();
    if (!exact && elements < kFewestElementsOfAPartialFit) return false;
    // More failures were looked for, and still there are too few to test it on.
    if (first_.culprit != nullptr && limits_.calls > 0 &&
        cause.members.size() < kFewestFailuresOfALiveKernel &&
        elements < kFewestElementsOfARareFault)
      return false;
    if (&cause != causes_.data() && (cause.members.size() < kFewestFailuresOfASecondAccount ||
                                     (!exact && AreUnderTheCommonest(cause.members))))
      return false;
    const auto members = static_cast<double>(cause.members.size());
    const auto unexplained = static_cast<double>(rest_.size());
    if (unexplained <= members / 9) return true;
    if (SharesAConditionWithRest(cause.members)) return false;
    // So many failures that shrink to one which it fits are of a fault that it only partly
    // describes.
    if (unexplained > members / 3 && RestReducesToKnown()) return false;
    // If the others have a condition that these lack, they are another fault. A few stragglers
    // among them must not hide that.
    const std::optional<Guard> usual = LikeliestGuard(first_.seen.input.op(), EvidenceOf(rest_));
    if (exact && usual && ShareMeeting({*usual}, rest_) >= 0.5 &&
        ShareMeeting({*usual}, cause.members) < 0.1)
      return true;
    if (const Condition others = ConditionOf(rest_); !others.empty())
      return ShareMeeting({others.front()}, cause.members) < 0.5;
    const Condition own = ConditionOf(cause.members);
    if (own.empty()) return exact && unexplained <= members / 3;
    return exact && ShareMeeting({own.front()}, rest_) < 0.25 && members >= unexplained / 2;
  }

  bool AreUnderTheCommonest(const Group& group) const {
    const Condition condition = ConditionOf(causes_.front().members);
    return !condition.empty() && ShareMeeting(condition, group) == 1;
  }

  // A few failures under the condition of the commonest cause are most likely its own.
  bool RestAreStragglers() const {
    return rest_.size() <= causes_.front().members.size() / 9 && AreUnderTheCommonest(rest_);
  }

  // A case may show two known faults at once, or one in a way that its hypothesis misses. Its
  // smallest form then shows one of them plainly.
  bool RestReducesToKnown() const {
    constexpr size_t kTries = 3;
    // The fewer elements are wrong, the likelier it is that they have one cause.
    Group rest = rest_;
    std::ranges::stable_sort(
        rest, {}, [](const Finding* finding) { return finding->seen.judgement.mismatches.size(); });
    rest.resize(std::min(rest.size(), kTries));
    return std::ranges::all_of(rest, [&](const Finding* finding) {
      Questioner questioner(*finding, subject_);
      questioner.Allow(limits_.calls / 4);
      std::vector<Facts> path;
      const Cause alone = {{finding}};
      const Observation smallest = Shrunk(
          finding->seen, questioner, [&](const Observation& seen) { return alone.Shows(seen); },
          path);
      return std::ranges::any_of(causes_,
                                 [&](const Cause& cause) { return cause.Shows(smallest); });
    });
  }

  void AddUnexplained(const Group& large) {
    if (!causes_.empty() && (rest_.empty() || RestAreStragglers() || RestReducesToKnown())) {
      AppendAll(std::exchange(rest_, {}), causes_.front().stragglers);
    }
    // A second fault may need a large case, so a few of those are tried.
    constexpr size_t kLargeFailuresTried = 3;
    constexpr size_t kLargeFailuresSorted = 12;
    const auto is_claimed = [&](const Finding* finding) {
      return std::ranges::any_of(causes_, [&](const Cause& cause) {
        return cause.account->hypothesis.Permits(finding->seen);
      });
    };
    const bool are_known =
        rest_.empty() &&
        (large.empty() ||
         std::ranges::any_of(large | std::views::take(kLargeFailuresTried), is_claimed));
    for (size_t i = 0; i < large.size(); ++i) {
      // One of a known cause would spoil the condition of the unknown one.
      const bool is_known =
          are_known || (!causes_.empty() && (i >= kLargeFailuresSorted || is_claimed(large[i])));
      (is_known ? causes_.front().stragglers : rest_).push_back(large[i]);
    }
    if (!rest_.empty()) causes_.push_back({rest_});
  }

  const Finding& first_;
  Group rest_;  // Those that no cause has taken.
  const Findings& findings_;
  const Subject& subject_;
  const InvestigationLimits& limits_;
  std::deque<Finding>& variations_;
  Questioner questioner_;
  std::vector<Cause> causes_;
};

}  // namespace

std::vector<Cause> ByHypothesis(Group group, const Findings& findings, const Subject& subject,
                                const InvestigationLimits& limits,
                                std::deque<Finding>& variations) {
  return Sorter(std::move(group), findings, subject, limits, variations).Sort();
}

}  // namespace qverify::diagnosis
