// Hypotheses that the kernel is sound, but follows another arithmetic.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <utility>

#include <algorithm>
#include "core/knobs.h"
#include "properties/diagnosis/hypothesis.h"
#include "properties/judge/knob_change.h"

namespace qverify::diagnosis {
namespace {

struct NamedChange {
  KnobChange change;
  std::string text;
};

std::vector<Prediction> OutputsOf(std::optional<Expectation> expectation) {
  if (!expectation) return {};
  if (expectation->corrected.empty()) return {std::move(expectation->outputs)};
  return {std::move(expectation->outputs), std::move(expectation->corrected)};
}

Hypothesis Changed(const Format& format, const std::vector<NamedChange>& named) {
  std::vector<KnobChange> changes;
  std::vector<std::string> texts;
  std::vector<std::string> keys;
  for (const auto& [change, text] : named) {
    changes.push_back(change);
    texts.push_back(text);
    keys.push_back(fmt::format(R"({} = "{}")", change.knob, change.value));
  }
  const auto predict = [changes, &format](const Observation& seen) -> std::vector<Prediction> {
    if (&seen.input.format() != &format) return {};
    return OutputsOf(TryExpect(seen.input, *seen.profile, changes));
  };
  return {fmt::format("{}", fmt::join(texts, " and ")), predict,
          fmt::format("allow_arithmetic = {{ {} }}", fmt::join(keys, ", "))};
}

// A limit changes no output, and neither does a knob whose other settings are all limits.
std::vector<NamedChange> AllChanges(const Format& format) {
  Arithmetic arithmetic = format.default_arithmetic;
  std::vector<NamedChange> changes;
  for (const Knob& knob : KnobsOf(arithmetic)) {
    if (std::ranges::count(knob.settings, 0, &Setting::limit) < 2) continue;
    for (const Setting& setting : knob.settings) {
      if (setting.limit > 0) continue;
      std::string text = fmt::format("{} = {}", knob.name, setting.name);
      if (!setting.meaning.empty()) text += fmt::format(" ({})", setting.meaning);
      changes.push_back({{std::string(knob.name), std::string(setting.name)}, text});
    }
  }
  return changes;
}

}  // namespace

Hypotheses KnobHypotheses(const Operator& op) {
  Hypotheses hypotheses;
  for (const Format& format : op.formats) {
    // Of those that fit alike, the first is printed. Another form is a whole other algorithm, and
    // so the larger claim.
    std::vector<NamedChange> changes = AllChanges(format);
    std::ranges::stable_partition(
        changes, [](const NamedChange& named) { return named.change.knob != "form"; });
    for (const NamedChange& change : changes) hypotheses.push_back(Changed(format, {change}));
  }
  return hypotheses;
}

Hypotheses KnobPairHypotheses(const Operator& op) {
  Hypotheses hypotheses;
  for (const Format& format : op.formats) {
    const std::vector<NamedChange> changes = AllChanges(format);
    for (auto first = changes.begin(); first != changes.end(); ++first) {
      for (auto second = first + 1; second != changes.end(); ++second) {
        if (first->change.knob != second->change.knob)
          hypotheses.push_back(Changed(format, {*first, *second}));
      }
    }
  }
  return hypotheses;
}

Hypotheses ProfileHypotheses(const Operator& op) {
  Hypotheses hypotheses;
  for (const ProfilePtr& profile : BuiltinProfiles()) {
    if (profile->RulesFor(op.name).empty()) continue;
    const auto predict = [profile](const Observation& seen) {
      return OutputsOf(TryExpect(seen.input, *profile));
    };
    hypotheses.push_back({"the profile " + profile->name, predict,
                          fmt::format(R"(allow_profile = "{}")", profile->name)});
  }
  return hypotheses;
}

}  // namespace qverify::diagnosis
