#include "reference/bounds/survey.h"

#include <algorithm>

#include <fmt/format.h>
#include "reference/breakpoints/places.h"

namespace qverify::reference {
namespace {

int64_t BodyLength(const Choice& choice, int64_t length) {
  return choice.body ? length - length % choice.body->multiple : 0;
}

}  // namespace

Survey::Survey(const ScalarFunction& function, const Arithmetic& arithmetic, int64_t length)
    : function_(function),
      arithmetic_(arithmetic),
      length_(length),
      output_(function.OutputOf(function.CaseOf(1, 0)).dtype),
      reference_(std::make_unique<Pointwise>(function, arithmetic)) {
  const std::string_view refusal = reference_->evaluator().Refusal();
  if (!refusal.empty()) throw NoBounds{std::string(refusal)};
  grid_ = Grid::Of(*reference_);
  auto found = Staircase::Of(function, arithmetic);
  if (auto* staircase = std::get_if<Staircase>(&found)) staircase_ = std::move(*staircase);
}

Real Survey::ErrorBound() const {
  return reference_->evaluator().ErrorBound().value_or(Real::Infinity());
}

Stretch Survey::Numbers() const {
  const Domain domain = function_.domain();
  if (!IsReal(domain.dtype())) return {0, domain.size()};
  const int64_t nans = domain.KindBoundaries()[1];
  return {nans, domain.size() - nans};
}

std::vector<Stretch> Survey::Defined() const {
  std::vector<Stretch> defined;
  for (const Stair& stair : staircase_->StairsIn(Numbers())) {
    if (stair.reading.defined()) Append(stair, defined);
  }
  return defined;
}

std::vector<Stretch> Survey::Inside() const {
  std::vector<Stretch> inside;
  for (const Stair& stair : staircase_->StairsIn(Numbers())) {
    if (stair.reading.defined() && stair.reading.side == Side::kInside) Append(stair, inside);
  }
  return inside;
}

Real Survey::X(int64_t position) const {
  return ValueAt(function_.domain().Filled({}, position), 0);
}

Real Survey::Y(const Stair& stair) const {
  const uint64_t bits = stair.reading.bits;
  return IsFloat(output_) ? Decode(FormatOf(output_), bits) : Real(static_cast<int64_t>(bits));
}

Candidate Survey::Attained(std::string name, Real value, std::string unit, int64_t position) const {
  std::string at = "x = " + function_.domain().TextAt(position);
  if (function_.is_one_of_many()) at += fmt::format(", entry {}", function_.entry());
  return {.name = std::move(name),
          .value = std::move(value),
          .unit = std::move(unit),
          .certainty = Certainty::kAttained,
          .at = std::move(at),
          .witness = [function = function_, length = length_,
                      position] { return function.CaseOf(length, position); },
          .input = position};
}

void ForEachPlace(const ScalarFunction& function, const std::vector<const Profile*>& profiles,
                  bool corrected, const std::function<void(const std::vector<Survey>&)>& action) {
  std::vector<std::vector<Arithmetic>> seen;
  const auto visit = [&](const std::vector<Choice>& choices, int64_t length, int64_t index) {
    std::vector<Arithmetic> arithmetics;
    arithmetics.reserve(choices.size());
    for (const Choice& choice : choices) {
      arithmetics.push_back(index < BodyLength(choice, length) ? choice.body->arithmetic
                                                               : choice.arithmetic);
    }
    if (index >= length || std::ranges::count(seen, arithmetics) > 0) return;
    seen.push_back(arithmetics);
    std::vector<Survey> surveys;
    surveys.reserve(arithmetics.size());
    for (const Arithmetic& arithmetic : arithmetics)
      surveys.emplace_back(function, arithmetic, length);
    action(surveys);
  };
  for (const int64_t length : TellingLengths(function, profiles)) {
    const Case input = function.CaseOf(length, 0);
    std::vector<Choice> choices;
    choices.reserve(profiles.size());
    for (const Profile* profile : profiles) choices.push_back(ChoiceOf(input, *profile, corrected));
    visit(choices, length, 0);
    for (const Choice& choice : choices) visit(choices, length, BodyLength(choice, length));
  }
}

void OfferInsideEnds(const Survey& survey, const std::string& name, BestBounds& best) {
  const std::vector<Stretch> inside = survey.Inside();
  if (inside.empty())
    return best.Note("With some of its parameters no input lies within the range.");
  const auto offer = [&](const std::string& end, int64_t position, Worst worst) {
    Candidate candidate = survey.Attained(name + end, survey.X(position), "x", position);
    candidate.worst = worst;
    candidate.text = survey.function().domain().TextAt(position);
    best.Offer(std::move(candidate));
  };
  // Of several entries the greatest minimum and the least maximum are kept, so the range holds for
  // all.
  offer("_min", inside.front().begin, Worst::kGreatest);
  offer("_max", inside.back().last(), Worst::kLeast);
}

}  // namespace qverify::reference
