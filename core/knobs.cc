#include "core/knobs.h"

#include <fmt/format.h>

#include <array>

namespace qverify {
namespace {

constexpr std::array<Setting, 4> kRoundings = {{{"even", "ties go to the even integer"},
                                                {"away", "ties go away from zero"},
                                                {"truncate", "it truncates instead of rounding"},
                                                {"up", "ties go toward +infinity"}}};

constexpr std::array<Setting, 5> kFloatRoundings = {
    {{.name = "even", .meaning = "ties go to the even code", .odds = 3},
     {"away", "ties go away from zero"},
     {"toward-zero", "ties go toward zero"},
     {"truncate", "it truncates instead of rounding"},
     {"first-nearest", "it takes the first code of least distance, so ties go toward zero"}}};

KnobTable TableIn(Arithmetic& arithmetic) {
  return std::visit([](auto& typed) { return TableOf(typed); }, arithmetic);
}

std::string LimitsText(const RatioLimits& limits) {
  std::string text;
  if (limits.at_least) text += fmt::format(" at least 2^{}", *limits.at_least);
  if (limits.below) text += fmt::format(" below 2^{}", *limits.below);
  if (limits.at_most) text += fmt::format(" at most 2^{}", *limits.at_most);
  return text.empty() ? " none" : text;
}

}  // namespace

Knob::Knob(Rounding& member) : Knob("rounding", member, {kRoundings.begin(), kRoundings.end()}) {}
Knob::Knob(ZeroScale& member) : Knob("zero_scale", member, {{"keep"}, {"one-tenth"}}) {}
Knob::Knob(FloatRounding& member)
    : Knob("rounding", member, {kFloatRoundings.begin(), kFloatRoundings.end()}) {}

std::vector<Knob> KnobsOf(Arithmetic& arithmetic) { return TableIn(arithmetic).knobs; }

RatioLimits* RatioLimitsOf(Arithmetic& arithmetic) { return TableIn(arithmetic).ratio_limits; }

std::string_view Name(Rounding rounding) { return kRoundings[static_cast<size_t>(rounding)].name; }

std::string_view Name(FloatRounding rounding) {
  return kFloatRoundings[static_cast<size_t>(rounding)].name;
}

std::string_view ConflictIn(const Arithmetic& arithmetic) {
  return std::visit([](const auto& typed) { return Conflict(typed); }, arithmetic);
}

Arithmetic WithoutIdleKnobs(Arithmetic arithmetic) {
  if (const auto reset = TableIn(arithmetic).reset_idle_knobs) reset();
  return arithmetic;
}

std::vector<std::string> Departures(Arithmetic arithmetic, Arithmetic base) {
  const std::vector<Knob> knobs = KnobsOf(arithmetic);
  const std::vector<Knob> base_knobs = KnobsOf(base);
  std::vector<std::string> departures;
  for (size_t i = 0; i < knobs.size(); ++i) {
    if (knobs[i].value() == base_knobs[i].value()) continue;
    departures.push_back(fmt::format("{} = {}", knobs[i].name, knobs[i].value()));
  }
  const RatioLimits* limits = RatioLimitsOf(arithmetic);
  if (limits != nullptr && *limits != *RatioLimitsOf(base)) {
    departures.push_back("ratio_limits =" + LimitsText(*limits));
  }
  return departures;
}

}  // namespace qverify
