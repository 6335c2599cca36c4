#include "properties/gate/stream.h"

#include <fmt/format.h>

#include <algorithm>

#include "core/input_error.h"
#include "properties/gate/draw_trial.h"
#include "properties/gate/sequence.h"
#include "properties/generators/intermediates.h"
#include "properties/generators/siblings.h"
#include "properties/generators/size_plan.h"
#include "properties/probe/probe.h"

namespace qverify {
namespace {

constexpr int kAttemptsAtADoubt = 60;
// Finding witnesses takes milliseconds. A prime, so that it falls on every place of a sequence.
constexpr size_t kCasesForEachWitness = 53;
// 2^64 / the golden ratio, whose multiples stay far from the seeds that people choose.
constexpr uint64_t kSeedsBetweenRedraws = 0x9E3779B97F4A7C15;

std::vector<ProfilePtr> ProfilesFor(const Operator& op, const ProfilePtr& given,
                                    const Subject& subject) {
  if (given) return {given};
  if (const auto found = subject.profiles.find(op.name); found != subject.profiles.end()) {
    return {found->second};
  }
  if (!subject.profiles.empty() || subject.is_outside()) return {};
  std::vector<ProfilePtr> profiles = BuiltinProfiles();
  std::erase_if(profiles, [&](const ProfilePtr& profile) {
    return std::ranges::count(profile->rules, op.name, &Rule::op) == 0;
  });
  return profiles;
}

// Why a stream can give no case. Empty if it can.
std::string Obstacle(const Stream& stream, const Subject& subject) {
  const std::string_view op = stream.op->name;
  const Profile& profile = *stream.profiles.front();
  if (!subject.Offers(op)) return fmt::format("{} is not among the declared operators", op);
  if (profile.RulesFor(op).empty())
    return fmt::format("profile {} has no rule for {}", profile.name, op);
  for (size_t redraw = 0; redraw < 3; ++redraw) {
    if (stream.TrialAt(0, 0, redraw)) return "";
  }
  return fmt::format("no case of {} was found that is declared, and that profile {} defines", op,
                     profile.name);
}

std::optional<Trial> BeyondALimit(const Stream& stream, const ProfilePtr& profile, size_t ordinal,
                                  Dice& dice) {
  if (stream.limits.empty()) return std::nullopt;
  const Condition& doubted = stream.limits[ordinal % stream.limits.size()];
  Wishes wishes = {stream.Narrowed(), {}, kAttemptsAtADoubt};
  std::erase(wishes.subset.forbidden, doubted);
  AppendAll(doubted, wishes.subset.required);
  return DrawTrial(*stream.op, profile, wishes, stream.for_outside, dice);
}

std::optional<Trial> OfPlannedSize(const Stream& stream, const ProfilePtr& profile, size_t ordinal,
                                   Dice& dice) {
  const std::vector<SizeToCover>& plan = SizePlanOf(*stream.op);
  const size_t entry = EntryOfPlan(ordinal, plan.size());
  if (entry >= plan.size()) return std::nullopt;
  return DrawTrial(*stream.op, profile, plan[entry].WishesWithin(stream.Narrowed(), dice),
                   stream.for_outside, dice);
}

}  // namespace

Subset Stream::Narrowed() const {
  Subset subset = declared;
  AppendAll(limits, subset.forbidden);
  return subset;
}

std::optional<Trial> Stream::SiblingOf(const Trial& base, size_t ordinal, Dice& dice) const {
  const std::vector<Change> changes = AllChangesOf(*op);
  const Subset subset = Narrowed();
  // Where the thing whose turn it is cannot change, any other takes its place.
  for (size_t attempt = 0; attempt < changes.size(); ++attempt) {
    const Change& change =
        changes[attempt == 0 ? ordinal % changes.size() : dice.Index(changes.size())];
    std::optional<Trial> trial = TrialOf(Sibling(base.input, change, subset, dice), base.profile,
                                         subset, for_outside, /*may_mend=*/false);
    if (trial) return trial;
  }
  return std::nullopt;
}

std::optional<Trial> Stream::TrialAt(uint64_t seed, size_t index, size_t redraw) const {
  return TrialAt(seed, index, redraw, [&](size_t earlier) { return TrialAt(seed, earlier); });
}

std::optional<Trial> Stream::TrialAt(uint64_t seed, size_t index, size_t redraw,
                                     const EarlierTrial& earlier) const {
  using enum Slot::Kind;
  const ProfilePtr& profile = profiles[Dice(redraw, index).Index(profiles.size())];
  Dice dice(seed + redraw * kSeedsBetweenRedraws, index);
  const Slot slot = redraw == 0 ? SlotAt(index) : Slot();
  std::optional<Trial> trial;
  if (slot.kind == kBeyondALimit) trial = BeyondALimit(*this, profile, slot.ordinal, dice);
  if (slot.kind == kPlannedSize) trial = OfPlannedSize(*this, profile, slot.ordinal, dice);
  if (slot.kind == kSibling) {
    // Each place of the sequence goes through all the things, in a turn of its own.
    const size_t turn = index / kSequenceLength + index % kSequenceLength;
    if (const std::optional<Trial> base = earlier(slot.base)) trial = SiblingOf(*base, turn, dice);
  }
  // Measuring errors takes several times as long as judging, and these cases would add nothing to
  // it.
  if (trial) trial->is_measured = false;
  if (!trial) {
    trial = DrawTrial(*op, profile, {Narrowed()}, for_outside, dice);
    if (!trial) return std::nullopt;
    if (slot.kind == kStepsAtEdges) {
      trial =
          TrialOf(WithStepsAtEdges(trial->input, *profile, dice), profile, Narrowed(), for_outside)
              .value_or(*trial);
    } else if ((index + 1) % kCasesForEachWitness == 0) {
      trial = AtItsBounds(*std::move(trial), declared, for_outside, dice);
    }
  }
  trial->where = fmt::format("seed {}, case {}", seed, index);
  if (redraw > 0) trial->where += fmt::format(", draw {}", redraw + 1);
  return trial;
}

std::vector<Stream> Streams(const std::vector<std::string>& ops, const ProfilePtr& profile,
                            const Subject& subject) {
  for (const std::string& name : ops) OperatorNamed(name);
  std::vector<Stream> streams;
  for (const Operator& op : AllOperators()) {
    const std::vector<ProfilePtr> profiles = ProfilesFor(op, profile, subject);
    const bool is_asked_for = std::ranges::count(ops, op.name) > 0;
    if (is_asked_for && profiles.empty()) {
      throw InputError(op.name, "there is no profile to judge it by; give --profile");
    }
    // An operator that was asked for stays even if the profile lacks it, so the report says so.
    const bool is_known = !profiles.empty() && !profiles.front()->RulesFor(op.name).empty();
    if (is_asked_for || (ops.empty() && is_known && subject.Offers(op.name))) {
      streams.push_back(
          {&op, profiles, subject.SubsetOf(op), {}, subject.is_outside(), is_asked_for});
    }
  }
  return streams;
}

void OpenStreams(std::vector<Stream>& streams, const Subject& subject, Gate& gate,
                 const std::function<bool()>& go_on) {
  std::vector<Stream> open;
  for (Stream& stream : streams) {
    const std::string op(stream.op->name);
    std::string obstacle = Obstacle(stream, subject);
    if (obstacle.empty() && subject.is_outside() && !subject.implementations.empty()) {
      const std::string name = subject.implementations.front()->name();
      const Learned learned = Probe(
          *stream.op, stream.profiles.front(), stream.declared,
          [&](const Trial& trial) { return gate.Probe(trial); },
          [&] { return go_on() && !gate.GaveUpOn(op); }, stream.is_asked_for || subject.supports);
      stream.limits = learned.limits;
      for (const Condition& limit : learned.limits) gate.AddLimit({name, op, limit});
      // A search that was cut short does not show that no case is taken.
      if (!learned.takes_any && !learned.refusal.empty() && go_on()) {
        obstacle = learned.refusal;
        // An operator that it declares is part of the question, whatever it then answers.
        if (!subject.supports) gate.AddLimit({name, op, {}});
      }
      gate.EndProbe(op);
    }
    if (obstacle.empty()) {
      open.push_back(stream);
    } else {
      gate.Count(op, stream.profiles.front()->name, CaseVerdict::kSkipped, "", obstacle);
    }
  }
  streams = open;
}

}  // namespace qverify
