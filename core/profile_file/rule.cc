#include "core/profile_file/rule.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <charconv>
#include <cstdlib>
#include <utility>

#include "core/knobs.h"
#include "core/profile_file/conditions.h"
#include "core/support/text.h"

namespace qverify {
namespace {

using Words = std::vector<std::string_view>;

Condition ReadGuards(const Operator& op, const Format& format, const TomlField& when) {
  when.AllowKeys(NamesOf(op.facts));
  Condition guards;
  for (const auto& [fact, words] : op.facts) {
    if (const auto field = when.Find(fact)) guards.push_back(ReadGuard(fact, words, *field));
  }
  for (const Guard& own : format.cases) {
    const auto guard = std::ranges::find(guards, own.fact, &Guard::fact);
    if (guard == guards.end()) continue;
    const auto is_of_format = [&](std::string_view type) { return own.Allows(type); };
    if (std::ranges::none_of(std::get<Guard::Words>(guard->allowed), is_of_format)) {
      when.Fail(fmt::format(R"(holds for no case of format = "{}", whose {})", format.name,
                            ConditionText({own})));
    }
  }
  return guards;
}

std::optional<int> ReadExponent(const std::optional<TomlField>& field) {
  if (!field) return std::nullopt;
  const std::string text = field->node().value_or(std::string());
  int exponent = 0;
  if (text.starts_with("2^")) {
    const char* end = text.data() + text.size();
    const auto [stop, error] = std::from_chars(text.data() + 2, end, exponent);
    if (error == std::errc() && stop == end && IntRange{-500, 500}.Contains(exponent)) {
      return exponent;
    }
  }
  field->Fail(R"(must be a power of two in quotes, such as "2^-8")");
}

RatioLimits ReadRatioLimits(const TomlField& field) {
  if (field.node().is_string()) {
    field.OneOf({"none"});
    return {};
  }
  field.AllowKeys({"at_least", "below", "at_most"});
  return {ReadExponent(field.Find("at_least")), ReadExponent(field.Find("below")),
          ReadExponent(field.Find("at_most"))};
}

// `base` with the knobs that `table` sets. The table may also have `other_keys`.
Arithmetic Overridden(Arithmetic base, const TomlField& table, const Words& other_keys) {
  const std::vector<Knob> knobs = KnobsOf(base);
  RatioLimits* limits = RatioLimitsOf(base);
  Words keys = NamesOf(knobs);
  if (limits != nullptr) keys.emplace_back("ratio_limits");
  keys.insert(keys.end(), other_keys.begin(), other_keys.end());
  table.AllowKeys(keys);

  for (const Knob& knob : knobs) {
    const auto field = table.Find(knob.name);
    if (field) *knob.index = static_cast<uint8_t>(field->OneOf(NamesOf(knob.settings)));
  }
  if (const auto field = table.Find("ratio_limits")) *limits = ReadRatioLimits(*field);
  if (!ConflictIn(base).empty()) table.Fail(ConflictIn(base));
  return base;
}

Body ReadBody(const Operator& op, const Arithmetic& tail, const TomlField& table) {
  const Arithmetic arithmetic = Overridden(tail, table, op.body_units);
  const auto elements = table.Find("elements");
  const auto channels = table.Find("channels");
  if (elements.has_value() == channels.has_value()) {
    table.Fail(fmt::format("needs one count, of {}", fmt::join(op.body_units, " or ")));
  }
  const TomlField& count = elements ? *elements : *channels;
  if (count.Int() < 1) count.Fail("must be positive");
  return {elements ? Body::Unit::kElements : Body::Unit::kChannels, count.Int(), arithmetic};
}

// `names` has the name of the fault of each knob that is corrected.
void ReadParts(Arithmetic faulty, const TomlField& names, Defect& defect) {
  const std::vector<Knob> knobs = KnobsOf(faulty);
  names.AllowKeys(NamesOf(knobs));
  for (size_t i = 0; i < knobs.size(); ++i) {
    Arithmetic alone = defect.arithmetic;
    uint8_t& setting = *KnobsOf(alone)[i].index;
    if (std::exchange(setting, *knobs[i].index) == *knobs[i].index) continue;
    const auto name = names.Find(knobs[i].name);
    if (!name) names.Fail(fmt::format("has no name for the fault of {}", knobs[i].name));
    if (!ConflictIn(alone).empty()) name->Fail(ConflictIn(alone));
    defect.parts.push_back({std::string(knobs[i].name), name->Text(), alone});
  }
  defect.name = fmt::format("{}", fmt::join(NamesOf(defect.parts), kBetweenDefects));
}

std::optional<Defect> ReadDefect(const Operator& op, const Choice& faulty, const TomlField& rule) {
  const auto name = rule.Find("defect");
  const auto corrected = rule.Find("corrected");
  if (name && !corrected) name->Fail("needs `corrected`, the knobs that undo it");
  if (!corrected) return std::nullopt;
  Defect defect = {fmt::format("{}-defect", op.name), Overridden(faulty.arithmetic, *corrected, {}),
                   faulty.body};
  if (name && name->node().is_table()) {
    ReadParts(faulty.arithmetic, *name, defect);
  } else if (name) {
    defect.name = name->Text();
  }
  if (defect.name.empty()) name->Fail("must not be empty");
  if (defect.body) defect.body->arithmetic = Overridden(defect.body->arithmetic, *corrected, {});
  return defect;
}

}  // namespace

Rule ReadRule(const Operator& op, const TomlField& table) {
  Words other_keys = {"when", "defect", "corrected"};
  if (!op.body_units.empty()) other_keys.emplace_back("body");
  if (op.formats.size() > 1) other_keys.emplace_back("format");
  const auto named = op.formats.size() > 1 ? table.Find("format") : std::nullopt;
  const Format& format = op.formats[named ? named->OneOf(NamesOf(op.formats)) : 0];

  Rule rule = {.op = std::string(op.name)};
  Choice& choice = rule.choice;
  choice.arithmetic = Overridden(format.default_arithmetic, table, other_keys);
  if (const auto when = table.Find("when")) rule.guards = ReadGuards(op, format, *when);
  if (const auto body = table.Find("body")) choice.body = ReadBody(op, choice.arithmetic, *body);
  choice.defect = ReadDefect(op, choice, table);
  return rule;
}

}  // namespace qverify
