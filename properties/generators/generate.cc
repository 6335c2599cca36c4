#include "properties/generators/generate.h"

#include <algorithm>
#include <array>
#include <stdexcept>
#include <string>
#include <vector>

#include "properties/generators/internal/record.h"

namespace qverify {
namespace generators {

const Record& RecordOf(const Operator& op) {
  static const std::array kRecords = {
      QuantizeRecord(),      DequantizeRecord(),    RequantizeRecord(),
      ChooseQParamsRecord(), MinMaxRecord(),        MinMaxGradRecord(),
      FakeQuantRecord(),     FakeQuantGradRecord(), ConvRecord(),
  };
  const auto* found = std::ranges::find(kRecords, op.name, &Record::op);
  if (found == kRecords.end()) throw std::logic_error("no generator for " + std::string(op.name));
  return *found;
}

}  // namespace generators

namespace {

// After this many outlines that the profile cannot take, the last one has to do.
constexpr int kAttempts = 24;

// A third of the cases go to the rules in equal shares, so that a rare one is not starved.
const Rule* DrawTarget(Choices& choices, const std::vector<const Rule*>& rules, int attempt) {
  if (rules.empty() || (attempt == 1 && !choices.Chance(1, 3))) return nullptr;
  return rules[choices.Index(rules.size())];
}

// The arithmetic of the vector body or of the tail.
const Arithmetic& DrawArithmetic(Choices& choices, const Choice& choice) {
  return choice.body && choices.Chance(1, 2) ? choice.body->arithmetic : choice.arithmetic;
}

}  // namespace

Case Generate(const Operator& op, const Profile& profile, Choices& choices) {
  const generators::Record& record = generators::RecordOf(op);
  const std::vector<const Rule*> rules = profile.RulesFor(op.name);
  for (int attempt = 1;; ++attempt) {
    const generators::Aim aim(rules, DrawTarget(choices, rules, attempt));
    const Case outline(record.outline(choices, aim));
    const Choice* choice = profile.Choose(outline);
    const Arithmetic& arithmetic =
        choice != nullptr ? DrawArithmetic(choices, *choice) : op.default_arithmetic;
    const bool has_rule = choice != nullptr || rules.empty();
    const bool suits = record.suits == nullptr || record.suits(outline, arithmetic);
    if ((has_rule && suits) || attempt == kAttempts) {
      return Case(record.fill(choices, outline, arithmetic));
    }
  }
}

Case Generate(const Operator& op, const Profile& profile, uint64_t seed, uint64_t index) {
  Choices choices(seed, index);
  return Generate(op, profile, choices);
}

}  // namespace qverify
