// The output of a convolution is a step function of its sum, unless it is computed in float32. So
// its error over all sums between a channel's extremes is read off breakpoints too. That is
// attained only if some input gives the worst of those sums.
#include <fmt/format.h>

#include <algorithm>
#include <list>

#include "reference/bounds/operators/conv_inputs.h"
#include "reference/bounds/operators/convolution.h"
#include "reference/breakpoints/bisection.h"
#include "reference/evaluation.h"
#include "reference/operators/output_stage.h"

namespace qverify::reference {
namespace {

// Breakpoints of wider codes would take a second for each channel.
constexpr int kMostListedBits = 8;

// One arithmetic of a layer.
class Rule {
 public:
  Rule(const ConvSurvey& survey, const Arithmetic& arithmetic)
      : survey_(survey),
        arithmetic_(WeightedArithmeticOf(arithmetic)),
        codes_(survey.terms.op(), arithmetic_) {
    if (SaturatesPairs(survey.terms.op(), arithmetic_))
      throw NoBounds{"an output is no function of its sum where pairs saturate"};
    if (!codes_.Refusal().empty()) throw NoBounds{std::string(codes_.Refusal())};
  }

  const WeightedArithmetic& arithmetic() const { return arithmetic_; }
  const OutputStage& codes() const { return codes_; }
  bool is_float() const { return arithmetic_.pipeline == ConvArithmetic::Pipeline::kFloat; }
  bool is_listed() const {
    return !is_float() && Bits(survey_.terms.op().output.dtype) <= kMostListedBits;
  }

  // The runs of sums for which that channel's output is constant.
  std::vector<Stair> StairsOf(size_t channel) {
    const IntRange range = survey_.channels[channel].range();
    const int64_t zero = ToInt(Clamp(-survey_.IntegerBias(channel), range));
    std::vector<int64_t> cuts = {range.min, 0, 1, zero, zero + 1, range.max + 1};
    std::ranges::sort(cuts);
    return Bisect(cuts, [&](int64_t sum) {
      Steps steps;
      const Real code = codes_.Code(sum, channel, steps);
      return ReadingOf(BitsOf(DType::kInt64, code), steps);
    });
  }

  std::optional<ErrorSources> SourcesOf(size_t channel) {
    // max - min of one place is at least the sum of its terms' magnitudes.
    const IntRange range = survey_.channels[channel].range();
    return codes_.ErrorBound(channel,
                             is_float() ? range.max - range.min : std::max(range.max, -range.min));
  }

  Real BoundOf(size_t channel) {
    const std::optional<ErrorSources> sources = SourcesOf(channel);
    return sources ? sources->Total() : Real::Infinity();
  }

 private:
  const ConvSurvey& survey_;
  WeightedArithmetic arithmetic_;
  OutputStage codes_;
};

// The arithmetics that a profile gives the layer as it was given.
class Rules {
 public:
  Rules(const ConvSurvey& survey, const Profile& profile, bool corrected)
      : choice_(ChoiceOf(survey.given, profile, corrected)),
        channels_(PartOf<WeightedOp>(survey.given.operation())->output_channels),
        elements_(static_cast<int64_t>(ElementCount(survey.given.outputs().front().shape))),
        tail_(survey, choice_.arithmetic) {
    if (choice_.body) body_.emplace(survey, choice_.body->arithmetic);
  }

  std::vector<Rule*> Of(size_t channel) {
    if (!body_) return {&tail_};
    const int64_t multiple = choice_.body->multiple;
    if (choice_.body->unit == Body::Unit::kChannels) {
      return {static_cast<int64_t>(channel) % channels_ < channels_ - channels_ % multiple
                  ? &*body_
                  : &tail_};
    }
    if (elements_ < multiple) return {&tail_};
    return elements_ % multiple == 0 ? std::vector{&*body_} : std::vector{&*body_, &tail_};
  }

 private:
  Choice choice_;
  int64_t channels_;
  int64_t elements_;
  Rule tail_;
  std::optional<Rule> body_;
};

Real CodeOf(const Stair& stair) { return static_cast<int64_t>(stair.reading.bits); }

// Absent where it is undefined.
std::optional<Real> OutputAt(Evaluation& evaluation, size_t index) {
  Steps steps;
  ElementValue outcome = evaluation.At(index).Element(0, index, steps);
  return steps.broken_condition().empty() ? std::optional(std::move(outcome.value)) : std::nullopt;
}

// The error of one profile, or the difference of two, on a case that is to be a witness.
bool Attains(const Case& input, const std::vector<const Profile*>& profiles, bool corrected,
             const Real& value) {
  std::list<Evaluation> evaluations;
  for (const Profile* profile : profiles) {
    if (profile->Choose(input) == nullptr) return false;
    const Choice choice = ChoiceOf(input, *profile, corrected);
    if (!evaluations.emplace_back(input, choice.arithmetic, choice.body).Refusal().empty())
      return false;
  }
  for (size_t index = 0; index < ElementCount(input.outputs().front().shape); ++index) {
    const std::optional<Real> y = OutputAt(evaluations.front(), index);
    const std::optional<Real> other = OutputAt(evaluations.back(), index);
    if (!y || !other) continue;
    const Real found =
        profiles.size() == 1 ? *evaluations.front().At(index).ErrorOf(index, *y) : Abs(*y - *other);
    if (found == value) return true;
  }
  return false;
}

// The greatest of some values over a channel's sums, with a few sums that give it.
class WorstSums {
 public:
  void Offer(const Real& value, int64_t sum) {
    constexpr size_t kMostSums = 8;
    if (!sums_.empty() && value > value_) sums_.clear();
    if (sums_.empty()) value_ = value;
    if (value == value_ && sums_.size() < kMostSums) sums_.push_back(sum);
  }

