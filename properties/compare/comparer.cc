#include "properties/compare/comparer.h"

#include <fmt/format.h>

#include <algorithm>

#include "core/support/interrupt.h"
#include "properties/diagnosis/figures.h"
#include "properties/diagnosis/time_limit.h"
#include "properties/gate/judged_share.h"
#include "properties/gate/parallel.h"
#include "properties/gate/throughput.h"
#include "properties/generators/shrink.h"
#include "properties/identify/evidence.h"
#include "properties/judge/knob_change.h"
#include "reference/error_bound.h"

namespace qverify::compare {
namespace {

constexpr size_t kMostFailures = 1000;

size_t BytesOf(const Case& input) {
  size_t bytes = 0;
  for (const auto& entry : input.data().inputs) bytes += entry.second.bytes().size();
  return bytes;
}

bool Declines(const Reply& reply) { return reply.kind == Reply::Kind::kUnsupported; }
bool HasOutputs(const Reply& reply) { return reply.kind == Reply::Kind::kOutputs; }

// How two answers differ. Empty if they do not, or if one is a refusal.
std::string Disagreement(const Reply& first, const Reply& second, const std::string& first_name,
                         const std::string& second_name) {
  if (Declines(first) || Declines(second)) return "";
  if (!HasOutputs(first))
    return fmt::format("{} gave no outputs ({})", first_name, Judge({}, first).reason);
  if (!HasOutputs(second))
    return fmt::format("{} gave no outputs ({})", second_name, Judge({}, second).reason);
  for (const auto& [name, one] : first.outputs) {
    const Tensor& other = second.outputs.at(name);
    for (size_t index = 0; index < one.size(); ++index) {
      if (SameElement(one, other, index)) continue;
      return fmt::format("{}{} is {} from {}, and {} from {}", name,
                         ShapeText(Coordinates(one.shape(), index)), one.TextAt(index), first_name,
                         other.TextAt(index), second_name);
    }
  }
  return "";
}

}  // namespace

const ProfilePtr& ProfileOf(const Subject& side, const Trial& trial) {
  const auto own = side.profiles.find(trial.input.op().name);
  return own == side.profiles.end() ? trial.profile : own->second;
}

bool IsDefinedForAll(const std::vector<Subject>& sides, const Trial& trial) {
  return std::ranges::all_of(sides, [&](const Subject& side) {
    const std::optional<Expectation> expectation = TryExpect(trial.input, *ProfileOf(side, trial));
    return expectation && IsWhollyDefined(*expectation);
  });
}

Comparer::Comparer(const std::vector<Subject>& sides, Settings settings, const std::string& op,
                   const std::string& layer)
    : sides_(sides), settings_(std::move(settings)), comparison_{op, layer} {
  for (size_t second = 0; second < sides.size(); ++second) {
    comparison_.sides.push_back({sides[second].implementations.front()->name()});
    for (size_t first = 0; first < second; ++first) comparison_.pairs.push_back({first, second});
  }
  // Somebody else's code may have state, so it is asked in order.
  if (std::ranges::any_of(sides, &Subject::is_outside)) settings_.jobs = 1;
}

// Outputs of the wrong form become a malformed reply.
Reply Comparer::AskSide(size_t side, const Trial& trial) const {
  const Subject& subject = sides_[side];
  if (!subject.Declares(trial.input)) return Reply::Unsupported(std::string(kUndeclared));
  identify::Sample sample = {trial.input, AskForOneAnswer(*subject.implementations.front(),
                                                          trial.input, *ProfileOf(subject, trial))};
  if (!HasOutputs(sample.reply) || sample.IsWellFormed()) return std::move(sample.reply);
  return {Reply::Kind::kMalformed, {}, "its outputs have the wrong names, types or shapes"};
}

Comparer::Answers Comparer::AskAll(const Trial& trial) const {
  Answers answers = {.errors = std::vector<RealError>(sides_.size())};
  answers.replies.reserve(sides_.size());
  for (size_t side = 0; side < sides_.size(); ++side)
    answers.replies.push_back(AskSide(side, trial));
  // The errors are comparable only over the same cases.
  if (!std::ranges::all_of(answers.replies, HasOutputs)) return answers;
  const std::string name(trial.input.outputs().front().name);
  const ProfilePtr able =
      TakesCase(*trial.profile, trial.input) ? trial.profile : ProfileOf(sides_.front(), trial);
  for (size_t side = 0; side < sides_.size(); ++side) {
    const Tensor& y = answers.replies[side].outputs.at(name);
    const bool is_as_before = side > 0 && y == answers.replies[side - 1].outputs.at(name);
    answers.errors[side] =
        is_as_before ? answers.errors[side - 1]
                     : reference::DistanceFromReal(trial.input, *able, y, settings_.is_generated);
  }
  return answers;
}

void Comparer::Run(size_t count, const std::function<std::optional<Trial>(size_t)>& make_trial) {
  std::vector<std::optional<Trial>> trials(count);
  std::vector<Answers> answers(count);
  ParallelFor(count, settings_.jobs, [&](size_t index) {
    if (!Interrupted()) trials[index] = make_trial(index);
    if (trials[index]) answers[index] = AskAll(*trials[index]);
    // The signal may be what ended an implementation.
    if (Interrupted()) trials[index].reset();
  });
  for (size_t index = 0; index < count; ++index) {
    if (trials[index]) Record(*trials[index], answers[index]);
    if (!trials[index] && !Interrupted())
      Skip("no case was found that all of them take and define");
  }
}

void Comparer::Skip(const std::string& reason) {
  ++report_.Row(comparison_.op, "").cases.skipped;
  ++report_.skips[reason];
}

bool Comparer::HasGivenUp() const {
  constexpr size_t kMostRestartCost = 500;
  return restart_cost_ >= kMostRestartCost;
}

void Comparer::Record(const Trial& trial, const Answers& answers) {
  for (const Reply& reply : answers.replies) restart_cost_ += CostOf(reply) - 1;
  std::string failure;
  size_t elements = 0;
  for (size_t i = 0; i < comparison_.pairs.size(); ++i) {
    auto& [first, second, differences] = comparison_.pairs[i];
    const Reply& one = answers.replies[first];
    const Reply& other = answers.replies[second];
    Histogram own;
    if (HasOutputs(one) && HasOutputs(other)) {
      for (const auto& [name, tensor] : one.outputs) own.Add(tensor, other.outputs.at(name));
    }
    differences += own;
    elements = std::max(elements, own.elements);
    const std::string text =
        Disagreement(one, other, comparison_.sides[first].name, comparison_.sides[second].name);
    if (text.empty()) continue;
    if (failure.empty()) failure = text;
    Trial& smallest = separating_.try_emplace(i, trial).first->second;
    if (BytesOf(trial.input) < BytesOf(smallest.input)) smallest = trial;
  }
  report_.elements.exact += elements;
  for (size_t side = 0; side < sides_.size(); ++side)
    comparison_.sides[side].error += answers.errors[side];
  const auto declining = std::ranges::find_if(answers.replies, Declines);
  if (declining == answers.replies.end() &&
      (!largest_ || BytesOf(trial.input) > BytesOf(largest_->input)))
    largest_ = trial;

  if (!failure.empty()) {
    ++report_.Row(comparison_.op, "").cases.failed;
    if (report_.failures.size() < kMostFailures)
      report_.failures.push_back(
          {trial.where, comparison_.op, trial.profile->Spelling(), {}, failure, {}, trial.name});
  } else if (declining != answers.replies.end()) {
    Skip(fmt::format("{} declined: {}", comparison_.sides[declining - answers.replies.begin()].name,
                     declining->message));
  } else if (elements == 0) {
    Skip("the outputs are empty");
  } else {
    ++report_.Row(comparison_.op, "").cases.passed;
  }
}

// Returns whether every side could be timed.
bool Comparer::Time(const Trial& trial) {
  for (size_t side = 0; side < sides_.size(); ++side) {
    const Subject& subject = sides_[side];
    std::optional<Throughput>& throughput = comparison_.sides[side].throughput;
    throughput.reset();
    if (!subject.Declares(trial.input)) continue;
    throughput = MeasureThroughput(*subject.implementations.front(), trial.input,
                                   *ProfileOf(subject, trial));
  }
  return std::ranges::all_of(
      comparison_.sides, [](const Comparison::Side& side) { return side.throughput.has_value(); });
}

Counterexample Comparer::Shrunk(const Comparison::Pair& pair, const Trial& found) const {
  const std::string& first = comparison_.sides[pair.first].name;
  const std::string& second = comparison_.sides[pair.second].name;
  Reply one = AskSide(pair.first, found);
  Reply other = AskSide(pair.second, found);
  const std::string as_found = Disagreement(one, other, first, second);
  const bool keeps_defined = settings_.is_generated || IsDefinedForAll(sides_, found);
  Case smallest = found.input;
  size_t cost = 0;
  const auto still_differs = [&](const Case& smaller) {
    const Trial trial = {smaller, found.profile};
    if (diagnosis::MustStop() || cost >= settings_.investigation.calls ||
        (keeps_defined && !IsDefinedForAll(sides_, trial)))
      return false;
    Reply next_one = AskSide(pair.first, trial);
    Reply next_other = AskSide(pair.second, trial);
    cost += std::max({CostOf(next_one), CostOf(next_other), CostOf(smaller)});
    if (next_one.kind != one.kind || next_other.kind != other.kind) return false;
    if (Disagreement(next_one, next_other, first, second).empty()) return false;
    one = std::move(next_one);
    other = std::move(next_other);
    smallest = smaller;
    return true;
  };
  const std::string obstacle = diagnosis::Attempt(settings_.investigation.seconds, [&] {
    if (!as_found.empty()) Shrink(found.input, still_differs, 2 * settings_.investigation.calls);
    diagnosis::StopIfDue();
  });
  const Reply& worse = HasOutputs(one) ? other : one;
  Counterexample example = {
      .failure = {found.where,
                  comparison_.op,
                  found.profile->Spelling(),
                  {first, second},
                  as_found,
                  KindOfFailure(worse),
                  found.name},
      .input = smallest.data(),
      .expected = one.outputs,
      .actual = other.outputs,
      .diagnosis = {as_found.empty() ? "They differed once, but not when they were asked again."
                                     : Disagreement(one, other, first, second) + "."},
      .intermittent = as_found.empty(),
      .log = HasOutputs(worse) ? "" : worse.log,
      .baseline = first};
  if (!obstacle.empty()) {
    example.diagnosis.push_back(fmt::format("A smaller case may differ too: {}.", obstacle));
    return example;
  }
  example.stairs = diagnosis::StairsOf(
      example, [&](const Case& moved) -> std::optional<std::pair<Tensors, Tensors>> {
        const Trial trial = {moved, found.profile};
        if (!IsDefinedForAll(sides_, trial)) return std::nullopt;
        Tensors first_outputs = AskSide(pair.first, trial).outputs;
        return std::pair(std::move(first_outputs), AskSide(pair.second, trial).outputs);
      });
  return example;
}

void Comparer::Finish(const std::optional<Trial>& typical, Report& report) && {
  if (largest_ && !Interrupted() && !(typical && Time(*typical))) Time(*largest_);
  for (const auto& [pair, trial] : separating_)
    report_.counterexamples.push_back(Shrunk(comparison_.pairs[pair], trial));
  const CaseCounts cases = report_.Cases();
  if (settings_.is_generated && cases.checked() > 0 && !JudgedEnoughDraws(cases))
    report_.unjudged.push_back(fmt::format("only {} of {} cases of {} were compared",
                                           cases.checked(), cases.total(), comparison_.op));
  if (settings_.is_generated && cases.checked() == 0)
    report_.scope.push_back("no case of " + comparison_.op + " was compared");
  report.Add(report_);
  report.Own<Comparisons>().push_back(std::move(comparison_));
}

}  // namespace qverify::compare
