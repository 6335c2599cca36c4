// Hypotheses that the kernel is sound, but follows another arithmetic.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <map>
#include <utility>

#include "core/knobs.h"
#include "properties/diagnosis/hypothesis.h"
#include "properties/judge/knob_change.h"

namespace qverify::diagnosis {
namespace {

std::string ChangeText(const KnobChange& change) {
  static const std::map<std::string, std::string_view> kMeanings = {
      {"rounding = even", "ties go to the even integer"},
      {"rounding = away", "ties go away from zero"},
      {"rounding = up", "ties go toward +infinity"},
      {"rounding = truncate", "it truncates instead of rounding"},
      {"scaling = reciprocal", "it multiplies by the reciprocal of the scale"},
      {"scaling = divide", "it divides by the scale"},
      {"zero_point = before", "the zero point is added before rounding"},
      {"zero_point = after", "the zero point is added after rounding"},
      {"zero_point = fused", "the zero point goes into a fused multiply-add"},
      {"overflow = x86-wrap", "the sum with the zero point overflows int32 and wraps"},
      {"subnormals = flush", "subnormals are read as zero"},
      {"steps = single", "single rounding"},
      {"steps = double", "double rounding"},
      {"steps = float32", "it scales in float32"},
      {"multiplier = q15", "a 16-bit multiplier"},
  };
  const std::string text = change.knob + " = " + change.value;
  const auto meaning = kMeanings.find(text);
  return meaning == kMeanings.end() ? text : fmt::format("{} ({})", text, meaning->second);
}

std::vector<Prediction> OutputsOf(std::optional<Expectation> expectation) {
  if (!expectation) return {};
  if (expectation->corrected.empty()) return {std::move(expectation->outputs)};
  return {std::move(expectation->outputs), std::move(expectation->corrected)};
}

Hypothesis Changed(const std::vector<KnobChange>& changes) {
  std::vector<std::string> texts;
  std::vector<std::string> keys;
  for (const KnobChange& change : changes) {
    texts.push_back(ChangeText(change));
    keys.push_back(fmt::format(R"({} = "{}")", change.knob, change.value));
  }
  const auto predict = [changes](const Observation& seen) {
    return OutputsOf(TryExpect(seen.input, *seen.profile, changes));
  };
  return {fmt::format("{}", fmt::join(texts, " and ")), predict,
          fmt::format("allow_arithmetic = {{ {} }}", fmt::join(keys, ", "))};
}

// A knob that only says what is defined changes no output.
std::vector<KnobChange> AllChanges(const Operator& op) {
  Arithmetic arithmetic = op.default_arithmetic;
  std::vector<KnobChange> changes;
  for (const Knob& knob : KnobsOf(arithmetic)) {
    for (const std::string_view value : knob.choices) {
      if (knob.name.ends_with("_limit") || value.starts_with("undefined")) continue;
      changes.push_back({std::string(knob.name), std::string(value)});
    }
  }
  return changes;
}

}  // namespace

Hypotheses KnobHypotheses(const Operator& op) {
  Hypotheses hypotheses;
  for (const KnobChange& change : AllChanges(op)) hypotheses.push_back(Changed({change}));
  return hypotheses;
}

Hypotheses KnobPairHypotheses(const Operator& op) {
  const std::vector<KnobChange> changes = AllChanges(op);
  Hypotheses hypotheses;
  for (auto first = changes.begin(); first != changes.end(); ++first) {
    for (auto second = first + 1; second != changes.end(); ++second) {
      if (first->knob != second->knob) hypotheses.push_back(Changed({*first, *second}));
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