  void Report(const ConvSurvey& survey, size_t channel, const std::string& name,
              const std::vector<const Profile*>& profiles, bool corrected, BestBounds& best) const {
    if (sums_.empty()) return;
    const auto witness = [=, &survey, sums = sums_, value = value_]() -> std::optional<Case> {
      const Extremes& extremes = survey.channels[channel];
      for (const int64_t sum : sums) {
        const auto image =
            ImageOfSum(survey.terms, (sum < 0 ? extremes.least : extremes.greatest).place, sum);
        if (!image) continue;
        Case input = WithImage(survey.small, *image);
        if (Attains(input, profiles, corrected, value)) return input;
      }
      return std::nullopt;
    };
    best.Offer({name, value_, "steps", Certainty::kAttained, Worst::kGreatest,
                fmt::format("channel {}", channel), witness, !corrected});
  }

 private:
  Real value_;
  std::vector<int64_t> sums_;
};

void OfferSources(const std::optional<ErrorSources>& sources, BestBounds& best) {
  if (!sources) return;
  for (const auto& [name, part] : {std::pair("error_of_rounding", &sources->rounding),
                                   std::pair("error_of_first_rounding", &sources->first_rounding),
                                   std::pair("error_of_multiplier", &sources->multiplier),
                                   std::pair("error_of_float32", &sources->float_steps),
                                   std::pair("error_of_bias", &sources->bias)}) {
    if (!part->is_zero()) best.Offer({name, *part, "steps"});
  }
}

WorstSums WorstErrors(Rule& rule, size_t channel, BestBounds& best) {
  WorstSums worst;
  for (const Stair& stair : rule.StairsOf(channel)) {
    if (!stair.reading.defined()) {
      best.Note(fmt::format("The bounds hold only where {}.", stair.reading.broken));
      continue;
    }
    for (const int64_t sum : {stair.begin, stair.last()}) {
      const Real error = Abs(CodeOf(stair) - rule.codes().RealResult(sum, channel));
      worst.Offer(error.is_nan() ? Real::Infinity() : error, sum);
    }
  }
  return worst;
}

WorstSums WorstDifferences(const std::vector<Stair>& first, const std::vector<Stair>& second) {
  WorstSums worst;
  for (auto a = first.begin(), b = second.begin(); a != first.end();) {
    const Stretch both = a->Within(*b);
    if (a->reading.defined() && b->reading.defined())
      worst.Offer(Abs(CodeOf(*a) - CodeOf(*b)), both.begin);
    if (a->end == both.end) ++a;
    if (b->end == both.end) ++b;
  }
  return worst;
}

// Codes are whole numbers, and each lies within its bound of the one real-number result.
Real DifferenceBound(Rule& first, Rule& second, size_t channel) {
  const bool has_any_order =
      first.is_float() && first.arithmetic().order == ConvArithmetic::Order::kAny;
  if (first.arithmetic() == second.arithmetic() && !has_any_order) return 0;
  return Floor(first.BoundOf(channel) + second.BoundOf(channel));
}

}  // namespace

void OfferConvError(const ConvSurvey& survey, const Profile& profile, bool corrected,
                    BestBounds& best) {
  const std::string name = corrected ? "error" : "error_with_defect";
  Rules rules(survey, profile, corrected);
  for (size_t channel = 0; channel < survey.channels.size(); ++channel) {
    for (Rule* rule : rules.Of(channel)) {
      if (rule->is_listed()) {
        WorstErrors(*rule, channel, best)
            .Report(survey, channel, name, {&profile}, corrected, best);
      } else {
        best.Offer({.name = name,
                    .value = rule->BoundOf(channel),
                    .unit = "steps",
                    .at = fmt::format("channel {}", channel)});
      }
      if (corrected) OfferSources(rule->SourcesOf(channel), best);
    }
  }
}

void OfferConvDifference(const ConvSurvey& survey, const Profile& first, const Profile& second,
                         bool corrected, BestBounds& best) {
  const std::string name = corrected ? "difference" : "difference_with_defect";
  Rules first_rules(survey, first, corrected);
  Rules second_rules(survey, second, corrected);
  for (size_t channel = 0; channel < survey.channels.size(); ++channel) {
    for (Rule* a : first_rules.Of(channel)) {
      for (Rule* b : second_rules.Of(channel)) {
        if (a->is_listed() && b->is_listed()) {
          WorstDifferences(a->StairsOf(channel), b->StairsOf(channel))
              .Report(survey, channel, name, {&first, &second}, corrected, best);
        } else {
          best.Offer({name, DifferenceBound(*a, *b, channel), "steps"});
        }
      }
    }
  }
}

}  // namespace qverify::reference
