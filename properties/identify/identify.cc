#include "properties/identify/identify.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>
#include <utility>

#include "core/knobs.h"
#include "core/support/interrupt.h"
#include "properties/gate/gate.h"
#include "properties/identify/box.h"
#include "properties/identify/contrast.h"
#include "properties/identify/field.h"
#include "properties/identify/inquiry.h"
#include "properties/identify/separators.h"
#include "properties/identify/variants.h"

namespace qverify::identify {
namespace {

struct Score {
  ProfilePtr profile;
  size_t wrong = 0;
  size_t checked = 0;
  size_t enclosed = 0;

  // An enclosure excuses much that it does not explain, so it counts against a profile too.
  double share() const {
    return static_cast<double>(wrong + std::min(enclosed, wrong)) / static_cast<double>(checked);
  }
};

// Among the profiles that define at least half as much of the evidence as any, the one with the
// least share of wrong elements. Of equals, the one that defines the most, and then the usual one.
void FindNearest(const std::vector<Sample>& samples, Identification& found) {
  const Operator& op = samples.front().input.op();
  const Format& format = samples.front().input.format();
  std::vector<Score> scores;
  for (const ProfilePtr& profile : BuiltinProfiles()) {
    if (!profile->RulesFor(op.name, format).empty()) scores.push_back({profile});
  }
  std::ranges::stable_partition(
      scores, [&](const Score& score) { return score.profile->name == format.usual_profile; });
  for (const Sample& sample : samples) {
    Predictions predictions(sample.input);
    for (Score& score : scores) {
      const Expectation* expected = predictions.Of(*score.profile);
      if (expected == nullptr || !sample.IsWellFormed()) continue;
      const Judgement judgement = Judge(*expected, sample.reply.outputs);
      score.wrong += judgement.mismatches.size();
      score.enclosed += judgement.elements.enclosed;
      score.checked += judgement.elements.total() - judgement.elements.undefined;
    }
  }
  std::ranges::stable_sort(scores, std::greater(), &Score::checked);
  const size_t most = scores.front().checked;
  std::erase_if(scores, [&](const Score& score) { return 2 * score.checked < most; });
  Score nearest = {BuiltinProfile(format.usual_profile)};
  if (most > 0) nearest = *std::ranges::min_element(scores, {}, &Score::share);
  found.nearest = nearest.profile->name;
  found.nearest_wrong = nearest.wrong;
  found.nearest_checked = nearest.checked;
}

// Returns the profile that fits best, or else the nearest.
ProfilePtr Conclude(Field& field, Identification& found) {
  const std::vector<Sample>& samples = field.evidence().samples();
  found.observations = samples.size();
  found.elements = field.evidence().elements();
  found.matches = field.Matches();
  ProfilePtr best;
  if (found.matches.empty()) {
    best = field.UnnamedWithDefaultLimits();
    FindNearest(samples, found);
  } else {
    best = BuiltinProfile(
        std::ranges::max(found.matches, {}, &Identification::Match::checked).profile);
  }
  if (!best) return BuiltinProfile(found.nearest);
  found.rules = OwnRules(field.op(), field.format(), *best);
  return best;
}

// A change that defines less than was seen is no alternative.
void ListOpenChanges(Field& field, const ProfilePtr& best, Identification& found) {
  Candidate own = {best};
  field.evidence().Admits(own);
  for (const Variant& variant : VariantsOf(field.op(), field.format(), *best)) {
    if (variant.kind != Variant::Kind::kOther) continue;
    Candidate other = {variant.profile};
    if (field.evidence().Admits(other) && other.checked >= own.checked)
      found.open_changes.push_back(variant.change);
  }
}

void AddSeparators(const Case& model, size_t jobs, Identification& found) {
  std::vector<ProfilePtr> profiles;
  profiles.reserve(found.matches.size());
  for (const Identification::Match& match : found.matches)
    profiles.push_back(BuiltinProfile(match.profile));
  found.separators = FindSeparators(profiles, model, jobs);
}

// Counts the samples as cases, and hands those that fail to the diagnosis. A subject with an
// implementation is asked again.
Report Judged(const std::vector<Sample>& samples, const ProfilePtr& profile, const Subject& subject,
              const IdentifyPlan& plan) {
  Gate gate(subject, {.jobs = plan.jobs, .investigation = plan.investigation});
  gate.Run(samples.size(), [&](size_t i) {
    return Trial{samples[i].input, profile, samples[i].where, samples[i].reply};
  });
  Report report = std::move(gate).Finish();
  report.implementations.clear();
  return report;
}

// Crashes and errors refute every arithmetic, but the other answers can still show which is meant.
void LookPastMishaps(Box& box, const std::vector<Sample>& samples, const IdentifyPlan& plan,
                     Identification& found) {
  Field field(samples.front().input);
  for (const Sample& sample : samples) {
    if (sample.IsWellFormed()) field.evidence().Add(sample);
  }
  const size_t mishaps = samples.size() - field.evidence().samples().size();
  if (mishaps == 0) return;
  Inquire(box, field, {plan.seed, plan.answers, plan.jobs, /*passes_over_mishaps=*/true});
  if (!field.evidence().samples().empty()) FindNearest(field.evidence().samples(), found);
  found.notes.push_back(fmt::format("{} of the answers had no proper outputs.", mishaps));
}

// The settings of the telling knobs, in every rule that fits and was used. A knob on which the
// evidence leaves a doubt is not named.
void NameSettings(Field& field, Identification& found) {
  std::vector<ProfilePtr> fitting = {ProfileOf(found.rules)};
  for (const Identification::Match& match : found.matches)
    fitting.push_back(BuiltinProfile(match.profile));
  for (const std::string_view name : field.format().telling_knobs) {
    const auto changes_it = [&](const std::string& change) {
      return change.starts_with(fmt::format("{} =", name));
    };
    if (std::ranges::any_of(found.open_changes, changes_it)) continue;
    std::set<std::string> settings;
    for (const Sample& sample : field.evidence().samples()) {
      for (const ProfilePtr& profile : fitting) {
        const Choice* choice = profile->Choose(sample.input);
        if (choice == nullptr) continue;
        Arithmetic arithmetic = choice->arithmetic;
        const std::vector<Knob> knobs = KnobsOf(arithmetic);
        const Setting setting = std::ranges::find(knobs, name, &Knob::name)->setting();
        settings.insert(fmt::format("{} ({})", setting.name, setting.meaning));
      }
    }
    if (!settings.empty())
      found.settings.push_back(fmt::format("{} = {}", name, fmt::join(settings, " or ")));
  }
}

Identification Opened(const Operator& op, const Format& format) {
  return {.op = std::string(op.name),
          .format = std::string(
              format.telling_knobs.empty() && &format == op.formats.data() ? "" : format.name)};
}

Identification IdentifyFormat(const Operator& op, const Format& format, const IdentifyPlan& plan,
                              const Subject& subject, Report& report) {
  Box box(op, format, subject);
  Field field(op, format);
  const bool is_finished = Inquire(box, field, {plan.seed, plan.answers, plan.jobs});
  const std::vector<Sample>& samples = field.evidence().samples();
  Identification found = Opened(op, format);
  if (samples.empty()) {
    found.notes.push_back(box.refusal().empty() ? "No case was asked." : box.refusal());
  } else {
    ProfilePtr best = Conclude(field, found);
    if (found.fits()) {
      ListOpenChanges(field, best, found);
      NameSettings(field, found);
    } else {
      LookPastMishaps(box, samples, plan, found);
      best = BuiltinProfile(found.nearest);
    }
    const bool was_hindered = !is_finished || box.declined() > 0 || subject.supports;
    if (was_hindered) AddSeparators(samples.front().input, plan.jobs, found);
    if (!is_finished && found.fits())
      found.notes.emplace_back("The questions ran out before the doubts did; --cases allows more.");
    const Subject recorded;
    report.Add(Judged(samples, best, found.fits() ? recorded : subject, plan));
  }
  found.calls = box.calls();
  found.declined = box.declined();
  return found;
}

// A format of which it answers no case is listed only if that is so of them all.
void IdentifyOperator(const Operator& op, const IdentifyPlan& plan, const Subject& subject,
                      Report& report) {
  std::vector<Identification> all;
  for (const Format& format : op.formats) {
    if (subject.SubsetOf(op).MayMeet(format.cases) && !Interrupted())
      all.push_back(IdentifyFormat(op, format, plan, subject, report));
  }
  const auto is_answered = [](const Identification& found) { return found.observations > 0; };
  const auto answered = std::ranges::stable_partition(all, is_answered).begin() - all.begin();
  all.resize(std::min<size_t>(all.size(), std::max<size_t>(answered, 1)));
  AppendAll(all, report.Own<Identifications>().operators);
}

void IdentifyRecordedFormat(Field& field, const IdentifyPlan& plan, Report& report) {
  const std::vector<Sample>& own = field.evidence().samples();
  Identification found = Opened(field.op(), field.format());
  const ProfilePtr best = Conclude(field, found);
  const bool has_settings = !field.format().telling_knobs.empty();
  if (found.fits() && (found.matches.empty() || has_settings)) ListOpenChanges(field, best, found);
  if (found.fits()) NameSettings(field, found);
  AddSeparators(own.front().input, plan.jobs, found);
  report.Add(Judged(own, best, Subject(), plan));
  report.Own<Identifications>().operators.push_back(std::move(found));
}

Report Started(const IdentifyPlan& plan) {
  for (const std::string& op : plan.ops) OperatorNamed(op);
  return {.command = "identify", .required_ops = plan.ops, .part = Identifications()};
}

bool IsAskedFor(const Operator& op, const IdentifyPlan& plan) {
  return !Interrupted() && (plan.ops.empty() || std::ranges::count(plan.ops, op.name) > 0);
}

}  // namespace

Report IdentifyBox(const IdentifyPlan& plan, const Subject& subject,
                   const std::function<void(std::string_view)>& progress) {
  Report report = Started(plan);
  report.seed = plan.seed;
  for (const Operator& op : AllOperators()) {
    if (!IsAskedFor(op, plan)) continue;
    if (progress) progress(op.name);
    IdentifyOperator(op, plan, subject, report);
  }
  report.implementations = {{subject.implementations.front()->name(), report.Cases()}};
  report.interrupted = Interrupted();
  return report;
}

Report IdentifyRecorded(const IdentifyPlan& plan, const std::vector<Sample>& samples) {
  Report report = Started(plan);
  for (const Operator& op : AllOperators()) {
    for (const Format& format : op.formats) {
      Field field(op, format);
      for (const Sample& sample : samples) {
        if (&sample.input.format() == &format) field.evidence().Add(sample);
      }
      if (!field.evidence().samples().empty() && IsAskedFor(op, plan))
        IdentifyRecordedFormat(field, plan, report);
    }
  }
  report.interrupted = Interrupted();
  return report;
}

Identification ProfilesOf(const Sample& sample) {
  Field field(sample.input);
  field.evidence().Add(sample);
  Identification found = {.op = sample.input.data().op,
                          .observations = 1,
                          .elements = field.evidence().elements(),
                          .matches = field.Matches()};
  if (found.matches.empty()) return found;
  const Identification::Match best =
      std::ranges::max(found.matches, {}, &Identification::Match::checked);
  std::erase_if(found.matches, [&](const Identification::Match& match) {
    return 2 * match.checked < best.checked;
  });
  found.rules = OwnRules(field.op(), field.format(), *BuiltinProfile(best.profile));
  return found;
}

Identification UnnamedArithmeticOf(const Sample& sample) {
  Identification found = {
      .op = sample.input.data().op, .observations = 1, .rules = RulesThatGive({sample})};
  FindNearest({sample}, found);
  return found;
}

std::vector<Rule> RulesThatGive(std::vector<Sample> samples) {
  const Operator& op = samples.front().input.op();
  for (Sample& sample : samples) sample.is_exact = true;
  std::vector<Rule> rules;
  for (const Format& format : op.formats) {
    Field field(op, format);
    for (const Sample& sample : samples) {
      if (&sample.input.format() == &format) field.evidence().Add(sample);
    }
    if (field.evidence().samples().empty()) continue;
    const std::vector<ProfilePtr> named = field.Named();
    const ProfilePtr best = named.empty() ? field.UnnamedWithDefaultLimits() : named.front();
    if (!best) return {};
    AppendAll(OwnRules(op, format, *best), rules);
  }
  return rules;
}

}  // namespace qverify::identify
