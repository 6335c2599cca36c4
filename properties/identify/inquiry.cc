#include "properties/identify/inquiry.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <utility>

#include "properties/gate/draw_trial.h"
#include "properties/gate/parallel.h"
#include "properties/generators/intermediates.h"
#include "properties/generators/shrink.h"
#include "properties/generators/traits.h"
#include "properties/identify/breadth.h"
#include "properties/identify/contrast.h"
#include "properties/identify/variants.h"

namespace qverify::identify {
namespace {

// Asked whatever the candidates say, so that a gross fault shows.
constexpr size_t kPlainQuestions = 8;
constexpr size_t kQuestionsForBreadth = 12;
constexpr size_t kDrawsInARound = 64;
// So many draws in vain end the inquiry.
constexpr size_t kPatience = 2048;
constexpr size_t kMostSingleRules = 24;
// A doubt is given up after so many questions that did not settle it.
constexpr int kMostTries = 6;

struct Doubt {
  struct History {
    int tries = 0;
    bool saw_stray = false;
    bool saw_abstention = false;
  };

  ProfilePtr leader;
  ProfilePtr rival;
  History* history;

  // Where the rival is undefined, one answer that bears the leader out is enough.
  bool MayRefuteLeader(const Contrast& contrast) const {
    return contrast.contradicts || (contrast.strays && !history->saw_stray);
  }
  bool IsTouchedBy(const Contrast& contrast) const {
    return MayRefuteLeader(contrast) || (contrast.abstains && !history->saw_abstention);
  }
};

struct Question {
  Trial trial;
  Predictions predictions;
  size_t doubts = 0;  // Those that it touches.
};

class Inquiry {
 public:
  Inquiry(Box& box, Field& field, const InquiryLimits& limits)
      : box_(box), field_(field), limits_(limits), next_draw_(box.calls()) {}

  bool Run() {
    AskPlainQuestions();
    if (field_.evidence().samples().empty()) return true;
    for (size_t in_vain = 0; in_vain < kPatience;) {
      if (!MayAsk()) return false;
      ListDoubts();
      if (doubts_.empty() && is_widened_) break;
      if (AskRound(/*cuts_down=*/in_vain >= kPatience / 2)) {
        in_vain = 0;
      } else if (std::exchange(is_widened_, true)) {
        in_vain += kDrawsInARound;
      } else {
        AskForBreadth();
      }
    }
    return true;
  }

 private:
  bool MayAsk() const {
    return box_.IsOpen() && field_.evidence().samples().size() < limits_.answers;
  }

  // The aim defines all of a case that `is_whole`.
  std::optional<Trial> Draw(const ProfilePtr& aim, size_t index, bool is_whole = true) const {
    Dice dice(limits_.seed, index);
    std::optional<Trial> trial =
        DrawTrial(field_.op(), aim, {SmallCases(box_.subset())}, is_whole, dice);
    if (!trial) trial = DrawTrial(field_.op(), aim, {box_.subset()}, is_whole, dice);
    if (!trial || is_whole || !dice.Chance(1, 4)) return trial;
    // Some knobs show only at scales that no plain case has.
    return TrialOf(WithStepsAtEdges(trial->input, *aim, dice), aim, box_.subset(), is_whole);
  }

  bool Ask(const Trial& trial) {
    std::optional<Reply> reply = box_.Ask(trial);
    if (!reply) return false;
    Sample sample = {trial.input, *std::move(reply), fmt::format("call {}", box_.calls())};
    if (limits_.passes_over_mishaps && !sample.IsWellFormed()) return false;
    field_.evidence().Add(std::move(sample));
    return true;
  }

  void AskPlainQuestions() {
    const std::vector<ProfilePtr> aims = Field(field_.op(), field_.format()).Named();
    for (size_t tries = 0; tries < 8 * kPlainQuestions && MayAsk(); ++tries) {
      if (field_.evidence().samples().size() >= kPlainQuestions) return;
      const std::vector<ProfilePtr> fitting = field_.Named();
      const std::vector<ProfilePtr>& among = fitting.empty() ? aims : fitting;
      if (const std::optional<Trial> trial = Draw(among[tries % among.size()], next_draw_++))
        Ask(*trial);
    }
  }

  std::vector<ProfilePtr> Leaders() {
    std::vector<ProfilePtr> leaders = field_.Named();
    if (leaders.empty() && field_.Unnamed()) leaders.push_back(field_.Unnamed());
    return leaders;
  }

  // A type or a shape may have an arithmetic, or a fault, of its own.
  void AskForBreadth() {
    const std::vector<ProfilePtr> leaders = Leaders();
    std::vector<Trial> trials;
    for (size_t i = 0; i < 3 * kDrawsInARound && !leaders.empty(); ++i) {
      if (std::optional<Trial> trial = Draw(leaders[i % leaders.size()], next_draw_++))
        trials.push_back(*std::move(trial));
    }
    for (const Trial& trial :
         MostNovel(trials, field_.evidence().samples(), kQuestionsForBreadth)) {
      if (MayAsk()) Ask(trial);
    }
  }

  void AddDoubt(const ProfilePtr& leader, const ProfilePtr& rival, Doubt::History fresh = {}) {
    Doubt::History& history = histories_.try_emplace({leader, rival}, fresh).first->second;
    if (leader != rival && history.tries < kMostTries) doubts_.push_back({leader, rival, &history});
  }

