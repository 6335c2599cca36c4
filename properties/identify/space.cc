#include "properties/identify/space.h"

#include <algorithm>
#include <map>
#include <memory>
#include <utility>

#include "core/knobs.h"

namespace qverify::identify {
namespace {

// The ratios that a shift of 31 bits to the right, or of 8 to the left, reaches.
constexpr RatioLimits kUsualRatios = {.at_least = -31, .below = 8};

// Appends every combination of values for the knobs from `next` on. `knobs` are views of
// `arithmetic`. Only a combination that is refused without them gets the `default_limits`.
void Enumerate(const Arithmetic& arithmetic, const std::vector<Knob>& knobs, size_t next,
               const std::vector<KnobChange>& default_limits, std::vector<Arithmetic>& all) {
  if (next == knobs.size()) {
    Arithmetic sound = arithmetic;
    if (!ConflictIn(sound).empty() && (default_limits.empty() || !Apply(default_limits, sound)))
      return;
    // Those that are alike mostly come close together, so the search goes backward.
    const Arithmetic plain = WithoutIdleKnobs(sound);
    if (std::find(all.rbegin(), all.rend(), plain) == all.rend()) all.push_back(plain);
    return;
  }
  for (size_t value = 0; value < knobs[next].settings.size(); ++value) {
    *knobs[next].index = static_cast<uint8_t>(value);
    if (knobs[next].setting().limit == 0)
      Enumerate(arithmetic, knobs, next + 1, default_limits, all);
  }
}

std::vector<Arithmetic> ValuesOf(const Format& format) {
  Arithmetic arithmetic = format.default_arithmetic;
  std::vector<Arithmetic> all;
  Enumerate(arithmetic, KnobsOf(arithmetic), 0, DefaultLimits(format), all);
  std::multimap<size_t, Arithmetic> by_distance;
  for (const Arithmetic& one : all)
    by_distance.emplace(Departures(one, format.default_arithmetic).size(), one);
  std::ranges::transform(by_distance, all.begin(), [](const auto& entry) { return entry.second; });
  return all;
}

}  // namespace

std::vector<Space::Retreat> Space::RetreatsOf(const Format& format) {
  Arithmetic arithmetic = format.default_arithmetic;
  std::multimap<size_t, Retreat> by_cost = {{0, {}}};
  for (const Knob& knob : KnobsOf(arithmetic)) {
    for (const auto& [cost, base] : std::multimap(by_cost)) {
      for (const Setting& setting : knob.settings) {
        if (setting.limit == 0) continue;
        Retreat further = base;
        further.changes.push_back({std::string(knob.name), std::string(setting.name)});
        by_cost.emplace(cost + setting.limit, std::move(further));
      }
    }
  }
  std::vector<Retreat> retreats;
  retreats.reserve(2 * by_cost.size());
  for (const auto& entry : by_cost) retreats.push_back(entry.second);
  if (RatioLimitsOf(arithmetic) == nullptr) return retreats;
  for (const auto& entry : by_cost) retreats.push_back({entry.second.changes, kUsualRatios});
  return retreats;
}

Space::Space(const Operator& op, const Format& format, Region region)
    : op_(&op), region_(std::move(region)), retreats_(RetreatsOf(format)) {
  const std::vector<Arithmetic> all = ValuesOf(format);
  members_.reserve(all.size());
  for (const Arithmetic& values : all) members_.push_back({values});
}

bool Space::Stands(Member& member, Evidence& evidence) {
  if (!member.candidate.profile) {
    const Retreat& retreat = retreats_[member.retreat];
    Arithmetic arithmetic = member.values;
    if (RatioLimits* limits = RatioLimitsOf(arithmetic)) *limits = retreat.ratio_limits;
    if (Apply(retreat.changes, arithmetic)) member.candidate = {ProfileOf(*op_, {arithmetic})};
  }
  if (member.candidate.profile && evidence.Admits(member.candidate, region_)) return true;
  member.candidate = {};
  ++member.retreat;
  return false;
}

std::optional<Arithmetic> Space::Best(Evidence& evidence) {
  // Exact evidence leaves nothing undefined, so no retreat can help.
  for (size_t retreat = 0; retreat < (evidence.is_exact() ? 1 : retreats_.size()); ++retreat) {
    for (Member& member : members_) {
      if (member.retreat != retreat || !Stands(member, evidence)) continue;
      // One that defines nothing that was seen says nothing.
      if (member.candidate.checked > 0)
        return member.candidate.profile->rules.front().choice.arithmetic;
    }
  }
  return std::nullopt;
}

std::vector<ProfilePtr> Space::Survivors(Evidence& evidence) {
  std::vector<ProfilePtr> survivors;
  for (Member& member : members_) {
    while (member.retreat < retreats_.size()) {
      if (!Stands(member, evidence)) continue;
      survivors.push_back(member.candidate.profile);
      break;
    }
  }
  return survivors;
}

ProfilePtr ProfileOf(const Operator& op, const Choice& choice) {
  return std::make_shared<Profile>(Profile{.rules = {{std::string(op.name), {}, choice}}});
}

std::vector<KnobChange> DefaultLimits(const Format& format) {
  Arithmetic arithmetic = format.default_arithmetic;
  std::vector<KnobChange> changes;
  for (const Knob& knob : KnobsOf(arithmetic)) {
    if (knob.setting().limit > 0)
      changes.push_back({std::string(knob.name), std::string(knob.value())});
  }
  return changes;
}

}  // namespace qverify::identify
