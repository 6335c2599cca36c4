#include "fuzz/operator_target.h"

#include <algorithm>

#include "core/profile_file/write.h"
#include "optimized/implementation.h"
#include "properties/gate/draw_trial.h"
#include "properties/generators/random_profile.h"
#include "properties/laws/laws.h"
#include "tools/config/impl_spec.h"
#include "tools/hosts/files.h"
#include "tools/hosts/library.h"

namespace qverify::fuzz {
namespace {

// One that is not built in gets the name of the file that it would be saved as.
ProfilePtr DrawProfile(const Operator& op, Dice& dice) {
  Profile profile = BuiltinOrRandomProfile(op, dice);
  const auto name_of = [](const ProfilePtr& builtin) { return builtin->name; };
  if (std::ranges::count(BuiltinProfiles(), profile.name, name_of) == 0)
    profile.path = campaign::DrawnProfileName(ProfileToml(profile.rules));
  return std::make_shared<Profile>(std::move(profile));
}

}  // namespace

OperatorTarget::OperatorTarget(const campaign::Job& job)
    : op_(OperatorNamed(job.target)),
      investigation_(job.investigation),
      entry_(config::Select(job.wanted, /*by_default=*/true).EntryToRun()),
      subject_(config::MakeSubject(entry_)) {
  const ProfilePtr given = job.profile ? LoadProfile(*job.profile) : nullptr;
  draws_arithmetic_ =
      !given && subject_.profiles.empty() && !entry_.supports && subject_.waivers.empty();
  // Learning what a library refuses keeps the inputs from being wasted on that.
  std::vector<Stream> streams = Streams({job.target}, given, subject_);
  Gate gate(subject_, {.investigation = {.calls = 0}, .may_give_up = true});
  OpenStreams(streams, subject_, gate, [] { return true; });
  if (streams.empty()) {
    obstacle_ = std::move(gate).Finish().skips.begin()->first;
  } else {
    stream_ = streams.front();
  }
}

void OperatorTarget::LoadLibrary() {
  const config::ImplSpec spec = config::ImplSpec::Parse(entry_.run, entry_.host.folder);
  if (spec.kind == "lib")
    subject_.implementations.front() =
        hosts::LoadLibrary(std::filesystem::absolute(entry_.host.folder / spec.argument));
}

void OperatorTarget::SpreadOverInputs() {
  const config::ImplSpec spec = config::ImplSpec::Parse(entry_.run, entry_.host.folder);
  if (spec.kind != "highway") return;
  for (const size_t rank : {0, 0, 0, 0, 1, 1, 2, 3, 4})
    std::ranges::move(optimized::MakeImplementations(spec.argument, rank),
                      std::back_inserter(single_ways_));
}

std::optional<Trial> OperatorTarget::TrialOf(Bytes input) const {
  if (!stream_) return std::nullopt;
  Dice dice(input);
  const std::vector<ProfilePtr>& profiles = stream_->profiles;
  const ProfilePtr profile =
      draws_arithmetic_ ? DrawProfile(op_, dice) : profiles[dice.Index(profiles.size())];
  // A learned limit may be wrong, so some cases ignore them all.
  const Subset subset = dice.Chance(1, 16) ? stream_->declared : stream_->Narrowed();

  // Finding a case inside a subset takes many draws, and more choices than an input has.
  if (!subset.required.empty() || !subset.forbidden.empty()) dice.GoOnAtRandom();
  std::optional<Trial> trial = DrawTrial(op_, profile, {subset}, stream_->for_outside, dice);
  if (!trial || !stream_->for_outside) return trial;
  // The tensors have used up most inputs by now.
  Dice rest(Digest(trial->input.data()), 0);
  if (!rest.Chance(1, 4)) return trial;
  if (const std::optional<Trial> sibling = stream_->SiblingOf(*trial, rest.UpTo(UINT16_MAX), rest))
    trial->earlier = {std::make_shared<PriorCall>(PriorCall{sibling->input, sibling->profile})};
  return trial;
}

InputResult OperatorTarget::Run(Bytes input) const {
  const std::optional<Trial> trial = TrialOf(input);
  if (!trial) return {CaseVerdict::kSkipped};
  if (draws_arithmetic_) {
    Dice lot(
        std::hash<std::string_view>()({reinterpret_cast<const char*>(input.data()), input.size()}),
        0);
    const bool is_whole = single_ways_.empty();
    const laws::Ruling speeds = is_whole || lot.Chance(1, 16)
                                    ? laws::FastEqualsPlain(trial->input, *trial->profile)
                                    : laws::Ruling::Silent();
    if (speeds.broken())
      return InputResult::Failed("the two speeds of the reference disagree\n" + speeds.how);
    const laws::Ruling outcome = laws::KernelsEqualReference(
        trial->input, *trial->profile,
        is_whole ? subject_.implementations
                 : std::span(single_ways_).subspan(lot.Index(single_ways_.size()), 1));
    if (outcome.broken())
      return InputResult::Failed("a kernel and the reference disagree\n" + outcome.how);
    return {outcome.kind == laws::Ruling::Kind::kHeld ? CaseVerdict::kPassed
                                                      : CaseVerdict::kSkipped};
  }
  const Judgement judgement = JudgeTrial(*trial, Replies(*trial, subject_), subject_).judgement();
  return {judgement.verdict, "a wrong answer\n" + judgement.reason};
}

campaign::Examination OperatorTarget::Examine(
    const std::vector<std::filesystem::path>& inputs) const {
  campaign::Examination examination;
  Gate gate(subject_, {.investigation = investigation_});
  for (const std::filesystem::path& file : inputs) {
    const std::string text = hosts::ReadFile(file);
    std::optional<Trial> trial =
        TrialOf({reinterpret_cast<const uint8_t*>(text.data()), text.size()});
    if (trial) trial->where = "found by the fuzzer";
    if (gate.Run(1, [&](size_t) { return trial; }).front().verdict != CaseVerdict::kFailed) {
      examination.unexplained.push_back(file.filename());
    } else if (campaign::IsDrawnProfile(trial->profile->path)) {
      examination.profiles[trial->profile->path] = ProfileToml(trial->profile->rules);
    }
  }
  examination.counterexamples = std::move(gate).Finish().counterexamples;
  return examination;
}

}  // namespace qverify::fuzz