  void AddVariants(const ProfilePtr& leader) {
    const auto [entry, is_new] = variants_.try_emplace(leader);
    if (is_new) {
      for (const Variant& variant : VariantsOf(field_.op(), field_.format(), *leader)) {
        if (variant.kind != Variant::Kind::kLiftsLimit) entry->second.push_back({variant.profile});
      }
    }
    for (Candidate& variant : entry->second) {
      if (field_.evidence().Admits(variant)) AddDoubt(leader, variant.profile);
    }
  }

  // The built-in profiles are told apart first, which removes most of the other rivals too.
  void ListDoubts() {
    doubts_.clear();
    const std::vector<ProfilePtr> leaders = Leaders();
    for (const ProfilePtr& leader : leaders) {
      for (const ProfilePtr& other : leaders) AddDoubt(leader, other);
      if (is_widened_) AddVariants(leader);
    }
    if (!is_widened_ || leaders.empty()) return;
    const std::vector<ProfilePtr> singles = field_.SingleRules();
    const size_t count = std::min(singles.size(), kMostSingleRules);
    for (size_t i = 0; i < count; ++i) {
      AddDoubt(leaders[i % leaders.size()], singles[i * singles.size() / count],
               {.saw_abstention = true});
    }
  }

  void Weigh(Question& question) const {
    question.doubts = std::ranges::count_if(doubts_, [&](const Doubt& doubt) {
      return doubt.IsTouchedBy(question.predictions.Between(*doubt.leader, *doubt.rival));
    });
  }

  // Near a limit few inputs are defined, so whole cases that show a difference there are rare. This
  // cuts a case down to an element that does.
  std::optional<Trial> CutDown(const Trial& trial) const {
    constexpr size_t kShrinkCallsOfAQuestion = 300;
    Predictions drawn(trial.input);
    const auto doubt = std::ranges::find_if(doubts_, [&](const Doubt& one) {
      return one.MayRefuteLeader(drawn.Between(*one.leader, *one.rival));
    });
    if (doubt == doubts_.end()) return std::nullopt;
    const auto still_shows_it = [&](const Case& smaller) {
      return box_.subset().Contains(Describe(smaller)) &&
             doubt->MayRefuteLeader(Predictions(smaller).Between(*doubt->leader, *doubt->rival));
    };
    Trial small = {Shrink(trial.input, still_shows_it, kShrinkCallsOfAQuestion), doubt->leader};
    small.expectation = TryExpect(small.input, *small.profile);
    return IsWhollyDefined(*small.expectation) ? std::optional(small) : std::nullopt;
  }

  std::vector<Question> DrawRound(bool cuts_down) {
    std::vector<std::optional<Question>> drawn(kDrawsInARound);
    ParallelFor(drawn.size(), limits_.jobs, [&](size_t i) {
      const size_t index = next_draw_ + i;
      const Doubt& doubt = doubts_[index / 2 % doubts_.size()];
      std::optional<Trial> trial =
          Draw(index % 2 == 0 ? doubt.leader : doubt.rival, index, !cuts_down);
      if (trial && cuts_down) trial = CutDown(*trial);
      if (!trial) return;
      Question& question = drawn[i].emplace(*trial, Predictions(trial->input));
      question.predictions.Remember(*trial->profile, *std::move(trial->expectation));
      Weigh(question);
    });
    next_draw_ += drawn.size();
    std::vector<Question> useful;
    for (std::optional<Question>& question : drawn) {
      if (question && question->doubts > 0) useful.push_back(*std::move(question));
    }
    return useful;
  }

  void NoteAsked(Question& question, bool was_answered) {
    for (const Doubt& doubt : doubts_) {
      const Contrast contrast = question.predictions.Between(*doubt.leader, *doubt.rival);
      if (!doubt.IsTouchedBy(contrast)) continue;
      ++doubt.history->tries;
      if (was_answered && contrast.strays) doubt.history->saw_stray = true;
      if (was_answered && contrast.abstains) doubt.history->saw_abstention = true;
    }
  }

  // Returns whether anything was asked.
  bool AskRound(bool cuts_down) {
    if (doubts_.empty()) return false;
    std::vector<Question> questions = DrawRound(cuts_down);
    if (questions.empty()) return false;
    while (!questions.empty() && MayAsk()) {
      const auto best = std::ranges::max_element(questions, {}, &Question::doubts);
      NoteAsked(*best, Ask(best->trial));
      questions.erase(best);
      ListDoubts();
      ParallelFor(questions.size(), limits_.jobs, [&](size_t i) { Weigh(questions[i]); });
      std::erase_if(questions, [&](const Question& question) {
        return question.doubts == 0 || !box_.subset().Contains(Describe(question.trial.input));
      });
    }
    return true;
  }

  Box& box_;
  Field& field_;
  InquiryLimits limits_;
  size_t next_draw_;
  bool is_widened_ = false;  // Rivals without a name take part.
  std::vector<Doubt> doubts_;
  std::map<std::pair<ProfilePtr, ProfilePtr>, Doubt::History> histories_;
  std::map<ProfilePtr, std::vector<Candidate>> variants_;
};

}  // namespace

bool Inquire(Box& box, Field& field, const InquiryLimits& limits) {
  return Inquiry(box, field, limits).Run();
}

}  // namespace qverify::identify
