#include "core/profile_file/write.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "core/knobs.h"
#include "core/operator.h"

namespace qverify {
namespace {

std::string LimitsToml(const RatioLimits& limits) {
  std::vector<std::string> keys;
  if (limits.at_least) keys.push_back(fmt::format(R"(at_least = "2^{}")", *limits.at_least));
  if (limits.below) keys.push_back(fmt::format(R"(below = "2^{}")", *limits.below));
  if (limits.at_most) keys.push_back(fmt::format(R"(at_most = "2^{}")", *limits.at_most));
  return keys.empty() ? R"("none")" : fmt::format("{{ {} }}", fmt::join(keys, ", "));
}

// The keys that turn `base` into `arithmetic`.
std::vector<std::string> Overrides(Arithmetic arithmetic, Arithmetic base) {
  const std::vector<Knob> knobs = KnobsOf(arithmetic);
  const std::vector<Knob> base_knobs = KnobsOf(base);
  std::vector<std::string> keys;
  for (size_t i = 0; i < knobs.size(); ++i) {
    if (knobs[i].value() == base_knobs[i].value()) continue;
    keys.push_back(fmt::format(R"({} = "{}")", knobs[i].name, knobs[i].value()));
  }
  const RatioLimits* limits = RatioLimitsOf(arithmetic);
  if (limits != nullptr && *limits != *RatioLimitsOf(base))
    keys.push_back("ratio_limits = " + LimitsToml(*limits));
  return keys;
}

}  // namespace

std::vector<std::string> RuleLines(const Rule& rule) {
  const auto& [arithmetic, body, defect] = rule.choice;
  std::vector<std::string> lines = Overrides(arithmetic, DefaultOf(arithmetic));
  if (!rule.guards.empty()) lines.insert(lines.begin(), "when = " + ConditionToml(rule.guards));
  if (const Operator& op = OperatorNamed(rule.op); !op.formats.front().Has(arithmetic))
    lines.insert(lines.begin(), fmt::format("format = {:?}", op.FormatOf(arithmetic).name));
  if (body) {
    std::vector<std::string> keys = Overrides(body->arithmetic, arithmetic);
    const char* unit = body->unit == Body::Unit::kElements ? "elements" : "channels";
    keys.insert(keys.begin(), fmt::format("{} = {}", unit, body->multiple));
    lines.push_back(fmt::format("body = {{ {} }}", fmt::join(keys, ", ")));
  }
  if (defect) {
    std::vector<std::string> parts;
    for (const Defect::Part& part : defect->parts)
      parts.push_back(fmt::format("{} = {:?}", part.knob, part.name));
    lines.push_back(parts.empty() ? fmt::format("defect = {:?}", defect->name)
                                  : fmt::format("defect = {{ {} }}", fmt::join(parts, ", ")));
    lines.push_back(fmt::format("corrected = {{ {} }}",
                                fmt::join(Overrides(defect->arithmetic, arithmetic), ", ")));
  }
  return lines;
}

std::string ProfileToml(const std::vector<Rule>& rules) {
  std::string text;
  for (const Rule& rule : rules) {
    text += fmt::format("\n[[{}]]\n", rule.op);
    for (const std::string& line : RuleLines(rule)) text += line + "\n";
  }
  return text;
}

}  // namespace qverify
